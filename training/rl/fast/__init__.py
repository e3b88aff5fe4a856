"""A policy and a rollout buffer that make SB3's PPO faster without changing its maths."""
