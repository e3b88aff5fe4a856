"""Training the learned gun in torch."""
