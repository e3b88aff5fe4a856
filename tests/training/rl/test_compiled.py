"""`CompiledPPO` against SB3's own."""

import numpy as np
import pytest
import torch
from stable_baselines3 import PPO
from stable_baselines3.common.logger import Logger

from retro_env.sb3 import make_vec_env
from retro_env.training.rl.duel_policy import DuelPolicy
from retro_env.training.rl.fast.buffer import FastBuffer
from retro_env.training.rl.fast.loss import FIGURES
from retro_env.training.rl.fast.policy import FastPolicy
from retro_env.training.rl.fast.ppo import CompiledPPO


def twins(env_id, envs, steps, **options):
    """Ours and SB3's with the same scrambled weights, after a rollout each."""
    network = {"net_arch": [21, 70]}
    if env_id == "RetroDuel-v0":
        network |= {"settings": {}, "hints": False}
    options |= {"n_steps": steps, "policy_kwargs": network, "rollout_buffer_class": FastBuffer}
    models = []
    for algorithm in (CompiledPPO, PPO):
        env = make_vec_env(env_id, envs, max_ticks=40)
        model = algorithm(DuelPolicy if "hints" in network else FastPolicy, env, seed=0, **options)
        for parameter in model.policy.parameters():
            parameter.data += 0.2 * torch.randn_like(parameter)
        model.set_logger(Logger(None, []))
        _, callback = model._setup_learn(1)
        model.collect_rollouts(env, callback, model.rollout_buffer, steps)
        models.append(model)
    return models


@pytest.mark.filterwarnings("ignore:You have specified a mini-batch size")
@pytest.mark.parametrize("env_id", ["RetroDuel-v0", "RetroDodge-v0"])
@pytest.mark.parametrize(("envs", "batch_size"), [(1, 7), (30, 1100)])
def test_an_update_is_that_of_sb3(env_id, envs, batch_size):
    ours, stock = twins(env_id, envs, 45, batch_size=batch_size, n_epochs=2, ent_coef=0.1)
    noise = np.random.default_rng(0).normal(0, 0.2, (45, envs))
    ours.rollout_buffer.log_probs += noise  # so that some ratios are clipped
    stock.rollout_buffer = ours.rollout_buffer
    before = stock.policy.parameters_to_vector()
    for model in (ours, stock):
        model.policy.optimizer = torch.optim.SGD(model.policy.parameters())
        model.lr_schedule = lambda _: 0.05
        np.random.seed(0)
        model.train()
    changes = [model.policy.parameters_to_vector() - before for model in (ours, stock)]
    np.testing.assert_allclose(*changes, atol=0.003 * abs(changes[1]).max())
    for name in set(FIGURES) - {"approx_kl"}:  # of which SB3 logs only the last epoch's
        figures = (model.logger.name_to_value[f"train/{name}"] for model in (ours, stock))
        np.testing.assert_allclose(*figures, rtol=1e-3, atol=1e-4)


def test_a_rollout_holds_what_the_policy_says_of_it():
    model, _ = twins("RetroDuel-v0", 200, 45, batch_size=1000, gamma=0.9)
    buffer = model.rollout_buffer
    batch = buffer.take(np.arange(200 * 45))
    with torch.no_grad():
        values, log_probs, _ = model.policy.evaluate_actions(batch.observations, batch.actions)
        heads = model.policy.get_distribution(batch.observations).distribution
    torch.testing.assert_close(batch.old_values, values.flatten(), atol=1e-3, rtol=0)
    torch.testing.assert_close(batch.old_log_prob, log_probs, atol=1e-3, rtol=0)
    for head, drawn in zip(heads, batch.actions.long().T, strict=True):
        shares = drawn.bincount(minlength=head.probs.shape[1]) / len(drawn)
        torch.testing.assert_close(shares, head.probs.mean(0), atol=0.02, rtol=0)
    # At the time limit, the value of the last observation stands in for the rest of the round.
    assert buffer.episode_starts[40].all()
    assert np.corrcoef(buffer.rewards[39], buffer.values[39])[0, 1] > 0.5
