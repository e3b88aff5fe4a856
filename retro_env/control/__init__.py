"""Bots: their parts, how they are named, and how they turn a sight into a command."""
