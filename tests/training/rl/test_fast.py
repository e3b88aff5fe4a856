import gymnasium as gym
import numpy as np
import pytest
import torch
from gymnasium import spaces
from stable_baselines3 import PPO
from stable_baselines3.common.buffers import RolloutBuffer
from stable_baselines3.common.policies import ActorCriticPolicy

from retro_env.arena.settings import Settings
from retro_env.sb3 import make_vec_env
from retro_env.training.rl.duel_policy import DuelPolicy
from retro_env.training.rl.fast.buffer import FastBuffer
from retro_env.training.rl.fast.policy import FastPolicy
from retro_env.training.rl.speed import ppo_speeds

OBSERVATIONS = spaces.Box(-1, 1, (10,))
ACTIONS = [spaces.MultiDiscrete([3, 5, 21]), spaces.Discrete(15), spaces.Box(-1, 1, (4,))]


def twins(actions, layers=(32, 20)):
    torch.manual_seed(0)
    stock, fast = (
        kind(OBSERVATIONS, actions, lambda _: 0.1, list(layers))
        for kind in (ActorCriticPolicy, FastPolicy)
    )
    for parameter in stock.parameters():
        parameter.data += 0.4 * torch.randn_like(parameter)
    fast.load_state_dict(stock.state_dict())
    return stock, fast


@pytest.mark.parametrize("actions", ACTIONS, ids=str)
@pytest.mark.parametrize(("batch", "layers"), [(1, []), (37, [32, 20]), (64, [7])])
def test_outputs_and_gradients_are_those_of_the_stock_policy(actions, batch, layers):
    stock, fast = twins(actions, layers)
    observations, mix = torch.randn(batch, 10), torch.randn(3, batch)
    with torch.no_grad():
        drawn, values, log_probs = fast(observations)
    outputs = []
    for policy in (stock, fast):
        outputs.append(
            torch.stack([x.flatten() for x in policy.evaluate_actions(observations, drawn)])
        )
        (outputs[-1] * mix).sum().backward()
    close = {"atol": 5e-4, "rtol": 1e-3}
    torch.testing.assert_close(*outputs, **close)
    torch.testing.assert_close(torch.stack([values[:, 0], log_probs]), outputs[0][:2], **close)
    for theirs, ours in zip(stock.parameters(), fast.parameters(), strict=True):
        torch.testing.assert_close(ours.grad, theirs.grad, **close)


def test_actions_are_drawn_with_their_probabilities():
    stock, fast = twins(ACTIONS[0])
    observations = torch.randn(1, 10).repeat(40_000, 1)
    with torch.no_grad():
        heads = stock.get_distribution(observations[:1]).distribution
        for head, drawn in zip(heads, fast(observations)[0].T, strict=True):
            shares = drawn.bincount(minlength=head.probs.shape[1]) / len(drawn)
            torch.testing.assert_close(shares, head.probs[0], atol=0.01, rtol=0)


def test_an_action_out_of_range_is_refused():
    with pytest.raises(ValueError, match="outside the action space"):
        twins(ACTIONS[1])[1].evaluate_actions(torch.zeros(1, 10), torch.tensor([15]))


def test_the_buffer_yields_the_samples_that_the_stock_one_does():
    tables = []
    for kind in (RolloutBuffer, FastBuffer):
        torch.manual_seed(0)
        buffer = kind(5, OBSERVATIONS, ACTIONS[2], "cpu", n_envs=3)
        for _ in range(5):
            arrays = (torch.randn(3, *shape).numpy() for shape in [(10,), (4,), ()])
            buffer.add(*arrays, np.zeros(3), torch.randn(3), torch.randn(3))
        buffer.compute_returns_and_advantage(torch.randn(3), np.zeros(3))
        rows = torch.cat([torch.column_stack(batch) for batch in buffer.get(4)])
        tables.append(sorted(rows.tolist()))
    assert tables[0] == tables[1]


def test_plain_ppo_opens_the_model_and_trains_on(tmp_path):
    env = make_vec_env(n_envs=4)
    model = PPO(FastPolicy, env, n_steps=16, n_epochs=1, rollout_buffer_class=FastBuffer).learn(1)
    model.save(tmp_path / "model")
    loaded, observations = PPO.load(tmp_path / "model", env), env.reset()
    assert (
        loaded.predict(observations, deterministic=True)[0]
        == model.predict(observations, deterministic=True)[0]
    ).all()
    assert loaded.learn(1).num_timesteps == 64


def test_a_shot_counts_only_when_the_gun_can_fire_it():
    names = Settings(attributes="adaptive").attribute_names
    both = Settings(attributes="adaptive").spaces()
    policy = DuelPolicy(*both, lambda _: 0.1, settings={"attributes": "adaptive"}, hints=True)
    observations = torch.rand(1, len(names)).repeat(2, 1)
    observations[:, names.index("gun_heat")] = torch.tensor([0.1, 0.2]) / 3
    with torch.no_grad():
        actions, _, log_probs = policy(observations)
        heads = policy.get_distribution(observations).distribution
    each = torch.stack([head.log_prob(taken) for head, taken in zip(heads, actions.T, strict=True)])
    expected = torch.stack([each[:, 0].sum(), each[:2, 1].sum()])
    torch.testing.assert_close(log_probs, expected, atol=1e-3, rtol=0)


def test_with_hints_the_entropy_bonus_pulls_towards_them():
    names = Settings(attributes="adaptive").attribute_names
    both = Settings(attributes="adaptive").spaces()
    policy = DuelPolicy(*both, lambda _: 0.1, settings={"attributes": "adaptive"}, hints=True)
    observations = torch.rand(5, len(names))
    observations[:, names.index("gun_heat")] = 0
    policy.action_net.weight.data.zero_()
    with torch.no_grad():
        hints, actions = policy.get_distribution(observations).distribution, policy(observations)[0]
    policy.action_net.weight.data.normal_(std=0.3)
    heads = policy.get_distribution(observations).distribution
    divergence = sum(
        (h.probs * (h.logits - hint.logits)).sum() for h, hint in zip(heads, hints, strict=True)
    )
    entropy, weight = (
        policy.evaluate_actions(observations, actions)[2].sum(),
        policy.action_net.weight,
    )
    torch.testing.assert_close(
        *(torch.autograd.grad(x, weight) for x in (entropy, -divergence)), atol=2e-3, rtol=1e-2
    )


def test_both_learners_are_timed():
    speeds = ppo_speeds(seconds=0.01)
    assert set(speeds) == {"stock", "fast"} and min(speeds.values()) > 0


@pytest.mark.parametrize(
    ("env_id", "wrapper", "options"),
    [
        ("CartPole-v1", None, {"policy_kwargs": {"activation_fn": torch.nn.ReLU}}),
        ("CartPole-v1", None, {"policy_kwargs": {"optimizer_class": torch.optim.RMSprop}}),
        ("CartPole-v1", lambda env: gym.wrappers.FrameStackObservation(env, 3), {}),
        ("Pendulum-v1", None, {"use_sde": True}),
        ("FrozenLake-v1", None, {}),
    ],
)
def test_the_fast_classes_take_whatever_the_stock_ones_take(env_id, wrapper, options):
    env = (wrapper or gym.Wrapper)(gym.make(env_id))
    model = PPO(FastPolicy, env, n_steps=64, n_epochs=1, rollout_buffer_class=FastBuffer, **options)
    stock = PPO("MlpPolicy", env, **options).policy
    stock.load_state_dict(model.learn(64).policy.state_dict())
    batch = next(model.rollout_buffer.get())
    got, expected = (
        policy.evaluate_actions(batch.observations, batch.actions.squeeze(1))
        for policy in (model.policy, stock)
    )
    torch.testing.assert_close(got, expected, atol=1e-4, rtol=1e-4)
