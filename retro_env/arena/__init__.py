"""Batches of duels: the one kernel behind every interface."""
