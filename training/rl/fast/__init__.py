"""A policy, a rollout buffer and a PPO that are faster than SB3's, with the same maths."""
