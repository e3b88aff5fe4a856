"""An opponent in plain Python. Each battle gets a new instance, which is called every tick."""

import math

import gymnasium as gym

import retro_env
from retro_env import Command, Sight


class Sidestepper:
    """Stays side-on to the enemy, reverses whenever it fires, and shoots head-on."""

    def __init__(self) -> None:
        self.direction, self.shots_seen = 1, 0

    def __call__(self, sight: Sight) -> Command:
        if sight.own.shots != self.shots_seen:  # the shots at us, detected from energy drops
            self.direction, self.shots_seen = -self.direction, sight.own.shots
        told = sight.percept
        gun_turn = math.remainder(sight.bearing - told.gun_heading, math.tau)
        return Command(
            distance=100 * self.direction,
            turn=math.remainder(sight.bearing + math.pi / 2 - told.me.heading, math.pi),
            gun_turn=gun_turn,
            fire=2 if told.scanned and abs(gun_turn) < 0.05 else 0,
        )


retro_env.register_bot("sidestepper", Sidestepper)

if __name__ == "__main__":
    env = gym.make("RetroDuel-v0", opponent="sidestepper")
    env.reset(seed=0)
    over = False
    while not over:
        _, _, terminated, truncated, info = env.step(env.action_space.sample())
        over = terminated or truncated
    print(f"random actions {info['score']:.0f}, sidestepper {info['enemy_score']:.0f}")
