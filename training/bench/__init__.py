"""What `retro bench` times."""
