"""What a step gives besides observations: rewards, scores, and the results of episodes."""

import numpy as np

from retro_env.arena.rewards import RewardWeights
from retro_env.arena.state import (
    MAX_STEP_HITS,
    BatchState,
    EnvState,
    Result,
    RewardTerms,
    ScoreComponents,
    ShotReport,
    batch_at,
    env_of,
)
from retro_env.control.program import mind_of
from retro_env.jit.annotations import Block
from retro_env.jit.block_records import WORD_BYTES
from retro_env.jit.blocks import at_lane, lanes_where
from retro_env.jit.decorators import kernel, routine, short_entry
from retro_env.jit.memory import array_at, viewer, wipe
from retro_env.jit.records import Array
from retro_env.sim.percept import MAX_EVENTS
from retro_env.sim.tick import round_over

components_at, result_at, report_at = viewer(ScoreComponents), viewer(Result), viewer(ShotReport)
COMPONENT_BYTES, RESULT_BYTES = ScoreComponents.dtype.itemsize, Result.dtype.itemsize
REPORT_BYTES = ShotReport.dtype.itemsize
Terms = tuple[float, float, float, float, float, float, float, float]  # as in RewardTerms


@routine
def clear_report(batch: BatchState, duel: int) -> None:
    report = report_at(batch.shot_reports + duel * REPORT_BYTES)
    report.shot, report.hit_count = -1, 0
    for index in range(MAX_STEP_HITS):
        report.hit_shots[index] = -1


@kernel
def clear_outputs(batch: BatchState, first: int, count: int) -> None:
    """Of `count` duels. Zeros are what most steps leave them."""
    row, rows = first * batch.rows_per_duel, count * batch.rows_per_duel
    terminated = array_at(batch.terminated + row, rows, np.bool_)
    truncated = array_at(batch.truncated + row, rows, np.bool_)
    for index in range(rows):
        if terminated[index] | truncated[index]:
            terminated[index] = truncated[index] = False
            wipe(batch.results + (row + index) * RESULT_BYTES, RESULT_BYTES)
    wipe(batch.components + row * COMPONENT_BYTES, rows * COMPONENT_BYTES)
    wipe(batch.rewards + row * WORD_BYTES, rows * WORD_BYTES)
    if batch.per_shot:
        for duel in range(first, first + count):
            clear_report(batch, duel)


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


@kernel
def totals(env: EnvState, side: int, running: bool) -> Terms:
    """A side's terms in the episode: those banked, and if `running` those of this round."""
    tank, banked = env.world.tanks[side], env.banked[side]
    return (
        banked.damage + running * tank.damage_points,
        banked.bonus + running * tank.bonus_points,
        banked.hits + running * tank.hits,
        banked.wins,
        banked.shots + running * tank.shots,
        banked.wall_hits + running * tank.wall_hits,
        banked.rams + running * tank.rams,
        banked.energy + running * (tank.body.energy - tank.start_energy),
    )


@kernel
def replace(record: RewardTerms, terms: Terms) -> Terms:
    """Store `terms`, and return by how much each has grown."""
    damage, bonus, hits, wins, shots, wall_hits, rams, energy = terms
    growth = (
        damage - record.damage,
        bonus - record.bonus,
        hits - record.hits,
        wins - record.wins,
        shots - record.shots,
        wall_hits - record.wall_hits,
        rams - record.rams,
        energy - record.energy,
    )
    record.damage, record.bonus, record.hits, record.wins = damage, bonus, hits, wins
    record.shots, record.wall_hits, record.rams, record.energy = shots, wall_hits, rams, energy
    return growth


@kernel
def weigh(weights: RewardWeights, terms: Terms) -> float:
    damage, bonus, hits, wins, shots, wall_hits, rams, energy = terms
    reward = weights.damage * damage + weights.bonus * bonus + weights.hits * hits
    reward += weights.wins * wins + weights.shots * shots + weights.wall_hits * wall_hits
    return reward + weights.rams * rams + weights.energy * energy


@routine
def bank_round(batch: BatchState, duel: int) -> None:
    """Move a finished round into the episode's totals."""
    env = env_of(batch, duel)
    world = env.world
    if batch.per_shot:
        report_shots(batch, duel)
    env.ticks += world.tick
    env.timed_out = not round_over(world)
    for side in range(2):
        replace(env.banked[side], totals(env, side, True))
        env.banked[side].wins += world.tanks[side].alive and not world.tanks[1 - side].alive


@routine
def write_result(batch: BatchState, duel: int, side: int, result: Result) -> None:
    env = env_of(batch, duel)
    own, enemy = env.banked[side], env.banked[1 - side]
    result.score, result.enemy_score = own.damage + own.bonus, enemy.damage + enemy.bonus
    result.shots, result.hits, result.wins = int(own.shots), int(own.hits), int(own.wins)
    result.enemy_shots, result.enemy_hits = int(enemy.shots), int(enemy.hits)
    result.losses = int(enemy.wins)
    lead = result.score - result.enemy_score if batch.whole_battles else own.wins - enemy.wins
    result.outcome = int(lead > 0.0) - int(lead < 0.0)
    result.ticks, result.steps, result.done = env.ticks, env.steps, True
    result.opponent = mind_of(batch.seats[1], duel).program


@routine
def write_reward(batch: BatchState, duel: int) -> None:
    env, rows = env_of(batch, duel), batch.duels * batch.rows_per_duel
    first = replace(env.reported[0], totals(env, 0, not env.over))
    second = replace(env.reported[1], totals(env, 1, not env.over))
    for side in range(batch.rows_per_duel):
        own, enemy = (second, first) if side else (first, second)
        row = duel * batch.rows_per_duel + side
        components = components_at(batch.components + row * COMPONENT_BYTES)
        components.damage_dealt, components.bonus_won = own[0], own[1]
        components.damage_taken, components.bonus_lost = enemy[0], enemy[1]
        reward = weigh(batch.own_weights, own) + weigh(batch.enemy_weights, enemy)
        if env.over:
            result = result_at(batch.results + row * RESULT_BYTES)
            write_result(batch, duel, side, result)
            reward += batch.outcome_weight * result.outcome
            result.episode_return = env.returns[side] + reward
            cut_short = env.timed_out or env.steps == batch.max_steps
            array_at(batch.terminated, rows, np.bool_)[row] = not env.timed_out
            array_at(batch.truncated, rows, np.bool_)[row] = cut_short
        array_at(batch.rewards, rows, np.float64)[row] = reward
        env.returns[side] += reward


@kernel
def close_step(batch: BatchState, first: int, env: Block[EnvState]) -> None:
    """Write the outputs of those duels of a block whose step leaves any that are not zero."""
    env.steps += 1
    for lane in lanes_where(env, (env.steps == batch.max_steps) & (not env.over)):
        bank_round(batch, first + lane)
        at_lane(env, lane).over = True
    new_round = env.first_shot < 0
    changed = env.over | new_round | batch.frequent_rewards
    for side in range(2):
        tank, banked, reported = env.world.tanks[side], env.banked[side], env.reported[side]
        changed |= banked.damage + tank.damage_points != reported.damage
        changed |= banked.hits + tank.hits != reported.hits
    for lane in lanes_where(env, changed):
        write_reward(batch, first + lane)
    for lane in lanes_where(env, batch.per_shot & (not env.over)):
        report_shots(batch, first + lane)


@short_entry
def summarise(location: int, rewards: Array, dones: Array) -> int:
    """Fill in both, and list the components that are not 0 in `scored`. Returns how many.

    NumPy would take six calls for this, each of which finds the processor's caches cold.
    """
    batch, rows, count = batch_at(location), len(rewards), 0
    exact, size = array_at(batch.rewards, rows, np.float64), rows * COMPONENT_BYTES // WORD_BYTES
    terminated = array_at(batch.terminated, rows, np.bool_)
    truncated = array_at(batch.truncated, rows, np.bool_)
    for row in range(rows):
        rewards[row], dones[row] = exact[row], terminated[row] | truncated[row]
    scored = array_at(batch.scored, size, np.int64)
    for place, component in enumerate(array_at(batch.components, size, np.float64)):
        if component:
            scored[count], count = place, count + 1
    return count
