"""The protocol for a paper: several seeds, a fixed budget, and evaluations along the way."""
