"""The Python side of a Seat: it compiles bots, owns their memory, and calls those in Python."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from retro_env.control.bot import Bot, Part, compiled
from retro_env.control.mind import NOT_WAITING, OVERRIDES, Mind
from retro_env.control.program import PILOT, Program, Seat
from retro_env.jit.block_records import BLOCK_SIZE, WORD_BYTES, BlockArray
from retro_env.jit.cache import layer_of
from retro_env.jit.records import CACHE_LINE, Array, address, aligned_bytes, new, zeros
from retro_env.sight.state import Sight


def parts_of(bot: Bot) -> list[Part | None]:
    """In the order of a program's slots."""
    power = bot.gun.power if isinstance(bot.gun.power, Part) else None
    return [bot.movement, power, bot.gun.aim, bot.pilot]


def layout(bot: Bot) -> tuple[list[int], int]:
    """The offset of each part's memory, and the size of them all."""
    offsets, end = [], 0
    for part in parts_of(bot):
        size = part.memory.dtype.itemsize if part else 0
        offsets.append(end + -end % (CACHE_LINE if size > CACHE_LINE else WORD_BYTES))
        end = offsets[-1] + size
    return offsets, end


def bytes_per_duel(bots: Sequence[Bot]) -> int:
    """Of the parts' memory, which is that of the largest bot."""
    return max((layout(bot)[1] for bot in bots), default=0)


class SeatBots:
    """One side of `duels` duels: a mind for each, able to run any of `bots`.

    Several of them may share the `sights` of one side. `seat` is what compiled code is given.
    """

    def __init__(
        self,
        bots: Sequence[Bot],
        duels: int,
        side: int = 0,
        wants_hints: bool = False,
        sights: BlockArray | None = None,
    ) -> None:
        self.bots, self.side, self.wants_hints = list(bots), side, wants_hints
        self.sights, self.minds = sights or BlockArray(Sight, duels), BlockArray(Mind, duels)
        self._weights = np.ones(len(bots))
        self._hosts = {number: bot.host() for number, bot in enumerate(bots) if bot.host}
        self._link(np.empty((duels, 0), np.uint8))

    def _link(self, memory: Array) -> None:
        """Compile the bots, and lay out all that holds an address. `memory` is what to keep."""
        programs, parameters = zeros(Program, len(self.bots)), []
        for program, bot in zip(programs, self.bots, strict=True):
            parameters += self._compile(program, bot)
        self._programs, self._parameters, self._memory = programs, parameters, memory
        size = max(bytes_per_duel(self.bots), memory.shape[1], 1)
        if memory.shape[1] < size or address(memory) % CACHE_LINE or not memory.flags.writeable:
            self._memory = aligned_bytes(len(memory), size)
            self._memory[:, : memory.shape[1]] = memory
        self.set_weights(self._weights)
        stride, columns = self._memory.strides[0], self.minds.columns
        duels = np.arange(columns.size).reshape(-1, BLOCK_SIZE)
        columns["memory"] = address(self._memory) + stride * duels
        self._waiting, self._failed = columns["waiting"], columns["failed"]
        self.seat = new(
            Seat,
            side=self.side,
            sights=address(self.sights.rows),
            sight_stride=self.sights.stride,
            minds=address(self.minds.rows),
            mind_stride=self.minds.stride,
            memory=address(self._memory),
            memory_stride=stride,
            programs=address(programs),
            filled=programs["slots"]["function"].any(0),
        )
        self.address = address(self.seat)
        self._pilot_memories = {number: self.pilot_memory(number) for number in self._hosts}
        functions = {part.function for bot in self.bots for part in parts_of(bot) if part}
        names = {function.__name__ for function in functions if not layer_of(function)}
        self.user_functions = sorted(names.union(*(bot.user_functions for bot in self.bots)))
        self.uses_python = bool(self._hosts)

    def _compile(self, program: Program, bot: Bot) -> list[Array]:
        """Returns the arrays that the program points to, which must live as long as it does."""
        parts, kept = parts_of(bot), []
        for slot, part, offset in zip(program.slots, parts, layout(bot)[0], strict=True):
            if part:
                slot.function = compiled(part.function).address
                slot.memory, slot.wiped = offset, part.memory.wiped_bytes
            if part and part.parameters is not None:
                # An unpickled record lies in no array, so this may be a copy.
                kept.append(np.asarray(part.parameters))
                slot.parameters = address(kept[-1])
                if part.link:
                    part.link(kept[-1][()])
        program.overrides = OVERRIDES[bot.actions] if bot.actions else 0
        program.power = 0.0 if isinstance(bot.gun.power, Part) else bot.gun.power
        program.watchful, program.locks_radar = bot.gun.watchful, bot.radar == "lock"
        program.waves = bool(bot.actions) or any(part.waves for part in parts if part)
        program.wants_hints = self.wants_hints or bot.wants_hints
        return kept

    def pilot_memory(self, number: int) -> Array:
        """Each duel's memory, as that of the pilot of bot `number`."""
        bot, memory = self.bots[number], self._memory
        assert bot.pilot
        offset = layout(bot)[0][PILOT]
        return np.ndarray(len(memory), bot.pilot.memory.dtype, memory, offset, memory.strides[:1])

    def add(self, bots: Sequence[Bot]) -> None:
        """Add bots that are never drawn, and play only where they are asked for."""
        for bot in bots:
            self._compile(new(Program), bot)  # so that a fault leaves all as it was
        numbered = enumerate(bots, start=len(self.bots))
        self._hosts |= {number: bot.host() for number, bot in numbered if bot.host}
        self.bots += bots
        self._weights = np.append(self._weights, np.zeros(len(bots)))
        self._link(self._memory)

    def set_weights(self, weights: Array) -> None:
        """The relative chances of the first bots. Any others get none."""
        self._weights = np.pad(weights, (0, len(self.bots) - len(weights)))
        totals = np.cumsum(self._weights)
        self._programs["chance"] = self._weights / totals[-1]
        self._programs["cumulative_chance"] = totals / totals[-1]

    def serve(self) -> None:
        """Call each pilot in Python once, for all the duels that wait for it."""
        duels = np.flatnonzero(self._waiting)
        self._waiting[:] = NOT_WAITING
        programs = self.minds.column("program")[duels] if len(self.bots) > 1 else None
        for number, host in self._hosts.items():
            own = duels if programs is None else duels[programs == number]
            if len(own):
                host.serve(self, own, self._pilot_memories[number])

    def raise_failure(self) -> None:
        """Raise if a user's compiled function has failed since the last call."""
        if self.user_functions and self._failed.any():
            self._failed[:] = False
            raise RuntimeError(
                "A compiled function gave NaN, or raised an exception as for an index out of "
                f"range: {' or '.join(self.user_functions)}."
            )

    def __getstate__(self) -> dict[str, Any]:
        """Addresses mean nothing to a copy, so it is linked anew."""
        kept = "bots side sights minds wants_hints _weights _hosts _memory"
        return {name: getattr(self, name) for name in kept.split()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._link(self._memory)
