"""A player outside the simulator, fed with percepts from anywhere."""

from typing import Any

import numpy as np

from retro_env.arena.agent import (
    ActionTaker,
    AgentBot,
    PythonParameters,
    agent_fields,
    ask_python,
    interface_at,
)
from retro_env.arena.settings import MAX_TICKS, Settings
from retro_env.control.mind import NOT_WAITING
from retro_env.control.program import act, mind_of, reset_bot, seat_at, sight_of, think
from retro_env.control.resolver import BotSpec, find_bot
from retro_env.control.seat_bots import SeatBots
from retro_env.jit.blocks import as_block
from retro_env.jit.decorators import kernel, short_entry
from retro_env.jit.random import state_from
from retro_env.jit.records import Array, address, new
from retro_env.sight.state import MAX_INCOMING, Sight
from retro_env.sight.tracking import sense
from retro_env.sim import rules
from retro_env.sim.duel import Command
from retro_env.sim.percept import MAX_EVENTS, Body, Percept
from retro_env.spaces.decoding import as_numbers
from retro_env.spaces.observation import observe

NO_NEW_BATTLE = -1
ONLY_DUEL = np.zeros(1, int)


@kernel
def is_possible(body: Body) -> bool:
    inside = abs(body.x) <= rules.MAX_FIELD and abs(body.y) <= rules.MAX_FIELD
    unit = abs(body.dx) <= 1.001 and abs(body.dy) <= 1.001
    return inside and unit and abs(body.velocity) <= rules.MAX_SPEED + 0.001


@short_entry
def _sense(seat_address: int, seed: int) -> bool:
    """Returns False, and does nothing, if the percept could send a bot outside its memory."""
    seat = seat_at(seat_address)
    sight, mind = sight_of(seat, 0), mind_of(seat, 0)
    percept = sight.percept
    counts = 0 <= percept.event_count <= MAX_EVENTS and 0 <= percept.tick <= 100 * MAX_TICKS
    counts &= 0 <= sight.incoming_count <= MAX_INCOMING
    if not (counts and is_possible(percept.me) and is_possible(percept.enemy)):
        return False
    if seed != NO_NEW_BATTLE:
        reset_bot(seat, 0, 0, seed)
    sense(sight, mind.waves)
    think(seat, as_block(sight), as_block(mind))
    return True


@short_entry
def _act(seat_address: int) -> None:
    seat = seat_at(seat_address)
    act(as_block(sight_of(seat, 0)), as_block(mind_of(seat, 0)))


@short_entry
def _observe(seat_address: int, interface: int, out: Array) -> None:
    seat = seat_at(seat_address)
    observe(sight_of(seat, 0), mind_of(seat, 0), interface_at(interface).selection, out)


class Robot:
    """Runs any player on percepts from elsewhere, such as the real engine.

    Fill in `percept` and call `act`, for every tick from each round's tick 0 to its last. Tick 0
    of round 0 starts a new battle. `percept.enemy` keeps the latest scan, so leave it alone in a
    tick without one. `sight` is what the player has worked out.

    Args:
        bot: A name, a file, a bot or a model.
        seed: Fixes its random choices.
    """

    def __init__(self, bot: BotSpec, seed: int | None = None) -> None:
        self._bots = SeatBots([find_bot(bot)], 1)
        self._seed, self._started = state_from(seed) >> 2, False
        self._view()

    def _view(self) -> None:
        self.sight: Sight = self._bots.sights[0]
        self._percept = self.sight.percept
        self._mind = self._bots.minds[0]
        self._command = self._mind.command
        self._clock = self._bots.sights[0]["percept"][["round", "tick"]]

    @property
    def percept(self) -> Percept:
        """Set its fields, or assign it a whole percept, such as one of `Duel.percepts`."""
        return self._percept

    @percept.setter
    def percept(self, percept: Percept) -> None:
        self._bots.sights[0]["percept"] = percept

    def sense(self) -> None:
        """The first half of `act`: take in the percept."""
        fresh = self._clock.item() == (0, 0)
        if not (fresh or self._started):
            raise ValueError("A battle starts with tick 0 of round 0.")
        if not _sense(self._bots.address, self._seed + 1 if fresh else NO_NEW_BATTLE):
            raise ValueError(
                f"This percept is impossible: it needs a tick from 0 up, at most {MAX_EVENTS} "
                "events, and tanks with a position, direction and velocity that Robocode allows."
            )
        self._started, self._seed = True, self._seed + fresh
        if self._bots.uses_python:
            self._bots.serve()
        self._bots.raise_failure()

    def command(self) -> Command:
        """The second half of `act`: decide what to do."""
        _act(self._bots.address)
        return Command(*self._command.item())

    def act(self) -> Command:
        """The player's command for the tick in `percept`."""
        self.sense()
        return self.command()

    def __getstate__(self) -> dict[str, Any]:
        views = ("sight", "_percept", "_mind", "_command", "_clock")
        return {name: value for name, value in vars(self).items() if name not in views}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._view()


class AgentRobot(Robot):
    """An env's open seat. In each tick: `sense`, `take_action` if `step_begins`, then `command`."""

    def __init__(self, settings: Settings, seed: int | None = None) -> None:
        super().__init__(
            AgentBot(**agent_fields(settings, ask_python, new(PythonParameters))), seed
        )
        self._taker, self._size = ActionTaker(settings), len(settings.observed)

    def step_begins(self) -> bool:
        """Whether the env's agent would now be asked for an action."""
        return self._mind.waiting != NOT_WAITING

    def observe(self) -> Array:
        observation = np.empty(self._size, np.float32)
        _observe(self._bots.address, address(self._taker.interface), observation)
        self._bots.raise_failure()
        return observation

    def take_action(self, action: Any) -> None:
        """An invalid one raises ValueError, and changes nothing."""
        space = self._taker.space
        self._taker.take(self._bots, ONLY_DUEL, as_numbers(action, space.shape or (), space)[None])
        self._mind.waiting = NOT_WAITING

    def sense(self) -> None:
        self._mind.waiting = NOT_WAITING
        super().sense()
