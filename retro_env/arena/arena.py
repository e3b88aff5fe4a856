"""A batch of duels: it owns their memory, and steps them through the kernel."""

import weakref
from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded

from retro_env.arena import state
from retro_env.arena.settings import REWARDS, Settings, whole_number
from retro_env.arena.state import BatchState, EnvState, Result, RewardTerms, ShotReport
from retro_env.arena.step import CHUNK
from retro_env.arena.threads import BAD_ACTION, NEEDS_RESET, Helpers, run
from retro_env.control.bot import Bot
from retro_env.control.registry import find_bot
from retro_env.control.seat_bots import SeatBots, bytes_per_duel
from retro_env.jit.block_records import BLOCK_SIZE, BlockArray
from retro_env.jit.random import state_from
from retro_env.jit.records import Array, address, aligned_bytes, fields_of, new, zeros
from retro_env.sight.state import Sight
from retro_env.spaces.actions import action_space
from retro_env.spaces.observation import observation_space, select

MAX_DUELS, MAX_THREADS, MAX_BYTES = 65_536, 256, 16 << 30
GAINS = tuple(fields_of(RewardTerms))


def check_memory(duels: int, seats: Sequence[Sequence[Bot]]) -> None:
    each = (EnvState.size + 2 * Sight.size) // BLOCK_SIZE + sum(map(bytes_per_duel, seats))
    if duels * each > MAX_BYTES:
        raise ValueError(
            f"{duels:,} duels with these bots need {duels * each / 2**30:.0f} GiB and the limit is "
            f"{MAX_BYTES >> 30}: use at most {MAX_BYTES // each:,}."
        )


class Arena:
    """`duels` duels. Seat 0 is open to actions unless `player` sits in it, seat 1 if `both_open`.

    Outputs lie in `rewards`, `terminated`, `truncated`, `gains`, `results`, `shot_reports` and
    `final_observations` until the next call. Results are zero where no episode ended. Where there
    are rows for seats, seat 0's come first.
    """

    player_name = "agent"  # of seat 0, in pictures

    def __init__(
        self,
        settings: Settings,
        duels: int = 1,
        *,
        autoreset: int = state.DISABLED,
        num_threads: int = 1,
        max_steps: int | None = None,
        player: Bot | None = None,
        both_open: bool = False,
        wants_hints: bool = False,
    ) -> None:
        self.settings, self.wants_hints = settings, wants_hints
        self.duels = whole_number("The number of envs", duels, 1, MAX_DUELS)
        first = player or settings.agent()
        second = [first] if both_open else [find_bot(spec) for spec in settings.opponents]
        self._bots = [[first], second]
        self._options = {
            "open_seats": 0 if player else 1 + both_open,
            "autoreset": autoreset,
            "threads": whole_number("num_threads", num_threads, 1, MAX_THREADS),
            "max_steps": -1
            if max_steps is None
            else whole_number("max_episode_steps", max_steps, 1, 2**62),
        }
        self._build()

    def _build(self) -> None:
        settings, duels = self.settings, self.duels
        check_memory(duels, self._bots)
        self.observation_space = observation_space(settings.attribute_names)
        self.action_space = action_space(settings.actions, settings.radar)
        self.started = False
        self.references: dict[Any, int] = {}  # the crew of each bot that looks on
        self.seats = [
            SeatBots(bots, duels, side=int(index == 1), wants_hints=self.wants_hints)
            for index, bots in enumerate(self._bots)
        ]
        self._allocate()
        self.batch = batch = new(
            BatchState,
            **self._options,
            **{name: address(array) for name, array in self._arrays.items()},
            duels=duels,
            rounds=settings.rounds,
            max_ticks=settings.max_ticks,
            frame_skip=settings.frame_skip,
            by_shot=settings.actions == "aim",
            whole_battles=settings.episode == "battle",
            action_size=self.actions[0].size,
            env_stride=self.envs.rows.strides[0],
            sights=[address(sights.rows) for sights in self.sights],
            sight_stride=self.sights[0].rows.strides[0],
            selection=select(settings.attribute_names),
            chunk_count=len(self._arrays["chunks"]),
        )
        batch.threads = min(batch.threads, batch.chunk_count)
        for tally, prices in zip(
            (batch.own_worth, batch.enemy_worth), REWARDS[settings.reward], strict=True
        ):
            for name, price in prices.items():
                setattr(tally, name, price)
        self._list_seats()
        self._location = address(batch)
        self._helpers = None
        if batch.threads > 1:
            keep = batch, self._arrays, self.sights, self.seats
            self._helpers = Helpers(self._location, batch.threads - 1, keep)
            weakref.finalize(self, self._helpers.close)

    def _allocate(self) -> None:
        settings, duels, space = self.settings, self.duels, self.action_space
        rows = self._options["open_seats"] * duels
        self._shape = (rows, len(settings.attribute_names))
        self.envs, self.sights = (
            BlockArray(EnvState, duels),
            [BlockArray(Sight, duels) for _ in range(2)],
        )
        for fields in (self.envs.columns["world"], *(s.columns["percept"] for s in self.sights)):
            fields["width"], fields["height"] = settings.width, settings.height

        # The last block reads a row for each of its lanes.
        self.actions = np.zeros((rows + BLOCK_SIZE, *(space.shape or ())))[: max(rows, 1)]
        limits = np.zeros_like(self.actions) + getattr(space, "nvec", getattr(space, "n", 0))
        self.final_observations = np.zeros(self._shape, np.float32)
        layout: Any = [("rewards", float, (2, duels)), ("gains", float, (duels, len(GAINS)))]
        layout += [("terminated", bool, (duels,)), ("truncated", bool, (duels,))]
        self.outputs = np.zeros(1, np.dtype(layout, align=True))  # together, for one quick copy
        self.rewards, self.gains, self.terminated, self.truncated = self.outputs[0]
        self.results, self.shot_reports = zeros(Result, duels), zeros(ShotReport, duels)
        shared = (
            "actions final_observations rewards terminated truncated gains results shot_reports"
        )
        self._arrays = {
            **{name: getattr(self, name) for name in shared.split()},
            "envs": self.envs.rows,
            "action_limits": limits,
            "restart": np.zeros(duels, bool),
            "chunks": aligned_bytes(-(-duels // CHUNK), 8),
        }

    def _list_seats(self) -> None:
        for index, seat_bots in enumerate(self.seats):
            self.batch.seats[index] = seat_bots.seat
        self.batch.seat_count = len(self.seats)
        self._fallible = [seat_bots for seat_bots in self.seats if seat_bots.may_fail]

    def add_seat(self, bot: Bot) -> int:
        """Give a bot the sight of seat 0, but no say. Returns the seat's number."""
        if len(self.seats) == state.MAX_SEATS:
            raise ValueError(f"An env takes at most {state.MAX_SEATS - 2} reference policies.")
        check_memory(self.duels, [*self._bots, [bot]])
        self.seats.append(SeatBots([bot], self.duels, wants_hints=self.wants_hints))
        self._bots.append([bot])
        self._list_seats()
        return len(self.seats) - 1

    def raise_errors(self) -> None:
        """Raise what a user's bot raised during the last call."""
        for seat_bots in self._fallible:
            seat_bots.raise_errors()

    def reset(self, seeds: Sequence[int | None] | None = None, mask: Array = None) -> Array:
        """Start the next episode of each duel in `mask`; with a seed, in a new battle."""
        chosen = np.ones(self.duels, bool) if mask is None else mask
        if not self.started and not chosen.all():
            raise ResetNeeded("Reset every env once before using reset_mask.")
        seeds = [None] * self.duels if seeds is None else seeds
        fresh = [
            i for i in np.flatnonzero(chosen).tolist() if seeds[i] is not None or not self.started
        ]
        self.envs.columns["random"]["state"].flat[fresh] = [state_from(seeds[i]) for i in fresh]
        self.envs.columns["round"].flat[fresh] = -1
        self._arrays["restart"][:] = chosen
        self.started = self.batch.resetting = True
        observations = np.empty(self._shape, np.float32)
        try:
            run(self._location, observations, 0)
        finally:
            self.batch.resetting = False
        self.raise_errors()
        return observations

    def set_actions(self, actions: Any, shape: tuple[int, ...], rows: Any = ...) -> None:
        try:
            array = np.asarray(actions)
        except ValueError:  # ragged
            array = np.empty(0, object)
        if array.shape != shape or array.dtype.kind not in "iufb":
            raise ValueError(
                f"Expected numbers of shape {shape} as the action, for {self.action_space}; got "
                f"{array.dtype} of shape {array.shape}."
            )
        self.actions[rows] = array

    def step(self) -> tuple[Array, int]:
        """Step with `actions`. Returns the observations, and whether any episode ended."""
        if not self.started:
            raise ResetNeeded("Call reset() before step().")
        if self._helpers:
            self._helpers.wake()
        observations = np.empty(self._shape, np.float32)
        status = run(self._location, observations, 0)
        if status >= BAD_ACTION:
            raise self._refusal(status)
        if self._fallible:
            self.raise_errors()
        return observations, status

    def _refusal(self, status: int) -> Exception:
        if status == NEEDS_RESET:
            over = np.flatnonzero(self.envs.columns["over"]).tolist()
            which = f" in envs {over}" if self.duels > 1 else ""
            return ResetNeeded(f"The episode is over{which}: call reset() before step().")
        limits = self._arrays["action_limits"]
        chosen = (
            (self.actions >= 0) & (self.actions < limits) & (np.rint(self.actions) == self.actions)
        )
        row = np.argwhere(np.isnan(self.actions) | ((limits > 0) & ~chosen))[0, 0]
        which = f" of env {row}" if self.duels > 1 else ""
        action = np.array2string(self.actions[row], formatter={"all": "{:g}".format})
        cause = "holds NaN" if np.isnan(self.actions[row]).any() else "is out of range"
        return ValueError(
            f"The action{which}, {action}, {cause}; the space is {self.action_space}."
        )

    def close(self) -> None:
        if self._helpers:
            self._helpers.close()

    def __getstate__(self) -> dict[str, Any]:
        """Addresses mean nothing to a copy, so it is built anew and given the duels' bytes."""
        names = "settings", "advising", "duels", "_crews", "_options"
        return {
            "recipe": {name: getattr(self, name) for name in names},
            "progress": {"started": self.started, "references": self.references},
            "rows": [weave.rows for weave in (self.envs, *self.sights)],
            "rosters": [seat_bots.state() for seat_bots in self.seats],
        }

    def __setstate__(self, saved: dict[str, Any]) -> None:
        vars(self).update(saved["recipe"])
        self._build()
        vars(self).update(saved["progress"])
        for weave, rows in zip((self.envs, *self.sights), saved["rows"], strict=True):
            weave.rows[:] = rows
        for seat_bots, roster_state in zip(self.seats, saved["rosters"], strict=True):
            seat_bots.restore(roster_state)
