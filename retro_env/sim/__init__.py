"""Robocode's rules for a duel, tick by tick."""
