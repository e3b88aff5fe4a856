import numpy as np
import pytest

from retro_env.agents.policies.policy import About, Policy
from retro_env.arena.settings import Settings


@pytest.fixture
def policy():
    random = np.random.default_rng(0)
    about = About(env="RetroDuel-v0", settings=Settings().stored(), layers=2)
    shapes = [(5, len(Settings().attribute_names)), (36, 5)]
    weights = [random.normal(size=shape).astype(np.float32) for shape in shapes]
    return Policy(about, weights, [weight[:, 0] for weight in weights])
