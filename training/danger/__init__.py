"""Training the grandmaster's danger model in torch."""
