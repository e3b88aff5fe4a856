"""Neural policies: the `policy.npz` format, its compiled pilot, and the shipped agents."""
