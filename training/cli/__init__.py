"""The `retro` command."""
