"""Starting battles and rounds."""

from retro_env.arena.state import DRAWN, BatchState, EnvState, env_of
from retro_env.control.program import Seat, mind_of, program_of, reset_bot, sight_of
from retro_env.jit.decorators import kernel, routine
from retro_env.jit.memory import clear
from retro_env.jit.random import Random, next_word, uniform
from retro_env.jit.records import Array
from retro_env.sim.rules import START_ENERGY
from retro_env.sim.tick import place, start_round


@kernel
def draw_side(random: Random, ends: Array) -> float:
    return ends[0] if ends[0] == ends[1] else ends[0] + uniform(random) * (ends[1] - ends[0])


@kernel
def start_battle(batch: BatchState, duel: int) -> None:
    env = env_of(batch, duel)
    world = env.world
    world.idle_pool, world.random.state = 0.0, next_word(env.random)
    draw, seeds = uniform(env.random), (next_word(env.random), next_word(env.random))
    env.battle_seed = seeds[0]
    world.width = draw_side(env.random, batch.field_ranges[0])
    world.height = draw_side(env.random, batch.field_ranges[1])
    for index in range(batch.seat_count):
        seat, number = batch.seats[index], 0
        while program_of(seat, number).cumulative_chance <= draw:
            number += 1
        if seat.side == 1 and env.chosen_opponent != DRAWN:
            number = env.chosen_opponent
        reset_bot(seat, duel, number, seeds[seat.side])


@kernel
def opponent_is_wanted(env: EnvState, seat: Seat, duel: int) -> bool:
    present = mind_of(seat, duel).program
    if env.chosen_opponent == DRAWN:
        return program_of(seat, present).chance > 0.0
    return present == env.chosen_opponent


@kernel
def apply_scenario(env: EnvState) -> None:
    scenario = env.scenario
    for side in range(2):
        tank, pose = env.world.tanks[side], scenario.poses[side]
        if scenario.has_poses:
            place(tank, pose[0], pose[1], pose[2])
        if scenario.has_energies:
            tank.body.energy = tank.start_energy = scenario.energies[side]
    scenario.has_poses = scenario.has_energies = False


@routine
def start(batch: BatchState, duel: int) -> None:
    """Start the next round, in a new episode if the last is over."""
    env = env_of(batch, duel)
    env.round += 1
    cut_short = env.over and (
        batch.whole_battles or not opponent_is_wanted(env, batch.seats[1], duel)
    )
    if env.round == 0 or env.round == batch.rounds or cut_short:
        env.round = 0
        start_battle(batch, duel)
    if env.over or batch.open_seats:  # an agent acts in each round's first tick
        env.ticks_left = 0
    if env.over:
        env.over, env.steps, env.ticks = False, 0, 0
        for side in range(2):
            env.returns[side] = 0.0
            clear(env.banked[side])
            clear(env.reported[side])
    start_round(env.world, env.random)
    apply_scenario(env)
    env.first_shot, env.first_hit = -1, 0
    for side in range(2):
        sight = sight_of(batch.seats[side], duel)
        sight.percept.width, sight.percept.height = env.world.width, env.world.height
        sight.percept.round, sight.max_ticks = env.round, batch.max_ticks
        sight.enemy_handicap = START_ENERGY - env.world.tanks[1 - side].start_energy
