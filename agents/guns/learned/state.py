"""What the learned gun remembers of a battle, and the weights that it was trained to."""

import numpy as np

from retro_env.jit.lanes import F32_LANES
from retro_env.jit.records import Record, array, f32, i32

FEATURES, EMBEDDER, EMBEDDING = 32, 32, F32_LANES
SEARCHED = 8  # the embedding's first dimensions, by which neighbours are found
LEVELS = 32.0  # an embedding is kept in bytes, with this many to a unit
CAPACITY = 8_192  # ticks; older ones are forgotten

# A shot's neighbours are earlier waves: similar ones, the latest real shots, and the latest hits.
NEAR, RECENT = 64, 32
NEIGHBOURS = NEAR + 2 * RECENT
IN_FLIGHT = 8  # real shots followed at once

# Aims are binned evenly over the classic MEA, in the enemy's direction of orbit.
BINS, HEAD_ON_BIN, BINS_PER_MEA = 48, 23, 24.0
FURTHEST = 1.5  # of GuessFactors, which grow large against a wall
EDGE = 0.8  # the GuessFactor from which a bin counts as near the end of the enemy's reach

# Each head weighs one kind of evidence in its own way, and has a lane to itself.
HEADS = F32_LANES
FACTOR_HEADS = range(0, 4)  # the neighbours' GuessFactors
PLAYED_HEADS = range(4, 7)  # their paths, played forward from where the enemy is now
SHOT_HEADS = range(7, 9)
HIT_HEADS = range(9, 11)
CIRCULAR_HEAD, LINEAR_HEAD = 11, 12
VOTING_HEADS = 13  # the other lanes describe the bin itself
BLURS = np.array([1, 1, 4, 4, 1, 1, 4, 1, 4, 4, 9, 1, 1, 1, 1, 1], np.float32)  # in bins

# The planner reads the features and the heads' record, and sets up the output layer.
CONTEXT, PLANNER = FEATURES + 2 * HEADS, 64
PRIOR, FOCUS, TRUST, HIDDEN_BIAS = 0, BINS, BINS + HEADS, BINS + 2 * HEADS
PLAN = HIDDEN_BIAS + F32_LANES


class Weights(Record):
    """Matrices are inputs by outputs, with the bias as their last row."""

    centre: list[float] = array(f32, FEATURES)
    scale: list[float] = array(f32, FEATURES)
    embedder_in: list[float] = array(f32, FEATURES + 1, EMBEDDER)
    embedder_out: list[float] = array(f32, FEATURES + EMBEDDER + 1, EMBEDDING)
    metric: list[float] = array(f32, EMBEDDING, HEADS)
    ageing: list[float] = array(f32, HEADS)
    virtual: list[float] = array(f32, HEADS)  # the distance added to a wave without a bullet
    doubt: list[float] = array(f32, HEADS)  # the weight of a neighbour that votes for nothing
    planner_in: list[float] = array(f32, CONTEXT + 1, PLANNER)
    planner_out: list[float] = array(f32, PLANNER + 1, PLAN)
    output_in: list[float] = array(f32, HEADS, F32_LANES)
    output_out: list[float] = array(f32, F32_LANES)


class Sample(Record):
    """One tick's wave."""

    embedding: list[int] = array(np.uint8, EMBEDDING)
    number: i32  # of its tick among those logged in this battle
    factor: f32  # where it found the enemy; in `hits`, where the bullet was
    real: f32  # 1 if it carried a bullet
    known: f32  # 1 once `factor` is


class Pose(Record):
    x: f32
    y: f32
    dx: f32  # the end of the tank that leads its orbit
    dy: f32
    direction: f32
    tick: i32


class LoggedTick(Record):
    """A neighbour needs both, so they share a cache line."""

    sample: Sample
    pose: Pose
    padding: int


class PendingShot(Record):
    """A real shot, and what each head said of it."""

    number: int
    heading: float
    factor: float
    votes: list[float] = array(f32, BINS * HEADS)


class Evidence(Record):
    """All that one aim is computed from. Places are in bins."""

    context: list[float] = array(f32, CONTEXT)
    number: list[int] = array(i32, NEIGHBOURS)
    known: list[float] = array(f32, NEIGHBOURS)
    real: list[float] = array(f32, NEIGHBOURS)
    age: list[float] = array(f32, NEIGHBOURS)
    place: list[float] = array(f32, NEIGHBOURS)
    played: list[float] = array(f32, NEAR)
    playable: list[float] = array(f32, NEAR)
    circular: f32
    linear: f32
    half_width: f32  # of the enemy
    forward_mea: f32
    reverse_mea: f32
    bin_angle: f32


class Experience(Record):
    count: int  # of ticks logged
    round_start: int  # the number of this round's first
    last_tick: int
    last_speed_change: int  # as numbers
    last_hit: int
    last_run: float  # ticks between the enemy's latest two reversals
    run: float
    fired: int
    landed: int  # of the shots fired, those whose waves have arrived
    scored: int
    hit_count: int
    aimed: int  # `count` when the next pending shot got its votes
    overdue: int  # ticks for which the shot has been due
    warned: bool  # the advice for the coming shot is out
    padding: list[int] = array(int, 2)  # starts what follows on a cache line
    # The heads' votes for the truth: lately, and overall.
    accuracy: list[float] = array(f32, 2 * HEADS)
    shots: list[Sample] = array(Sample, RECENT)
    hits: list[Sample] = array(Sample, RECENT)
    pending_shots: list[PendingShot] = array(PendingShot, IN_FLIGHT, wiped=False)
    ticks: list[LoggedTick] = array(LoggedTick, CAPACITY, wiped=False)
    keys: list[int] = array(np.uint8, CAPACITY * SEARCHED, wiped=False)
