"""From a sight to a command: bots, their parts, actions and observations."""
