"""Guns, movements, the bots made of them, and trained policies."""
