"""What a robot works out from its percepts: tracks, waves and targeting attributes."""
