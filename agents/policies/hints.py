"""The policy that follows the adviser's hints among the adaptive attributes, and nothing else."""

from collections.abc import Sequence

import numpy as np

from retro_env.agents.policies.policy import About, Policy
from retro_env.arena.settings import Settings
from retro_env.jit.records import Array
from retro_env.spaces.actions import APPROACHES, FACTORS, POWERS
from retro_env.spaces.attributes import RANGES

# For each tactical head: its hint, what each option means, and how far a learner strays from it.
HEADS = (
    ("advised_orbit", np.array([-1.0, 0.0, 1.0]), 0.26),
    ("advised_approach", APPROACHES, 0.2),
    ("advised_guess_factor", FACTORS, 0.035),
    ("advised_power", POWERS, 0.6),
)


def hint_logits(settings: Settings) -> tuple[Array, Array]:
    """The weight and bias of logits that fall off round each hint as a Gaussian's do."""
    names: Sequence[str] = settings.attribute_names
    hinted = all(name in names for name, _, _ in HEADS)
    if not hinted or (settings.actions, settings.radar) != ("tactical", "lock"):
        raise ValueError("Hints need the adaptive attributes, tactical actions and a locked radar.")
    weights, biases = [], []
    for name, options, deviation in HEADS:
        weights.append(np.zeros((len(options), len(names))))
        weights[-1][:, names.index(name)] = options * RANGES[name][1] / deviation**2
        biases.append(-0.5 * (options / deviation) ** 2)
    return np.concatenate(weights), np.concatenate(biases)


def hint_follower() -> Policy:
    settings = Settings(attributes="adaptive")
    weight, bias = hint_logits(settings)
    about = About(env="RetroDuel-v0", settings=settings.stored(), layers=1)
    return Policy(about, [weight], [bias])
