"""Plain torch networks, compiled, against the same networks run by torch over a whole battle."""

import numpy as np
import pytest
import torch
from torch import nn

from retro_env.sb3 import make_vec_env
from retro_env.training import export

FIELD = {"rounds": 3, "max_ticks": 150}
MEAN, STD = np.linspace(-0.3, 0.3, 48), np.linspace(0.1, 0.6, 48)


class Normalising(nn.Module):
    def __init__(self):
        super().__init__()
        self.last, self.first = nn.Linear(20, 36), nn.Linear(48, 20, bias=False)

    def forward(self, x):
        x = (x - torch.tensor(MEAN).float()) / torch.tensor(STD).float()
        return self.last(torch.relu(self.first(x.clamp(-2, 2))))


class Recurrent(nn.Module):
    def __init__(self, cell):
        super().__init__()
        self.encoder, self.cell, self.head = nn.Linear(48, 10), cell, nn.Linear(19, 36)

    def forward(self, x, state):
        x = self.encoder(x).tanh()
        if isinstance(self.cell, nn.GRU):
            x, state = self.cell(x[None], state)
            return self.head(x[0]), state
        state = self.cell(x, state)
        return self.head(state[0] if isinstance(state, tuple) else state), state


class ByHand:
    def __init__(self, network, mean=0.0, std=1.0, clip=np.inf, frame_stack=1):
        self.network, self.frame_stack = network, frame_stack
        self.normalise = lambda x: np.clip((x - mean) / std, -clip, clip)

    @torch.no_grad()
    def predict(self, observations, state, starts, deterministic):
        if starts[0]:
            state = None, [0 * observations] * self.frame_stack
        memory, frames = state[0], [*state[1][1:], self.normalise(observations)]
        inputs = torch.tensor(np.hstack(frames)).float()
        if isinstance(self.network, Recurrent):
            logits, memory = self.network(inputs, memory)
        else:
            logits = self.network(inputs)
        actions = [head.argmax(1) for head in logits.split([3, 5, 21, 7], 1)]
        return torch.stack(actions, 1).numpy(), (memory, frames)


def mlp(inputs=48):
    return nn.Sequential(
        nn.Linear(inputs, 9), nn.Tanh(), nn.Linear(9, 7), nn.ReLU(), nn.Linear(7, 36)
    )


NETWORKS = {
    "mlp": (mlp, {}),
    "statistics": (mlp, {"mean": MEAN, "std": STD, "clip": 2}),
    "stack": (lambda: mlp(96), {"mean": MEAN, "std": STD, "frame_stack": 2}),
    "own normalisation": (Normalising, {}),
    "gru": (lambda: Recurrent(nn.GRU(10, 19, 2)), {}),
    "gru cell": (lambda: Recurrent(nn.GRUCell(10, 19)), {"mean": MEAN, "std": STD}),
    "lstm cell": (lambda: Recurrent(nn.LSTMCell(10, 19)), {}),
}


@pytest.mark.parametrize("name", NETWORKS)
def test_it_plays_as_in_torch(name, scrambled, battle, battle_in_env, tmp_path):
    torch.manual_seed(1)
    make, keywords = NETWORKS[name]
    network, env = scrambled(make()), make_vec_env(frame_skip=2, episode="battle", **FIELD)
    path = export(network, tmp_path / "policy.npz", env=env, **keywords)
    assert battle(path) == battle_in_env(ByHand(network, **keywords), env)


class Residual(nn.Module):
    def __init__(self):
        super().__init__()
        self.first, self.last = nn.Linear(48, 48), nn.Linear(48, 36)

    def forward(self, x):
        return self.last(x + self.first(x))


@pytest.mark.parametrize(
    ("network", "keywords", "reason"),
    [
        (mlp(), {}, "does not know its env"),
        (mlp(47), {"frame_skip": 1}, "fails on a batch of 48"),
        (mlp(), {"actions": "raw"}, r"should have \(4"),
        (Residual(), {"frame_skip": 1}, "one chain"),
        (nn.Sequential(nn.LayerNorm(48), mlp()), {"frame_skip": 1}, "more than scale"),
        (mlp(), {"frame_skip": 1, "std": np.zeros(48)}, "std above 0"),
    ],
)
def test_what_cannot_be_exported_says_why(network, keywords, reason, tmp_path):
    with pytest.raises(ValueError, match=reason):
        export(network, tmp_path / "policy.npz", **keywords)
    assert not any(tmp_path.iterdir())
