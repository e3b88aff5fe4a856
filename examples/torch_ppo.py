"""PPO in one file of plain torch. The result is exported, ranked and used as an opponent."""

from pathlib import Path

import gymnasium as gym
import torch
import typer
from torch import Tensor, nn
from torch.distributions import Categorical

from retro_env.training import export, rank

ENVS, ROLLOUT, BATCH, EPOCHS = 256, 32, 1024, 2
GAMMA, LAMBDA, CLIP, ENTROPY = 0.99, 0.95, 0.2, 0.003


def mlp(inputs: int, outputs: int) -> nn.Sequential:
    layers = [nn.Linear(inputs, 64), nn.Tanh(), nn.Linear(64, 64), nn.Tanh()]
    return nn.Sequential(*layers, nn.Linear(64, outputs))


def main(steps: int = 1_000_000, out: Path = Path("runs/torch-ppo.npz")) -> None:
    torch.manual_seed(0)
    envs = gym.make_vec("RetroDuel-v0", ENVS, frame_skip=4, autoreset_mode="SameStep")
    inputs, choices = len(envs.attribute_names), envs.single_action_space.nvec.tolist()
    actor, critic = mlp(inputs, sum(choices)), mlp(inputs, 1)
    optimizer = torch.optim.Adam([*actor.parameters(), *critic.parameters()], 2e-3)

    def heads(observations: Tensor) -> list[Categorical]:
        return [Categorical(logits=logits) for logits in actor(observations).split(choices, 1)]

    def log_prob(heads: list[Categorical], actions: Tensor) -> Tensor:
        return sum(head.log_prob(action) for head, action in zip(heads, actions.T, strict=True))

    observation = torch.tensor(envs.reset(seed=0)[0])
    for _ in range(steps // (ENVS * ROLLOUT)):
        # Play a rollout, and work out its advantages from the last step backwards.
        with torch.no_grad():
            rollout = []
            for _ in range(ROLLOUT):
                distributions = heads(observation)
                action = torch.stack([head.sample() for head in distributions], 1)
                after, reward, terminated, truncated, _ = envs.step(action.numpy())
                outcome = torch.tensor(reward).float(), torch.tensor(~(terminated | truncated))
                rollout.append((observation, action, log_prob(distributions, action), *outcome))
                observation = torch.tensor(after)
            samples, advantage, next_value = [], 0.0, critic(observation)[:, 0]
            for seen, action, old_log_prob, reward, going_on in reversed(rollout):
                value = critic(seen)[:, 0]
                advantage = reward - value + GAMMA * going_on * (next_value + LAMBDA * advantage)
                samples.append((seen, action, old_log_prob, advantage, advantage + value))
                next_value = value
        columns = [torch.cat(column) for column in zip(*samples, strict=True)]

        # Learn from it.
        for _ in range(EPOCHS):
            for rows in torch.randperm(ENVS * ROLLOUT).split(BATCH):
                seen, action, old_log_prob, advantage, target = (each[rows] for each in columns)
                distributions = heads(seen)
                ratio = (log_prob(distributions, action) - old_log_prob).exp()
                advantage = (advantage - advantage.mean()) / (advantage.std() + 1e-8)
                gain = torch.min(ratio * advantage, ratio.clamp(1 - CLIP, 1 + CLIP) * advantage)
                entropy = sum(head.entropy() for head in distributions)
                error = (critic(seen)[:, 0] - target).square()
                optimizer.zero_grad()
                (0.5 * error - gain - ENTROPY * entropy).mean().backward()
                optimizer.step()

    policy = export(actor, out, env=envs, sample=True)
    (standing,) = rank([policy])
    print(f"APS {standing.aps:.1f}")

    env = gym.make("RetroDuel-v0", opponent=policy)
    env.reset(seed=0)
    env.action_space.seed(0)
    over = False
    while not over:
        _, _, terminated, truncated, info = env.step(env.action_space.sample())
        over = terminated or truncated
    print(f"random actions {info['score']:.0f}, our policy {info['enemy_score']:.0f}")


if __name__ == "__main__":
    typer.run(main)
