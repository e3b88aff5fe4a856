"""A bot outside the simulator, fed with percepts from anywhere."""

from retro_env.control.program import Seat, act, mind_of, reset_bot, think
from retro_env.control.registry import BotSpec, find_bot
from retro_env.control.seat_bots import SeatBots
from retro_env.jit.blocks import as_block
from retro_env.jit.decorators import entry
from retro_env.jit.memory import viewer
from retro_env.jit.random import state_from
from retro_env.jit.records import address, new
from retro_env.sight.state import Sight
from retro_env.sight.tracking import sense
from retro_env.sim.duel import Command
from retro_env.sim.percept import Percept

NO_NEW_BATTLE = -1
seat_at, sight_at = viewer(Seat), viewer(Sight)


@entry
def decide(seat_address: int, sight_address: int, seed: int) -> None:
    seat, sight = seat_at(seat_address), sight_at(sight_address)
    if seed != NO_NEW_BATTLE:
        reset_bot(seat, 0, 0, seed)
    mind = mind_of(seat, 0)
    sense(sight, mind.waves)
    think(seat, as_block(sight), as_block(mind))
    act(as_block(sight), as_block(mind))


class Robot:
    """Fill in `percept` and call `act`, for every tick from each round's tick 0 to its last.

    Tick 0 of round 0 starts a new battle. `percept.enemy` keeps the latest scan, so leave it alone
    in a tick without one.
    """

    def __init__(self, bot: BotSpec, seed: int | None = None) -> None:
        self._seat_bots = SeatBots([find_bot(bot)], 1)
        self._seed = state_from(seed) >> 2
        self.sight: Sight = new(Sight)
        self.percept: Percept = self.sight.percept
        self._command = self._seat_bots.minds[0].command
        self._clock = self.sight["percept"][["round", "tick"]]  # type: ignore[index]
        self._addresses = address(self._seat_bots.seat), address(self.sight)
        self._started = False

    def act(self) -> Command:
        fresh = self._clock.item() == (0, 0)
        if not (fresh or self._started):
            raise ValueError("A battle starts with tick 0 of round 0.")
        self._started, self._seed = True, self._seed + fresh
        decide(*self._addresses, self._seed if fresh else NO_NEW_BATTLE)
        self._seat_bots.raise_errors()
        return Command(*self._command.item())
