"""Starting rounds and battles, and accounting for steps and episodes."""

import numpy as np

from retro_env.arena.state import (
    MAX_STEP_HITS,
    Gains,
    Hall,
    Match,
    Prices,
    Result,
    ShotReport,
    match_of,
    sight_of,
)
from retro_env.control.program import enlist, mind_of, program_of
from retro_env.jit.blocks import lanes_where, one
from retro_env.jit.decorators import kernel, routine
from retro_env.jit.memory import array_at, clear, viewer
from retro_env.jit.random import next_word, uniform
from retro_env.sim.percept import MAX_EVENTS
from retro_env.sim.tick import round_over, start_round

gains_at, result_at, report_at = viewer(Gains), viewer(Result), viewer(ShotReport)
GAINS_BYTES, RESULT_BYTES = Gains.dtype.itemsize, Result.dtype.itemsize
REPORT_BYTES = ShotReport.dtype.itemsize


@kernel
def start_battle(hall: Hall, duel: int) -> None:
    match = match_of(hall, duel)
    match.world.idle_pool, match.world.random.state = 0.0, next_word(match.random)
    draw, seeds = uniform(match.random), (next_word(match.random), next_word(match.random))
    match.battle_seed = seeds[0]
    for index in range(hall.crew_count):
        crew, number = hall.crews[index], 0
        while program_of(crew, number).weight <= draw:
            number += 1
        enlist(crew, duel, number, seeds[crew.seat])


@routine
def start(hall: Hall, duel: int) -> None:
    """Start the next round, in a new episode if the last is over."""
    match = match_of(hall, duel)
    match.round += 1
    if match.round == 0 or match.round == hall.rounds or (match.over and hall.whole_battles):
        match.round = 0
        start_battle(hall, duel)
    if match.over:
        match.over, match.steps, match.ticks, match.episode_return = False, 0, 0, 0.0
        for side in range(2):
            clear(match.banked[side])
            clear(match.reported[side])
    start_round(match.world, match.random)
    match.first_shot, match.first_hit, match.ticks_left = -1, 0, 0
    for seat in range(2):
        sight_of(hall, seat, duel).percept.round = match.round


@routine
def clear_report(hall: Hall, duel: int) -> None:
    report = report_at(hall.shot_reports + duel * REPORT_BYTES)
    report.shot, report.hit_count = -1, 0
    for index in range(MAX_STEP_HITS):
        report.hit_shots[index] = -1


@routine
def report_shots(hall: Hall, duel: int) -> None:
    """Add what tank 0 has fired and hit in this round since the step began."""
    match, report = match_of(hall, duel), report_at(hall.shot_reports + duel * REPORT_BYTES)
    tank, earlier = match.world.tanks[0], int(match.banked[0].shots)
    if 0 <= match.first_shot < tank.shots:
        report.shot = earlier + match.first_shot
    for number in range(match.first_hit, tank.hits):
        if report.hit_count < MAX_STEP_HITS:
            report.hit_shots[report.hit_count] = earlier + tank.hit_shots[number % MAX_EVENTS]
            report.hit_count += 1
    match.first_hit = tank.hits


@routine
def bank_round(hall: Hall, duel: int) -> None:
    """Move a finished round into the episode's totals."""
    match = match_of(hall, duel)
    world = match.world
    if hall.by_shot:
        report_shots(hall, duel)
    match.ticks += world.tick
    match.timed_out = not round_over(world)
    for side in range(2):
        tank, tally = world.tanks[side], match.banked[side]
        tally.damage += tank.damage_points
        tally.bonus += tank.bonus_points
        tally.hits += tank.hits
        tally.shots += tank.shots
        tally.wins += tank.alive and not world.tanks[1 - side].alive


@routine
def write_result(hall: Hall, duel: int) -> None:
    match, result = match_of(hall, duel), result_at(hall.results + duel * RESULT_BYTES)
    own, enemy = match.banked[0], match.banked[1]
    result.score, result.enemy_score = own.damage + own.bonus, enemy.damage + enemy.bonus
    result.shots, result.hits, result.wins = int(own.shots), int(own.hits), int(own.wins)
    result.enemy_shots, result.enemy_hits = int(enemy.shots), int(enemy.hits)
    result.losses = int(enemy.wins)
    lead = result.score - result.enemy_score if hall.whole_battles else own.wins - enemy.wins
    result.outcome = int(lead > 0.0) - int(lead < 0.0)
    result.ticks, result.steps, result.done = match.ticks, match.steps, True
    result.episode_return, result.opponent = (
        match.episode_return,
        mind_of(hall.crews[1], duel).program,
    )


@kernel
def gain(match: Match, side: int) -> tuple[float, float, float, float]:
    """A side's damage, bonus, hits and wins since the last step."""
    tank, banked, reported = match.world.tanks[side], match.banked[side], match.reported[side]
    running = not match.over
    damage = banked.damage + running * tank.damage_points
    bonus, hits = banked.bonus + running * tank.bonus_points, banked.hits + running * tank.hits
    new = damage - reported.damage, bonus - reported.bonus, hits - reported.hits
    wins = banked.wins - reported.wins
    reported.damage, reported.bonus, reported.hits, reported.wins = damage, bonus, hits, banked.wins
    return new[0], new[1], new[2], wins


@kernel
def worth(prices: Prices, gained: tuple[float, float, float, float]) -> float:
    damage, bonus, hits, wins = gained
    return prices.damage * damage + prices.bonus * bonus + prices.hits * hits + prices.wins * wins


@routine
def pay(hall: Hall, duel: int) -> None:
    match, gains = match_of(hall, duel), gains_at(hall.gains + duel * GAINS_BYTES)
    rewards = array_at(hall.rewards, 2 * hall.duels, np.float64)
    own, enemy = gain(match, 0), gain(match, 1)
    gains.damage_dealt, gains.bonus_won = own[0], own[1]
    gains.damage_taken, gains.bonus_lost = enemy[0], enemy[1]
    rewards[duel] = worth(hall.own_worth, own) + worth(hall.enemy_worth, enemy)
    rewards[hall.duels + duel] = worth(hall.own_worth, enemy) + worth(hall.enemy_worth, own)
    match.episode_return += rewards[duel]
    if match.over:
        cut_short = match.timed_out or match.steps == hall.max_steps
        array_at(hall.terminated, hall.duels, np.bool_)[duel] = not match.timed_out
        array_at(hall.truncated, hall.duels, np.bool_)[duel] = cut_short
        write_result(hall, duel)


@kernel
def settle(hall: Hall, first: int, match: Match) -> None:
    """Close a block's step. Its outputs start as zeros, which is what most steps leave them."""
    match.steps += 1
    for lane in lanes_where(match, (match.steps == hall.max_steps) & (not match.over)):
        bank_round(hall, first + lane)
        one(match, lane).over = True
    news = match.over | (match.first_shot < 0)  # or a new round has begun
    for side in range(2):
        tank, banked, reported = match.world.tanks[side], match.banked[side], match.reported[side]
        news |= banked.damage + tank.damage_points != reported.damage
        news |= banked.hits + tank.hits != reported.hits
    for lane in lanes_where(match, news):
        pay(hall, first + lane)
    for lane in lanes_where(match, hall.by_shot & (not match.over)):
        report_shots(hall, first + lane)
