import pytest

from retro_env.arena.arena import Arena
from retro_env.arena.settings import Settings
from retro_env.arena.state import NEXT_STEP
from retro_env.control.resolver import find_bot


@pytest.fixture
def spectate():
    """Two bots play; yields their arena after each tick, to hold their sights to the truth."""

    def run(bot, opponent, ticks, duels=8, **settings):
        options = {"autoreset": NEXT_STEP, "player": find_bot(bot), "wants_hints": True}
        arena = Arena(Settings(opponent=opponent, **settings), duels, **options)
        arena.reset(range(duels))
        for _ in range(ticks):
            arena.step()
            yield arena

    return run


@pytest.fixture
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def no_curves(monkeypatch):
    """Drawing one takes longer than a tiny run does."""
    monkeypatch.setattr("retro_env.training.rl.trainer.plot_curve", lambda *_: None)
