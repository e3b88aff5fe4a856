"""Classic Robocode duels as Gymnasium environments."""
