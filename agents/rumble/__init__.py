"""A generated population of opponents, as varied as the RoboRumble. See docs/rumble.md."""

from retro_env.agents.rumble.population import (
    RUMBLE,
    RUMBLE_TEST,
    TEST_SEEDS,
    TRAINING_SEEDS,
    bot_of,
    class_of,
    describe,
    member,
    member_met,
)

__all__ = [
    "RUMBLE",
    "RUMBLE_TEST",
    "TEST_SEEDS",
    "TRAINING_SEEDS",
    "bot_of",
    "class_of",
    "describe",
    "member",
    "member_met",
]
