"""A batch of duels: it owns their memory, and steps them through the kernel."""

import functools
import threading
import weakref
from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded

from retro_env.arena import state
from retro_env.arena.entry import run, serve
from retro_env.arena.opponents import Opponents
from retro_env.arena.outputs import summarise
from retro_env.arena.rewards import reward_fields
from retro_env.arena.scenarios import Options, checked_options
from retro_env.arena.settings import Settings, whole_number
from retro_env.arena.state import (
    BAD_ACTION,
    DRAWN,
    NEEDS_RESET,
    PAUSED,
    STEP,
    BatchState,
    Chunk,
    EnvState,
    Result,
    ScoreComponents,
    ShotReport,
)
from retro_env.arena.step import CHUNK
from retro_env.arena.threads import Helpers
from retro_env.control.bot import Bot
from retro_env.control.resolver import BotSpec, find_bot
from retro_env.control.seat_bots import SeatBots, bytes_per_duel
from retro_env.jit.block_records import BLOCK_SIZE, BlockArray
from retro_env.jit.random import state_from
from retro_env.jit.records import Array, address, aligned_bytes, fields_of, new, zeros
from retro_env.sight.state import Sight
from retro_env.spaces.decoding import as_numbers, check_actions, decoder_for
from retro_env.spaces.observation import select

MAX_DUELS, MAX_THREADS, MAX_BYTES = 65_536, 256, 16 << 30
UNSEEDED, SEEDED, COPIED = range(3)  # where a duel's random stream came from
COMPONENTS = tuple(fields_of(ScoreComponents))


def check_memory(duels: int, seats: Sequence[Sequence[Bot]]) -> None:
    each = (EnvState.size + 2 * Sight.size) // BLOCK_SIZE + sum(map(bytes_per_duel, seats))
    if duels * each > MAX_BYTES:
        raise ValueError(
            f"{duels:,} duels with these bots need {duels * each / 2**30:.0f} GiB and the limit is "
            f"{MAX_BYTES >> 30}: use at most {MAX_BYTES // each:,}."
        )


class Arena:
    """`duels` duels. Seat 0 is open to actions unless `player` sits in it, seat 1 in self-play.

    Inputs and outputs have `rows` rows: one for each duel, or two neighbouring ones in self-play.
    Outputs lie in `rewards`, `terminated`, `truncated`, `components`, `results`, `shot_reports`
    and `final_observations` until the next call. Results are zero where no episode ended.

    Whoever may share an arena between threads holds its `lock` around each use.
    """

    def __init__(
        self,
        settings: Settings,
        duels: int = 1,
        *,
        autoreset: int = state.DISABLED,
        num_threads: int = 1,
        max_steps: int | None = None,
        player: Bot | None = None,
        wants_hints: bool = False,
    ) -> None:
        self.settings = settings
        self.duels = duels = whole_number("The number of envs", duels, 1, MAX_DUELS)
        if max_steps is not None:
            whole_number("max_episode_steps", max_steps, 1, 2**62)
        self._options = {
            "open_seats": 0 if player else 2 if settings.self_play else 1,
            "autoreset": autoreset,
            "threads": whole_number("num_threads", num_threads, 1, MAX_THREADS),
            "max_steps": max_steps or -1,
        }
        first = [player or settings.agent()]
        second = first if settings.self_play else [find_bot(spec) for spec in settings.opponents]
        check_memory(duels, [first, second])
        self.opponents = Opponents(settings)
        self.seats = [
            SeatBots(bots, duels, side, wants_hints) for side, bots in enumerate((first, second))
        ]
        self.references: dict[Any, int] = {}  # the seat of each bot that looks on
        self.envs = BlockArray(EnvState, duels)
        self.envs.columns["chosen_opponent"] = DRAWN
        self.started = False
        self._streams = np.full(duels, UNSEEDED)
        self._link()

    def _link(self) -> None:
        """Make all that holds an address."""
        settings, open_seats = self.settings, self._options["open_seats"]
        self.lock, self._busy = threading.RLock(), False
        self.rows = self.duels * max(open_seats, 1)
        self._shape = open_seats * self.duels, len(settings.observed)
        self.action_space = settings.mode.space(settings.radar)
        self._allocate()
        self.batch = batch = new(
            BatchState,
            **self._options,
            **{name: address(array) for name, array in self._arrays.items()},
            **reward_fields(settings.reward_weights),
            duels=self.duels,
            rows_per_duel=self.rows // self.duels,
            rounds=settings.rounds,
            max_ticks=settings.max_ticks,
            frame_skip=settings.frame_skip,
            per_shot=settings.mode.per_shot,
            whole_battles=settings.episode == "battle",
            field_ranges=settings.field_ranges,
            env_stride=self.envs.stride,
            selection=select(settings.observed),
            chunk_count=len(self._arrays["chunks"]),
        )
        if open_seats:
            batch.decoder = decoder_for(settings.mode, settings.radar)
        batch.threads = min(batch.threads, batch.chunk_count)
        self._list_seats()
        self._location, self._helpers = address(batch), None
        if batch.threads > 1:
            helper = functools.partial(serve, self._location)
            self._helpers = Helpers(helper, batch.threads - 1, keep=(batch, self._arrays))
            weakref.finalize(self, self._helpers.close)

    def _allocate(self) -> None:
        settings, rows = self.settings, self.rows
        # The last block reads the rows of all its lanes.
        self.actions = np.zeros((rows + 2 * BLOCK_SIZE, *(self.action_space.shape or ())))[:rows]
        self.final_observations = np.zeros(self._shape, np.float32)
        layout: Any = [("rewards", float, (rows,)), ("components", float, (rows, len(COMPONENTS)))]
        layout += [("terminated", bool, (rows,)), ("truncated", bool, (rows,))]
        self.outputs = np.zeros(1, np.dtype(layout, align=True))  # together, for one quick copy
        self.rewards, self.components, self.terminated, self.truncated = self.outputs[0]
        # The rewards and then the components, as Python reads a few of them fastest.
        self.numbers = (
            self.outputs.view(np.uint8).data[: 8 * rows * (1 + len(COMPONENTS))].cast("d")
        )
        self.results, self.shot_reports = zeros(Result, rows), zeros(ShotReport, rows)
        shared = "actions final_observations rewards terminated truncated components results"
        self._arrays = {
            **{name: getattr(self, name) for name in shared.split()},
            "shot_reports": self.shot_reports,
            "scored": np.zeros(self.components.size, int),
            "envs": self.envs.rows,
            "action_choices": np.tile(settings.mode.choices_with(settings.radar), rows) * 1.0,
            "restart": np.zeros(self.duels, bool),
            "chunks": aligned_bytes(-(-self.duels // CHUNK), Chunk.dtype.itemsize),
        }
        self._scored = self._arrays["scored"].data

    def _list_seats(self) -> None:
        for index, bots in enumerate(self.seats):
            self.batch.seats[index] = bots.seat
        self._in_python = [bots for bots in self.seats if bots.uses_python]
        self._fallible = [bots for bots in self.seats if bots.user_functions]
        self.batch.seat_count, self.batch.uses_python = len(self.seats), bool(self._in_python)

    def add_seat(self, bot: Bot) -> int:
        """Give a bot the sight of seat 0, but no say. Returns its seat's number."""
        if len(self.seats) == state.MAX_SEATS:
            raise ValueError(f"An env takes at most {state.MAX_SEATS - 2} reference policies.")
        check_memory(self.duels, [*(seat.bots for seat in self.seats), [bot]])
        first = self.seats[0]
        self.seats.append(SeatBots([bot], self.duels, 0, first.wants_hints, first.sights))
        self._list_seats()
        return len(self.seats) - 1

    def _add_opponents(self, bots: list[Bot]) -> None:
        others = [seat.bots for seat in self.seats if seat.side == 0]
        check_memory(self.duels, [*others, self.seats[1].bots + bots])
        self.seats[1].add(bots)
        self._list_seats()

    def choose_opponents(self, specs: dict[int, BotSpec]) -> None:
        """Give each of these duels an opponent, from its next episode on."""
        if specs and self.settings.self_play:
            raise ValueError("Both seats are open, so there is no opponent to set.")
        numbers = self.opponents.numbers_of(list(specs.values()), self._add_opponents)
        self.envs.columns["chosen_opponent"].flat[list(specs)] = numbers

    def set_opponent_weights(self, weights: Any) -> None:
        self.seats[1].set_weights(self.opponents.checked_weights(weights))
        self.envs.columns["chosen_opponent"] = DRAWN

    def reset(
        self,
        seeds: Sequence[int | None] | None = None,
        mask: Array = None,
        options: Sequence[Any] | None = None,
    ) -> Array:
        """Start the next episode of each duel in `mask`; with a seed, in a new battle."""
        self._refuse_if_busy()
        chosen = np.ones(self.duels, bool) if mask is None else mask
        if not self.started and not chosen.all():
            raise ResetNeeded("Reset every env once before using reset_mask.")
        duels = np.flatnonzero(chosen).tolist()
        seeds = [None] * self.duels if seeds is None else seeds
        seeded = [duel for duel in duels if seeds[duel] is not None]
        fresh = seeded if self.started else duels
        drawn = [duel for duel in duels if self._streams[duel] == COPIED and seeds[duel] is None]
        states = [state_from(seeds[duel]) for duel in fresh + drawn]
        scenarios = {
            duel: checked_options(options[duel], self.settings)
            for duel in duels
            if options is not None and options[duel] is not None and options[duel] != {}
        }
        self._set_scenarios(scenarios, seeded)
        self.envs.columns["random"]["state"].flat[fresh + drawn] = states
        self.envs.columns["round"].flat[fresh] = -1
        self._streams[drawn], self._streams[seeded] = UNSEEDED, SEEDED
        self._arrays["restart"][:] = chosen
        self.started = True
        return self.step(state.RESET)[0]

    def _set_scenarios(self, scenarios: dict[int, Options], seeded: list[int]) -> None:
        """A seed alone gives the same game whatever came before, so it ends any choice."""
        specs = {
            duel: each.opponent for duel, each in scenarios.items() if each.opponent is not None
        }
        if specs:
            self.choose_opponents(specs)
        if seeded:
            self.envs.columns["chosen_opponent"].flat[[d for d in seeded if d not in specs]] = DRAWN
        for duel, (start, energy, _) in scenarios.items():
            scenario = self.envs[duel].scenario
            if start is not None:
                scenario.has_poses, scenario.poses = True, start
            if energy is not None:
                scenario.has_energies, scenario.energies = True, energy

    def set_actions(self, actions: Any, shape: tuple[int, ...], rows: Any = ...) -> None:
        usual = type(actions) is np.ndarray and actions.shape == shape
        # The full check would cost a single env's step 3%.
        if not (usual and actions.dtype.kind in "if"):
            actions = as_numbers(actions, shape, self.action_space)
        self.actions[rows] = actions

    def step(self, task: int = STEP) -> tuple[Array, int]:
        """Step with `actions`. Returns the observations, and whether any episode ended."""
        if not self.started:
            raise ResetNeeded("Call reset() before step().")
        if self._helpers:
            self._helpers.wake()
        observations = np.empty(self._shape, np.float32)
        if self._in_python:
            status = self._run_with_python(task, observations)
        else:
            status = run(self._location, task, observations, 0)
        if status >= BAD_ACTION:
            self._refuse(status)
        if self._fallible:
            for bots in self._fallible:
                bots.raise_failure()
        return observations, status

    def summarise(self) -> tuple[Array, Array, Sequence[int]]:
        """For SB3: float32 rewards, dones, and the flat indices of the nonzero `components`."""
        rewards, dones = np.empty(self.rows, np.float32), np.empty(self.rows, bool)
        return rewards, dones, self._scored[: summarise(self._location, rewards, dones)]

    def _run_with_python(self, task: int, observations: Array) -> int:
        self._refuse_if_busy()
        try:
            self._busy = True
            status = run(self._location, task, observations, 0)
            while status < BAD_ACTION:
                for bots in self._in_python:
                    bots.serve()
                if not status & PAUSED:
                    break
                status = run(self._location, state.RESUME, observations, 0)
            return status
        except BaseException:  # a bot's error or Ctrl-C: the pilots keep their last intents
            run(self._location, state.FINISH, observations, 0)
            raise
        finally:
            self._busy = False

    def _refuse_if_busy(self) -> None:
        if self._busy:
            raise RuntimeError("A bot cannot step or reset the env in which it is playing.")

    def _refuse(self, status: int) -> None:
        if status == NEEDS_RESET:
            over = np.flatnonzero(self.envs.column("over").repeat(self.rows // self.duels)).tolist()
            which = f" in envs {over}" if self.duels > 1 else ""
            raise ResetNeeded(f"The episode is over{which}: call reset() before step().")
        check_actions(self.actions, self.batch.decoder, self.action_space)

    def close(self) -> None:
        if self._helpers:
            self._helpers.close()

    def __getstate__(self) -> dict[str, Any]:
        """Addresses mean nothing to a copy, so it is linked anew."""
        kept = "settings duels opponents seats references envs started _options _streams"
        return {name: getattr(self, name) for name in kept.split()}

    def __setstate__(self, saved: dict[str, Any]) -> None:
        vars(self).update(saved)
        # Libraries build a batch by copying one env. Without a seed, the copies must part ways.
        self._streams = np.where(self._streams == SEEDED, SEEDED, COPIED)
        self._link()
