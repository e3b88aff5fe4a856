import numpy as np

from retro_env.agents.policies.hints import HEADS, hint_follower
from retro_env.spaces.attributes import RANGES


def test_the_follower_takes_the_option_nearest_to_each_hint():
    policy = hint_follower()
    names = policy.settings.attribute_names
    observations = np.random.default_rng(0).uniform(-1, 1, (200, len(names)))
    logits = observations @ policy.weights[0].T + policy.biases[0]
    heads = np.split(logits, np.cumsum(policy.action_space.nvec)[:-1], axis=1)
    for head, (name, options, _) in zip(heads, HEADS, strict=True):
        hints = observations[:, names.index(name)] * RANGES[name][1]
        assert (head.argmax(1) == abs(hints[:, None] - options).argmin(1)).all()
