"""One module for each `retro` command, holding a function of the same name."""
