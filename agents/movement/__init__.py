"""Movements: each sets the driving fields of the command."""
