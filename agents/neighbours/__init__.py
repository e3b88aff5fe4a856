"""Nearest-neighbour statistics over waves, which guns and movements share."""
