"""The grandmaster: a bot that plans its path, its shots and their power together."""
