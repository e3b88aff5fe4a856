"""The champion's surfer: a learned mixture of danger models, with bullet shadows."""
