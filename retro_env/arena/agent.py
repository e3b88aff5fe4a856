"""An agent outside its env: a pilot that observes and acts just when that env's agent would."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from retro_env.arena.settings import Settings
from retro_env.control.bot import Bot, Part
from retro_env.control.mind import BEFORE_COMMAND, Mind
from retro_env.control.program import mind_of, seat_at, sight_of
from retro_env.jit.decorators import kernel, short_entry
from retro_env.jit.memory import viewer
from retro_env.jit.records import Array, Record, address, array, f32, new
from retro_env.sight.state import Sight
from retro_env.sim.rules import COOLING
from retro_env.spaces.attributes import MAX_ATTRIBUTES
from retro_env.spaces.decoding import Decoder, as_numbers, check_actions, decoder_for, take_action
from retro_env.spaces.observation import Selection, observe, select


class Interface(Record):
    """All that an env's settings say about what an agent sees and does, and when."""

    decoder: Decoder
    frame_skip: int
    per_shot: bool
    whole_battles: bool
    selection: Selection


class StepClock(Record):
    """A pilot's memory of where it stands in its step and its episode."""

    episode_start: bool  # no step of this episode has been taken; the pilot clears it
    running: bool
    fired: bool  # since the last step, if steps are by the shot
    gun_heat: float


class Request(Record):
    """What a pilot in Python is asked."""

    clock: StepClock
    observation: list[float] = array(f32, MAX_ATTRIBUTES, wiped=False)


class PythonParameters(Record):
    interface: Interface


interface_at = viewer(Interface)


def interface_for(settings: Settings) -> Interface:
    return new(
        Interface,
        decoder=decoder_for(settings.mode, settings.radar),
        frame_skip=settings.frame_skip,
        per_shot=settings.mode.per_shot,
        whole_battles=settings.episode == "battle",
        selection=select(settings.observed),
    )


@kernel
def step_begins(sight: Sight, clock: StepClock, interface: Interface) -> bool:
    """Call once a tick."""
    tick, heat = sight.percept.tick, sight.percept.gun_heat
    if not clock.running or (tick == 0 and not interface.whole_battles):
        clock.running = clock.episode_start = True
    if not interface.per_shot:
        return interface.frame_skip == 1 or tick % interface.frame_skip == 0
    fired = clock.fired or heat > clock.gun_heat or tick == 0
    begins = fired and heat <= COOLING
    clock.gun_heat, clock.fired = heat, fired and not begins
    return begins


@kernel
def round_is_over(sight: Sight) -> bool:
    percept = sight.percept
    return percept.won or percept.lost or 0 < sight.max_ticks == percept.tick


def ask_python(sight: Sight, mind: Mind, request: Request, parameters: PythonParameters) -> None:
    if step_begins(sight, request.clock, parameters.interface) and not round_is_over(sight):
        observe(sight, mind, parameters.interface.selection, request.observation)
        mind.waiting = BEFORE_COMMAND


@short_entry
def _take_actions(seat_address: int, interface: int, duels: Array, actions: Array) -> None:
    seat, decoder = seat_at(seat_address), interface_at(interface).decoder
    for index in range(len(duels)):
        duel = duels[index]
        take_action(decoder, actions[index], sight_of(seat, duel), mind_of(seat, duel))


class ActionTaker:
    """Checks actions from Python, and makes them the intents of a seat's duels."""

    def __init__(self, settings: Settings) -> None:
        self._settings, self.interface = settings, interface_for(settings)
        self.space = settings.mode.space(settings.radar)
        self._decoder, self._address = self.interface.decoder, address(self.interface)

    def take(self, seat: Any, duels: Array, actions: Any) -> None:
        shape = len(duels), *(self.space.shape or ())
        rows = check_actions(as_numbers(actions, shape, self.space), self._decoder, self.space)
        _take_actions(seat.address, self._address, duels, rows)

    def __reduce__(self) -> tuple[Any, ...]:
        return ActionTaker, (self._settings,)


def _link(settings: Settings, parameters: Any) -> None:
    parameters["interface"] = interface_for(settings)


@dataclass(frozen=True, eq=False)
class AgentBot(Bot):
    """A trained player, with the `settings` of the env that it was trained in."""

    settings: Settings = field(kw_only=True)


def agent_fields(
    settings: Settings, pilot: Callable[..., None], parameters: Record
) -> dict[str, Any]:
    """The arguments of an AgentBot. The pilot's `parameters` have a field `interface`."""
    part = Part(pilot, parameters, link=functools.partial(_link, settings))
    return vars(settings.agent()) | {"pilot": part, "settings": settings}
