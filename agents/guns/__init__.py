"""Guns: each sets the heading of the shot being prepared."""
