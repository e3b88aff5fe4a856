"""Fitting the mix of the `rumble` population to results against real robots."""
