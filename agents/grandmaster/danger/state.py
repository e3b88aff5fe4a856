"""What the danger model remembers of a battle, and the weights that it was trained to."""

import numpy as np

from retro_env.agents.grandmaster.bins import BINS
from retro_env.jit.lanes import F32_LANES
from retro_env.jit.records import Array, Record, array, f32
from retro_env.sight.state import LOGGED_TICKS

FEATURES = F32_LANES

# Three logs: where we went on every tick's wave, where on real waves, and the bullets seen.
ALL_VISITS, REAL_VISITS, BULLETS = range(3)
LOGS = 3
CAPACITIES = (16_384, 2_048, 2_048)
STARTS = (0, CAPACITIES[0], CAPACITIES[0] + CAPACITIES[1])
ENTRIES = sum(CAPACITIES)
NEAREST, LATEST = 64, 16  # the neighbours taken from each log
NEIGHBOURS = NEAREST + LATEST

# Each model gives a row of values, one for each bin. A log has four, each with its own metric: two
# vote for classic GuessFactors, and two for precise ones. Simple guns and two plain ramps follow.
HEADS, CLASSIC_HEADS, SIMPLE_GUNS = 4, 2, 6
FIRST_SIMPLE = LOGS * HEADS
VOTING_MODELS = FIRST_SIMPLE + SIMPLE_GUNS
MODELS = VOTING_MODELS + 2
TAPS = 9  # of the kernel that smooths a model's votes

# A model's record is its mean value at four kinds of place.
AT_COLLISIONS, AT_HITS, AT_VISITS, AT_LATEST_BULLETS = range(4)
RECORDS, TOTALS = 4, 8
CONTEXT = FEATURES + RECORDS * MODELS + TOTALS

# The gating network reads the context, and sets up the output network that runs on each bin.
GATING, HIDDEN = 48, 16
PRIOR, HIDDEN_BIAS, TRUST = 0, BINS, BINS + HIDDEN
GATES = TRUST + 2 * F32_LANES


class Weights(Record):
    """The gating matrices are inputs by outputs, with the bias as their last row."""

    metric: Array = array(f32, FIRST_SIMPLE, FEATURES + 1)  # the last is for age
    doubt: list[float] = array(f32, FIRST_SIMPLE)  # the weight of a neighbour that does not vote
    taps: Array = array(f32, VOTING_MODELS, TAPS)
    gating_in: list[float] = array(f32, CONTEXT + 1, GATING)
    gating_out: list[float] = array(f32, GATING + 1, GATES)
    output_in: Array = array(f32, HIDDEN, MODELS + 1)  # the last is for the prior
    output_out: list[float] = array(f32, HIDDEN)


class Motion(Record):
    """What a gun could know of us in one tick, besides that tick's wave."""

    features: list[float] = array(f32, FEATURES)
    step_x: f32
    step_y: f32
    turn_rate: f32
    mean_lateral_velocity: f32  # clockwise
    shooter_x: f32  # a step before the wave's origin
    shooter_y: f32
    shooter_step_x: f32
    shooter_step_y: f32


class Neighbours(Record):
    """Those of one log."""

    features: Array = array(np.uint8, FEATURES, NEIGHBOURS)
    age: list[float] = array(f32, NEIGHBOURS)
    known: list[float] = array(f32, NEIGHBOURS)  # 0 where the log has too few
    classic: list[float] = array(f32, NEIGHBOURS)  # places on the wave in question
    precise: list[float] = array(f32, NEIGHBOURS)


class Evidence(Record):
    """All that one wave's danger is computed from."""

    context: list[float] = array(f32, CONTEXT)
    features: list[float] = array(f32, FEATURES)
    simple: list[float] = array(f32, SIMPLE_GUNS)  # where each aims
    forward_mea: f32  # in bins
    reverse_mea: f32
    logs: list[Neighbours] = array(Neighbours, LOGS)


class History(Record):
    counts: list[int] = array(int, LOGS)  # ever stored
    recorded: list[int] = array(int, RECORDS)  # how many places each record rests on
    records: Array = array(f32, RECORDS, MODELS)
    visits_at_last_hit: int
    since_speed_change: float
    mean_speed: float  # lateral
    motions: list[Motion] = array(Motion, LOGGED_TICKS)
    classic: list[float] = array(f32, ENTRIES, wiped=False)  # in bins from head-on
    precise: list[float] = array(f32, ENTRIES, wiped=False)  # as a share of the precise MEA
    points: list[int] = array(np.uint8, ENTRIES * FEATURES, wiped=False)
