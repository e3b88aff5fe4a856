"""What an agent sees and does: observations and action modes."""
