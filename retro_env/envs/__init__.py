"""The interfaces to an Arena: Gymnasium, single and vector, and PettingZoo."""
