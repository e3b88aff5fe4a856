"""The tuned settings that a run gets where its user chooses none."""

from typing import Any

from retro_env.spaces.attributes import SETS
from retro_env.training.rl.waves.hindsight import NEEDED

MINUTES = 1.0  # of a run that is given no length
LEAGUE_OPPONENTS = [
    *("walls+linear", "oscillator+circular", "stop-and-go+linear", "orbiter+linear"),
    *("rammer+head-on", "orbiter+knn", "stop-and-go+knn", "retrogirl", "surfer+circular"),
    *("simplebot", "champion"),
]
LEAGUE_ROUNDS = 12  # opponents are drawn once a battle, so shorter ones follow the weights sooner

_OFF_POLICY = {
    **{"layers": [64, 64], "envs": 64, "n_steps": 8, "batch_size": 256, "gamma": 0.99},
    **{"learning_starts": 10_000, "gradient_steps": 1},
}
DEFAULTS: dict[str, dict[str, Any]] = {
    "wave-ppo": {
        **{"layers": [64, 64], "envs": 256, "n_steps": 32, "batch_size": 2048, "gamma": 0.997},
        **{"learning_rate": 3e-3, "epochs": 1, "gae_lambda": 0.93, "clip_range": 0.2},
        "ent_coef": 0.01,
    },
    "ppo": {
        **{"layers": [64, 64], "envs": 512, "n_steps": 64, "batch_size": 4096, "gamma": 0.997},
        **{"learning_rate": 3e-3, "epochs": 2, "gae_lambda": 0.95, "clip_range": 0.2},
        "ent_coef": 0.003,
    },
    "sac": {**_OFF_POLICY, "learning_rate": 2e-3, "buffer_size": 100_000},
    "dqn": {**_OFF_POLICY, "learning_rate": 1e-3, "buffer_size": 500_000},
}
# These attributes read the same in a mirrored battle, as all of a wave memory does.
WAVE_SETTINGS = {
    "frame_skip": 2,
    "attributes": [
        *("distance", "gun_heat", "enemy_gun_heat", "hit_rate", "enemy_hit_rate"),
        *(
            f"{tank}_{name}"
            for tank in ("own", "enemy")
            for name in (
                *("flight_time", "lateral_velocity", "advancing_velocity"),
                *("forward_mea", "reverse_mea", "wall_distance", "energy"),
            )
        ),
        *("wave_0_arrival", "wave_0_power", "wave_1_arrival", "wave_1_power"),
    ],
}
RAW_WAVE_DEFAULTS = {
    "n_steps": 64,
    "epochs": 2,
    "learning_rate": 2e-3,
    "gamma": 0.99,
    "ent_coef": 0.003,
}
RAW_WAVE_SETTINGS = {
    "frame_skip": 3,
    "attributes": [
        *("targeting", "controls", "hit_rate", "enemy_hit_rate"),
        *(name for name in NEEDED if name not in SETS["targeting"]),
    ],
}
SAC_FRAME_SKIP = 8  # one tick's action changes the return too little for a critic to see
# A step of RetroAim-v0 is a whole shot, and its reward comes within a few.
AIM_DEFAULTS = {
    "ppo": {"gamma": 0.8, "envs": 256, "batch_size": 2048},
    "dqn": {"gamma": 0.7, "n_steps": 3},
}
# Hints already play well, so the rest is small corrections that only a long view reveals.
HINT_DEFAULTS = {
    **{"envs": 128, "n_steps": 128, "batch_size": 4096, "epochs": 1, "learning_rate": 2e-3},
    **{"gamma": 0.9995, "gae_lambda": 0.97, "ent_coef": 0.01},
}
