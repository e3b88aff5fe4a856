"""The records that the step kernel works on."""

from retro_env.arena.rewards import RewardWeights
from retro_env.control.program import Seat
from retro_env.jit.annotations import Block
from retro_env.jit.block_records import BLOCK_SIZE, BlockRecord
from retro_env.jit.blocks import at_lane, block_viewer
from retro_env.jit.decorators import kernel
from retro_env.jit.memory import viewer
from retro_env.jit.random import Random
from retro_env.jit.records import CACHE_LINE, Record, array
from retro_env.sim.state import World
from retro_env.spaces.decoding import Decoder
from retro_env.spaces.observation import Selection

MAX_SEATS = 10  # the two that play, and reference bots that only look on
MAX_STEP_HITS = 16
# What a step does with a finished episode: start the next in the following step or in the same,
# refuse to go on, or leave that duel as it ended.
NEXT_STEP, SAME_STEP, DISABLED, SIT_OUT = range(4)
RESET, STEP, RESUME, FINISH = range(4)  # tasks; the last resumes without waiting for Python again
SOME_ENDED, PAUSED, BAD_ACTION, NEEDS_RESET = 1, 2, 4, 8  # the bits that a task returns
DRAWN = -1  # in place of a chosen opponent


class RewardTerms(BlockRecord):
    """What one side has done, which a reward may weigh."""

    damage: float  # points for bullet and ram damage
    bonus: float  # points for kills and survival
    hits: float
    wins: float
    shots: float
    wall_hits: float
    rams: float
    energy: float  # its change


class Scenario(Record):
    """How the next round starts, where `reset` was told."""

    has_poses: bool
    has_energies: bool
    poses: list[list[float]] = array(float, 2, 3)
    energies: list[float] = array(float, 2)


class EnvState(BlockRecord):
    """One duel of a batch, with its battle and its episode."""

    random: Random  # draws opponents, starts and seeds, so that play does not disturb them
    round: int  # -1 before a new battle
    over: bool  # the episode has ended
    timed_out: bool
    ticks_left: int  # in this step
    steps: int
    ticks: int  # in the episode's earlier rounds
    first_shot: int  # tank 0's shots and hits in this round, before this step
    first_hit: int
    battle_seed: int
    chosen_opponent: int  # or DRAWN
    banked: list[RewardTerms] = array(RewardTerms, 2)  # in the episode's earlier rounds
    reported: list[RewardTerms] = array(RewardTerms, 2)  # in the episode, up to the last step
    world: World
    returns: list[float] = array(float, 2)  # of the episode, for each side
    scenario: Scenario


class ScoreComponents(Record):
    """The points of one step."""

    damage_dealt: float
    damage_taken: float
    bonus_won: float
    bonus_lost: float


class Result(Record):
    """A finished episode, seen from one side."""

    outcome: int
    score: float
    enemy_score: float
    shots: int
    hits: int
    enemy_shots: int
    enemy_hits: int
    wins: int
    losses: int
    ticks: int
    opponent: int
    episode_return: float
    steps: int
    done: bool


class ShotReport(Record):
    shot: int  # the number in its episode of the shot that this step fired, or -1
    hit_count: int
    hit_shots: list[int] = array(int, MAX_STEP_HITS)  # of those that hit in it, padded with -1


class Chunk(Record):
    """How far a step has got in one thread's piece of the batch. Sets of duels are bit masks."""

    status: int  # see threads.py
    starting: int  # those that begin a round next
    ticking: int  # those that play a tick next
    stepping: int  # those whose step is yet to be closed
    ended: int  # those whose episode has ended in this step


class BatchState(Record):
    """A batch's settings, and where its arrays lie.

    Inputs and outputs have a row for each duel, or two neighbouring rows if both seats are open.
    """

    selection: Selection  # first, so that its vectors start on cache lines
    task: int
    duels: int
    open_seats: int  # how many seats take actions: none, the first, or both
    rows_per_duel: int
    rounds: int
    max_ticks: int
    max_steps: int
    frame_skip: int
    per_shot: bool  # a step lasts until the next shot is due
    whole_battles: bool
    autoreset: int
    uses_python: bool  # some pilot does, so a step may pause
    field_ranges: list[list[float]] = array(float, 2, 2)
    own_weights: RewardWeights
    enemy_weights: RewardWeights
    outcome_weight: float
    frequent_rewards: bool  # a term that is weighed may change in any step
    envs: int
    env_stride: int  # between blocks
    restart: int  # whether RESET starts each duel anew
    actions: int
    action_choices: int  # for each value of `actions`
    observations: int
    final_observations: int
    rewards: int
    terminated: int
    truncated: int
    components: int
    scored: int  # for `summarise`
    results: int
    shot_reports: int
    chunks: int  # a cache line each
    chunk_count: int
    backwards: bool  # the order in which one thread took the chunks last time
    threads: int
    decoder: Decoder
    seat_count: int
    seats: list[Seat] = array(Seat, MAX_SEATS)


batch_at, chunk_at, envs_at = viewer(BatchState), viewer(Chunk), block_viewer(EnvState)


@kernel
def envs_of(batch: BatchState, block: int) -> Block[EnvState]:
    return envs_at(batch.envs + block * batch.env_stride)


@kernel
def env_of(batch: BatchState, duel: int) -> EnvState:
    return at_lane(envs_of(batch, duel // BLOCK_SIZE), duel % BLOCK_SIZE)


@kernel
def chunk_of(batch: BatchState, number: int) -> Chunk:
    return chunk_at(batch.chunks + number * CACHE_LINE)
