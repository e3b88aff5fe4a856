"""PPO with a memory of the battle's waves. docs/unaided.md explains it."""
