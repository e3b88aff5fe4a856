"""The Python side of a Seat: it compiles bots and owns their memory."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from retro_env.control.bot import Bot, Part, compiled
from retro_env.control.mind import Mind
from retro_env.control.program import PILOT, Program, Seat
from retro_env.control.scripts import ScriptHost, ScriptMemory
from retro_env.jit.block_records import BLOCK_SIZE, BlockArray
from retro_env.jit.cache import layer_of
from retro_env.jit.records import CACHE_LINE, Record, address, new, zeros
from retro_env.spaces.actions import MODES


def parts_of(bot: Bot) -> list[Part | None]:
    """In the order of a program's slots."""
    power = bot.gun.power if isinstance(bot.gun.power, Part) else None
    return [bot.movement, power, bot.gun.aim, bot.pilot]


def layout(bot: Bot) -> tuple[list[tuple[int, int]], int]:
    """The offset and wiped size of each part's memory, and the size of them all."""
    kinds: list[type[Record] | None] = [part.memory if part else None for part in parts_of(bot)]
    if bot.script:
        kinds[PILOT] = ScriptMemory
    places, end = [], 0
    for kind in kinds:
        large = kind is not None and kind.dtype.itemsize > CACHE_LINE
        end += -end % (CACHE_LINE if large else 8)
        places.append((end, kind.wiped_bytes if kind else 0))
        end += kind.dtype.itemsize if kind else 0
    return places, end


def bytes_per_duel(bots: Sequence[Bot]) -> int:
    """Of the parts' memory: an odd number of cache lines."""
    return (-(-max(layout(bot)[1] for bot in bots) // CACHE_LINE) | 1) * CACHE_LINE


class SeatBots:
    """`duels` minds in one seat, each able to run any of `bots`."""

    def __init__(
        self, bots: Sequence[Bot], duels: int, side: int = 0, wants_hints: bool = False
    ) -> None:
        self.bots = list(bots)
        self.minds = BlockArray(Mind, duels, spare=BLOCK_SIZE * bytes_per_duel(bots))
        self.rows = self.minds.rows
        self.programs = zeros(Program, len(bots))
        self.errors: list[BaseException] = []
        self._failed = self.minds.columns["failed"]
        self._parameters: list[Any] = []
        self.hosts = {
            number: ScriptHost(bot.script, self.errors)
            for number, bot in enumerate(bots)
            if bot.script
        }
        functions = {part.function for bot in bots for part in parts_of(bot) if part}
        self._users_parts = sorted(each.__name__ for each in functions if not layer_of(each))
        self.may_fail = bool(self.hosts or self._users_parts)
        for number, bot in enumerate(bots):
            self._compile(number, bot, wants_hints)
        self.set_weights(np.ones(len(bots)))
        self.seat = new(
            Seat,
            minds=address(self.rows),
            stride=self.rows.strides[0],
            programs=address(self.programs),
            memory_stride=bytes_per_duel(bots),
            filled=self.programs["slots"]["function"].any(0),
            side=side,
        )

    def _compile(self, number: int, bot: Bot, wants_hints: bool) -> None:
        program, parts = self.programs[number], parts_of(bot)
        for slot, part, place in zip(program.slots, parts, layout(bot)[0], strict=True):
            slot.memory, slot.wiped = place
            if part:
                slot.function = compiled(part.function).address
            if part and part.parameters is not None:
                # An unpickled record lies in no array, so this may be a copy, which must live on.
                self._parameters.append(np.asarray(part.parameters))
                slot.parameters = address(self._parameters[-1])
        if bot.script:
            program.slots[PILOT].function = self.hosts[number].address
        program.mode = MODES[bot.actions] if bot.actions else 0
        program.power = 0.0 if isinstance(bot.gun.power, Part) else bot.gun.power
        program.watchful = bot.gun.watchful
        program.waves = bool(bot.actions) or any(part.waves for part in parts if part)
        program.locks_radar, program.wants_hints = (
            bot.radar == "lock",
            wants_hints or bot.wants_hints,
        )

    def set_weights(self, weights: Any) -> None:
        """The relative chance of each bot, from the next battle on."""
        weights = np.asarray(weights, float)
        if weights.shape != (len(self.bots),) or not (
            (weights >= 0).all() and 0 < weights.sum() < np.inf
        ):
            raise ValueError(
                f"Expected {len(self.bots)} finite weights from 0 up, not all 0; got {weights}."
            )
        totals = np.cumsum(weights)
        self.programs["weight"] = totals / totals[-1]

    def raise_errors(self) -> None:
        """Raise what a user's bot raised since the last call."""
        if self.errors:
            raise self.errors.pop()
        if self._users_parts and self._failed.any():
            self._failed[:] = False
            raise RuntimeError(
                f"A compiled part raised an exception, as for an index out of range: "
                f"{' or '.join(self._users_parts)}."
            )

    def state(self) -> dict[str, Any]:
        scripts = {number: host.instances for number, host in self.hosts.items()}
        return {"rows": self.rows, "weights": self.programs["weight"], "scripts": scripts}

    def restore(self, state: dict[str, Any]) -> None:
        self.rows[:], self.programs["weight"] = state["rows"], state["weights"]
        for number, instances in state["scripts"].items():
            self.hosts[number].instances.update(instances)
