"""The names of the bots that ship. Importing this registers them, and compiles nothing."""

from retro_env.control.registry import (
    register_bot,
    register_family,
    register_gun,
    register_movement,
)

MOVEMENTS = {
    "still": ("movement.simple:STILL", "Stands still."),
    "walls": ("movement.simple:WALLS", "Laps the field along its walls."),
    "spinner": ("movement.simple:SPINNER", "Drives in circles."),
    "wanderer": ("movement.simple:WANDERER", "Drives from one random point to the next."),
    "oscillator": ("movement.simple:OSCILLATOR", "Swings to and fro across the line of fire."),
    "orbiter": ("movement.simple:ORBITER", "Orbits at 400 px and reverses at random."),
    "stop-and-go": ("movement.simple:STOP_AND_GO", "Moves a short way after each enemy shot."),
    "rammer": ("movement.simple:RAMMER", "Drives at the enemy."),
    "skipper": ("movement.skipper:SKIPPER", "Orbits in random dashes, and keeps no state."),
    "surfer": ("movement.surfer:SURFER", "SimpleBot's wave surfing."),
    "champion-surfer": ("movement.champion.surfer:CHAMPION_SURFER", "The champion's wave surfing."),
}
GUNS = {
    "none": ("guns.simple:NONE", "Holds its fire."),
    "head-on": ("guns.simple:HEAD_ON", "Fires at where the enemy is."),
    "linear": ("guns.simple:LINEAR", "Assumes a constant velocity."),
    "circular": ("guns.simple:CIRCULAR", "Assumes a constant speed and turn rate."),
    "random": ("guns.simple:RANDOM", "Fires at a random GuessFactor."),
    "knn": ("guns.knn:KNN", "SimpleBot's nearest-neighbour gun."),
    "perceptual": ("guns.evolved:PERCEPTUAL", "RetroGirl's evolved gun, which keeps no state."),
    "perceptual-stateful": ("guns.evolved:PERCEPTUAL_STATEFUL", "The same, with history."),
    "tree": ("guns.evolved:TREE", "An evolved decision tree."),
    "hybrid": ("guns.hybrid:HYBRID", "An evolved gun for a battle's first 4 shots, then knn."),
    "learned": ("guns.learned:LEARNED", "Nearest neighbours with a trained embedding and prior."),
}
BOTS = {
    "ppo-duelist": ("policies.shipped:PPO_DUELIST", "PPO, trained against simplebot."),
    "ppo-league": ("policies.shipped:PPO_LEAGUE", "PPO, trained in a league."),
    "ppo-raw": ("policies.shipped:PPO_RAW", "PPO with raw actions and no hints."),
    "ppo-unaided": ("policies.shipped:PPO_UNAIDED", "PPO with a wave memory and no hints."),
    "ppo-unaided-raw": ("policies.shipped:PPO_UNAIDED_RAW", "The same with raw actions."),
    "hint-follower": ("policies.shipped:HINT_FOLLOWER", "Takes the adaptive hints as they are."),
    "simplebot": ("bots:SIMPLEBOT", "surfer+knn: SimpleBot."),
    "retrogirl": ("bots:RETROGIRL", "skipper+perceptual: wholly stateless."),
    "champion": ("bots:CHAMPION", "champion-surfer+learned, with a thriftier power rule."),
    "grandmaster": ("grandmaster.shipped:GRANDMASTER", "Our strongest: path surfing and shadows."),
    "rumble": ("rumble:RUMBLE", "A new member of the generated population in each battle."),
    "rumble-test": ("rumble:RUMBLE_TEST", "The same from its test seeds: do not train on it."),
}

for _register, _table in (
    (register_movement, MOVEMENTS),
    (register_gun, GUNS),
    (register_bot, BOTS),
):
    for _name, (_target, _description) in _table.items():
        _register(_name, f"retro_env.agents.{_target}", _description)
register_family("rumble", "retro_env.agents.rumble:member", "The member of rumble with seed N.")
