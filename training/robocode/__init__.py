"""Battles in the real Robocode engine, through a proxy robot that Python drives."""
