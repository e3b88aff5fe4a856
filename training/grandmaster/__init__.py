"""Training the grandmaster's networks in torch."""
