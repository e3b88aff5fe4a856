"""The danger model: a trained network's distribution over where an enemy bullet is on its wave."""
