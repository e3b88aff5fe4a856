"""The records that the step kernel works on."""

from retro_env.control.program import Seat
from retro_env.jit.block_records import BLOCK_SIZE, BlockRecord
from retro_env.jit.blocks import at_lane, block_viewer
from retro_env.jit.decorators import kernel
from retro_env.jit.memory import viewer
from retro_env.jit.random import Random
from retro_env.jit.records import Record, array
from retro_env.sight.state import Sight
from retro_env.sim.state import World
from retro_env.spaces.observation import Selection

MAX_SEATS = 10  # the two that play, and reference bots that only look on
NEXT_STEP, SAME_STEP, DISABLED = range(3)  # when a finished episode gives way to the next
MAX_STEP_HITS = 16


class Tally(BlockRecord):
    """One side's gains."""

    damage: float  # points for bullet and ram damage
    bonus: float  # points for kills and survival
    hits: float
    wins: float
    shots: float


class RewardWeights(Record):
    """What one side's gains are worth as reward."""

    damage: float
    bonus: float
    hits: float
    wins: float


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
    episode_return: float
    battle_seed: int
    banked: list[Tally] = array(Tally, 2)  # in the episode's earlier rounds
    reported: list[Tally] = array(Tally, 2)  # in the episode, up to the last step
    world: World


class RewardTerms(Record):
    """The components of one step's reward, for seat 0."""

    damage_dealt: float
    damage_taken: float
    bonus_won: float
    bonus_lost: float


class Result(Record):
    """A finished episode, for seat 0."""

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


class BatchState(Record):
    """A batch's settings, and where its arrays lie."""

    duels: int
    open_seats: int  # how many seats take actions: none, the first, or both
    rounds: int
    max_ticks: int
    max_steps: int
    frame_skip: int
    by_shot: bool  # a step lasts until the next shot is due
    whole_battles: bool
    autoreset: int
    resetting: bool  # this call starts the duels marked in `restart`, and steps none
    action_size: int
    action_limits: int  # for each value, its number of choices, or 0 in a Box
    own_worth: RewardWeights
    enemy_worth: RewardWeights
    envs: int
    env_stride: int  # between blocks
    sights: list[int] = array(int, 2)
    sight_stride: int
    restart: int
    actions: int
    observations: int
    final_observations: int
    rewards: int
    terminated: int
    truncated: int
    gains: int
    results: int
    shot_reports: int
    seat_count: int
    seats: list[Seat] = array(Seat, MAX_SEATS)
    selection: Selection
    chunks: int  # see threads.py
    chunk_count: int
    threads: int


batch_at, envs_at, sights_at = viewer(BatchState), block_viewer(EnvState), block_viewer(Sight)


@kernel
def envs_of(batch: BatchState, block: int) -> EnvState:
    return envs_at(batch.envs + block * batch.env_stride)


@kernel
def sights_of(batch: BatchState, side: int, block: int) -> Sight:
    return sights_at(batch.sights[side] + block * batch.sight_stride)


@kernel
def env_of(batch: BatchState, duel: int) -> EnvState:
    return at_lane(envs_of(batch, duel // BLOCK_SIZE), duel % BLOCK_SIZE)


@kernel
def sight_of(batch: BatchState, side: int, duel: int) -> Sight:
    return at_lane(sights_of(batch, side, duel // BLOCK_SIZE), duel % BLOCK_SIZE)
