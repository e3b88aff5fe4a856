"""Starting rounds and battles, and accounting for steps and episodes."""

import numpy as np

from retro_env.arena.state import (
    MAX_STEP_HITS,
    BatchState,
    EnvState,
    Result,
    RewardTerms,
    RewardWeights,
    ShotReport,
    env_of,
    sight_of,
)
from retro_env.control.program import mind_of, program_of, reset_bot
from retro_env.jit.blocks import at_lane, lanes_where
from retro_env.jit.decorators import kernel, routine
from retro_env.jit.memory import array_at, clear, viewer
from retro_env.jit.random import next_word, uniform
from retro_env.sim.percept import MAX_EVENTS
from retro_env.sim.tick import round_over, start_round

gains_at, result_at, report_at = viewer(RewardTerms), viewer(Result), viewer(ShotReport)
GAINS_BYTES, RESULT_BYTES = RewardTerms.dtype.itemsize, Result.dtype.itemsize
REPORT_BYTES = ShotReport.dtype.itemsize


@kernel
def start_battle(batch: BatchState, duel: int) -> None:
    env = env_of(batch, duel)
    env.world.idle_pool, env.world.random.state = 0.0, next_word(env.random)
    draw, seeds = uniform(env.random), (next_word(env.random), next_word(env.random))
    env.battle_seed = seeds[0]
    for index in range(batch.seat_count):
        seat, number = batch.seats[index], 0
        while program_of(seat, number).weight <= draw:
            number += 1
        reset_bot(seat, duel, number, seeds[seat.side])


@routine
def start(batch: BatchState, duel: int) -> None:
    """Start the next round, in a new episode if the last is over."""
    env = env_of(batch, duel)
    env.round += 1
    if env.round == 0 or env.round == batch.rounds or (env.over and batch.whole_battles):
        env.round = 0
        start_battle(batch, duel)
    if env.over:
        env.over, env.steps, env.ticks, env.episode_return = False, 0, 0, 0.0
        for side in range(2):
            clear(env.banked[side])
            clear(env.reported[side])
    start_round(env.world, env.random)
    env.first_shot, env.first_hit, env.ticks_left = -1, 0, 0
    for side in range(2):
        sight_of(batch, side, duel).percept.round = env.round


@routine
def clear_report(batch: BatchState, duel: int) -> None:
    report = report_at(batch.shot_reports + duel * REPORT_BYTES)
    report.shot, report.hit_count = -1, 0
    for index in range(MAX_STEP_HITS):
        report.hit_shots[index] = -1


@routine
def report_shots(batch: BatchState, duel: int) -> None:
    """Add what tank 0 has fired and hit in this round since the step began."""
    env, report = env_of(batch, duel), report_at(batch.shot_reports + duel * REPORT_BYTES)
    tank, earlier = env.world.tanks[0], int(env.banked[0].shots)
    if 0 <= env.first_shot < tank.shots:
        report.shot = earlier + env.first_shot
    for number in range(env.first_hit, tank.hits):
        if report.hit_count < MAX_STEP_HITS:
            report.hit_shots[report.hit_count] = earlier + tank.hit_shots[number % MAX_EVENTS]
            report.hit_count += 1
    env.first_hit = tank.hits


@routine
def bank_round(batch: BatchState, duel: int) -> None:
    """Move a finished round into the episode's totals."""
    env = env_of(batch, duel)
    world = env.world
    if batch.by_shot:
        report_shots(batch, duel)
    env.ticks += world.tick
    env.timed_out = not round_over(world)
    for side in range(2):
        tank, tally = world.tanks[side], env.banked[side]
        tally.damage += tank.damage_points
        tally.bonus += tank.bonus_points
        tally.hits += tank.hits
        tally.shots += tank.shots
        tally.wins += tank.alive and not world.tanks[1 - side].alive


@routine
def write_result(batch: BatchState, duel: int) -> None:
    env, result = env_of(batch, duel), result_at(batch.results + duel * RESULT_BYTES)
    own, enemy = env.banked[0], env.banked[1]
    result.score, result.enemy_score = own.damage + own.bonus, enemy.damage + enemy.bonus
    result.shots, result.hits, result.wins = int(own.shots), int(own.hits), int(own.wins)
    result.enemy_shots, result.enemy_hits = int(enemy.shots), int(enemy.hits)
    result.losses = int(enemy.wins)
    lead = result.score - result.enemy_score if batch.whole_battles else own.wins - enemy.wins
    result.outcome = int(lead > 0.0) - int(lead < 0.0)
    result.ticks, result.steps, result.done = env.ticks, env.steps, True
    result.episode_return, result.opponent = (
        env.episode_return,
        mind_of(batch.seats[1], duel).program,
    )


@kernel
def gain(env: EnvState, side: int) -> tuple[float, float, float, float]:
    """A side's damage, bonus, hits and wins since the last step."""
    tank, banked, reported = env.world.tanks[side], env.banked[side], env.reported[side]
    running = not env.over
    damage = banked.damage + running * tank.damage_points
    bonus, hits = banked.bonus + running * tank.bonus_points, banked.hits + running * tank.hits
    new = damage - reported.damage, bonus - reported.bonus, hits - reported.hits
    wins = banked.wins - reported.wins
    reported.damage, reported.bonus, reported.hits, reported.wins = damage, bonus, hits, banked.wins
    return new[0], new[1], new[2], wins


@kernel
def worth(prices: RewardWeights, gained: tuple[float, float, float, float]) -> float:
    damage, bonus, hits, wins = gained
    return prices.damage * damage + prices.bonus * bonus + prices.hits * hits + prices.wins * wins


@routine
def write_reward(batch: BatchState, duel: int) -> None:
    env, gains = env_of(batch, duel), gains_at(batch.gains + duel * GAINS_BYTES)
    rewards = array_at(batch.rewards, 2 * batch.duels, np.float64)
    own, enemy = gain(env, 0), gain(env, 1)
    gains.damage_dealt, gains.bonus_won = own[0], own[1]
    gains.damage_taken, gains.bonus_lost = enemy[0], enemy[1]
    rewards[duel] = worth(batch.own_worth, own) + worth(batch.enemy_worth, enemy)
    rewards[batch.duels + duel] = worth(batch.own_worth, enemy) + worth(batch.enemy_worth, own)
    env.episode_return += rewards[duel]
    if env.over:
        cut_short = env.timed_out or env.steps == batch.max_steps
        array_at(batch.terminated, batch.duels, np.bool_)[duel] = not env.timed_out
        array_at(batch.truncated, batch.duels, np.bool_)[duel] = cut_short
        write_result(batch, duel)


@kernel
def settle(batch: BatchState, first: int, env: EnvState) -> None:
    """Close a block's step. Its outputs start as zeros, which is what most steps leave them."""
    env.steps += 1
    for lane in lanes_where(env, (env.steps == batch.max_steps) & (not env.over)):
        bank_round(batch, first + lane)
        at_lane(env, lane).over = True
    news = env.over | (env.first_shot < 0)  # or a new round has begun
    for side in range(2):
        tank, banked, reported = env.world.tanks[side], env.banked[side], env.reported[side]
        news |= banked.damage + tank.damage_points != reported.damage
        news |= banked.hits + tank.hits != reported.hits
    for lane in lanes_where(env, news):
        write_reward(batch, first + lane)
    for lane in lanes_where(env, batch.by_shot & (not env.over)):
        report_shots(batch, first + lane)
