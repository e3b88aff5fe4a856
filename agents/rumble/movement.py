"""A member's movement: a habit, or one of the two wave surfers."""

import numpy as np

from retro_env.agents.movement import surfer
from retro_env.agents.movement.champion import surfer as champion
from retro_env.agents.movement.champion.threats import Knowledge
from retro_env.agents.rumble import traits
from retro_env.agents.rumble.habits import Habit, follow_habit
from retro_env.agents.rumble.mix import Draw, Population, draw_for_battle
from retro_env.control.bot import Part
from retro_env.control.mind import Mind
from retro_env.jit.decorators import routine
from retro_env.jit.memory import assign, viewer, wipe
from retro_env.jit.records import Array, Record, array, new
from retro_env.sight.state import Sight

OVERLAID = (Habit, surfer.Memory, Knowledge)
WIPED_BYTES = max(kind.wiped_bytes for kind in OVERLAID)
habit_at, surfer_at, knowledge_at = map(viewer, OVERLAID)
surf, surf_strongly = routine(surfer.surfer), routine(champion.champion)


class Memory(Record):
    draw: Draw
    style: surfer.Style
    # A member needs only one of the OVERLAID records, so they all lie here.
    overlay: Array = array(np.uint8, max(kind.dtype.itemsize for kind in OVERLAID), wiped=False)


class Parameters(Record):
    population: Population
    style: surfer.Style
    strong_style: champion.Style


def move(sight: Sight, mind: Mind, memory: Memory, parameters: Parameters) -> None:
    member, overlay = memory.draw.member, np.int64(memory.overlay.ctypes.data)
    if not memory.draw.done:
        draw_for_battle(parameters.population, mind, memory.draw)
        wipe(overlay, WIPED_BYTES)
        assign(memory.style, parameters.style)
        memory.style.distance = member.distance
    elif member.movement == traits.SURF:
        surf(sight, mind, surfer_at(overlay), memory.style)
    elif member.movement == traits.STRONG_SURF:
        surf_strongly(sight, mind, knowledge_at(overlay), parameters.strong_style)
    else:
        follow_habit(sight, mind, habit_at(overlay), member)


def movement_of(population: Population) -> Part:
    styles = {"style": surfer.SURFER.parameters, "strong_style": champion.STYLE}
    return Part(move, new(Parameters, population=population, **styles))
