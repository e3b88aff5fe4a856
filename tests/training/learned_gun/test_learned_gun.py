import json

import numpy as np
import pytest
import torch

from retro_env.agents.guns.learned.state import CAPACITY, LEVELS, NEAR, SEARCHED
from retro_env.agents.guns.learned.weights import gun_of, parse_weights, weights_content
from retro_env.training.learned_gun.dataset import collect
from retro_env.training.learned_gun.train import batch_of, fit, initial_model, loss_of
from retro_env.training.wavesim.recorder import record_battle
from retro_env.training.wavesim.replay import aim
from retro_env.training.wavesim.scoring import flights_of, would_hit


@pytest.fixture(scope="module")
def recordings():
    targets = ("oscillator+linear", "orbiter+linear")
    return [record_battle("orbiter+circular", target, rounds=28) for target in targets]


@pytest.fixture(scope="module")
def model(recordings):
    """Disturbed, so that no weight is zero or like its neighbour."""
    model = initial_model(recordings, seed=0).eval()
    with torch.no_grad():
        for tensor in model.parameters():
            tensor += 0.05 * torch.randn_like(tensor)
    return model


def test_the_compiled_gun_computes_what_torch_does(model, recordings):
    dataset = collect(recordings[1], model.export())
    features, shots, _ = batch_of([(dataset, slice(None))])
    errors = abs(model(features, shots).detach().numpy() - dataset.examples["logits"])
    assert dataset.examples["logits"].std() > 0.1
    assert np.quantile(errors, 0.99) < 1e-3  # now and then, an embedding rounds the other way


def test_the_nearest_known_wave_is_always_a_neighbour(model, recordings):
    dataset = collect(recordings[1], model.export())
    assert len(dataset.features) > CAPACITY
    evidence = dataset.examples["evidence"][20::10]
    keys, queries = (
        LEVELS * model.embed(torch.tensor(features)).detach().numpy()[:, :SEARCHED]
        for features in (dataset.features, evidence["context"][:, :32])
    )
    rows, rounds = flights_of(recordings[1])["row"][20::10], recordings[1].round
    arrived = np.flatnonzero(rounds[:-100] == rounds[100:])
    for row, query, numbers in zip(rows, queries, evidence["number"][:, :NEAR], strict=True):
        distances = ((keys - query) ** 2).sum(1)
        surely_kept = arrived[(arrived > row - CAPACITY + NEAR) & (arrived < row - 100)]
        assert distances[numbers].min() <= distances[surely_kept].min()


def test_a_saved_gun_hits_what_training_says(model, recordings):
    gun = gun_of(parse_weights(json.loads(json.dumps(weights_content(model.export())))))
    flights = flights_of(recordings[0])
    hits = would_hit(recordings[0], flights, aim(gun, recordings[0])[flights["row"]])
    assert hits.mean() == collect(recordings[0], model.export()).hit_rate


def test_descent_lowers_the_loss_on_a_battle_it_has_not_seen(recordings):
    unseen = record_battle("orbiter+circular", "oscillator+linear", seed=1, rounds=6)
    model = initial_model(recordings, seed=0)

    def loss():
        dataset = collect(unseen, model.export())
        return loss_of(
            torch.tensor(dataset.examples["logits"].copy()), torch.tensor(dataset.targets * 1.0)
        )

    before = loss()
    assert list(fit(model, recordings, epochs=4, seed=0))[-1] == 1
    assert loss() < before - 0.02
