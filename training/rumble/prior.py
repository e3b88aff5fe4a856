"""The mix that fitting starts from: five kinds of robot, with rough odds for each trait's levels.

Powers, speeds, distances, reversals and leads follow recordings of real robots. The rest is a guess
from how such robots are commonly written, and every level keeps some weight for the fit to raise.
"""

from retro_env.agents.rumble.mix import Mix

# Weights are in the order of each trait's levels in `TRAITS`.
_USUAL = {
    "distance": [2, 3, 4, 3],
    "pull": [3, 4, 3],
    "speed": [0.5, 1, 12],
    "speed_spread": [4, 1],
    "reversals": [0.5, 3, 4, 4, 0.5, 1.5, 1.5],
    "leg": [2.5, 4, 3, 1.5, 0.5],
    "pause": [8, 2, 1],
    "wall_habit": [5, 2, 1.5, 1.5],
    "turn_rate": [1, 1],
    "tolerance": [1, 5],
    "lead": [2, 2, 5],
    "window": [4, 3, 3],
    "segments": [1, 2, 3, 3, 2, 1],
    "depth": [1, 2],
    "virtual_guns": [2, 3, 3, 2, 1],
    "aim_error": [6, 2.5, 1.5],
    "parallax": [1, 4],
    "power": [1, 1, 1.2, 3, 1.5, 4.5],
    "power_rule": [5, 3, 2, 0.7],
    "thrift": [5, 3, 2],
    "hesitation": [8, 3, 0.7],
    "range": [1, 20],
}
_SKILLED = _USUAL | {
    "distance": [0.5, 2, 5, 4],
    "pull": [1, 4, 5],
    "reversals": [1, 0.5, 4, 8, 0.5, 0.2, 1.5],
    "leg": [2, 5, 3, 1, 0.2],
    "pause": [12, 2, 0.2],
    "wall_habit": [2, 2, 2, 4],
    "tolerance": [2, 3],
    "segments": [0.5, 1, 2, 3, 3, 2],
    "virtual_guns": [0.5, 1, 2, 4, 2],
    "aim_error": [20, 2, 0.2],
    "parallax": [1, 2],
    "power": [0.2, 0.1, 1.5, 5, 2, 3],
    "thrift": [2, 5, 3],
    "hesitation": [20, 1, 0.1],
    "range": [1, 100],
}
PRIOR: Mix = {
    "novice": _USUAL
    | {
        "weight": 20,
        "movement": [0.5, 2.5, 4, 4, 2, 1, 5, 0.5, 0.1, 0.5, 0, 0],
        "gun": [14, 1, 3, 1.5, 0.1, 0, 3, 0.7, 0.7, 0.1, 0.1, 0, 0.2],
        "pause": [4, 3, 3],
        "wall_habit": [7, 3, 0.5, 0.5],
        "aim_error": [5, 4, 2],
        "power": [1.5, 3, 1.5, 2, 1, 4],
        "thrift": [8, 1, 1],
        "hesitation": [4, 3, 4],
        "range": [1, 5],
    },
    "simple": _USUAL
    | {
        "weight": 38,
        "movement": [0.05, 1, 1.5, 0.7, 2, 2.5, 14, 2, 0.5, 0.3, 0.1, 0],
        "gun": [7, 2.5, 4, 1.5, 1, 0.1, 0.3, 2, 2, 3, 0.7, 0.1, 1.5],
    },
    "learner": _SKILLED
    | {
        "weight": 34,
        "movement": [0, 0.1, 0.2, 0, 1.5, 3, 14, 3, 0.4, 0.1, 0.3, 0],
        "gun": [0.2, 0.7, 1, 0.3, 6, 0.5, 0, 0.3, 0.5, 4, 3, 1, 3],
    },
    "surfer": _SKILLED
    | {
        "weight": 4,
        "movement": [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 4, 1],
        "gun": [0.1, 0.7, 0.3, 0.3, 5, 1, 0, 0.1, 0.1, 1, 1, 3, 2],
        "distance": [0, 1, 5, 4],
        "power": [0.1, 0.1, 3, 6, 1, 1],
    },
    "rammer": _USUAL
    | {
        "weight": 2,
        "movement": [0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 0, 0],
        "gun": [3, 2, 4, 2, 0.3, 0, 0.3, 0.1, 0.5, 0.3, 0.1, 0, 0.3],
        "power": [0.2, 0.2, 0.3, 1, 1, 8],
        "range": [1, 3],
    },
}
