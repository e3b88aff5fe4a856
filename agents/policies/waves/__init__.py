"""A policy's memory of the battle's waves, and the learned forecasts that it makes from them."""
