"""Evolving guns with a genetic algorithm."""
