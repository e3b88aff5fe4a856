"""Playing whole battles and turning them into scores, rankings and cross-play tables."""
