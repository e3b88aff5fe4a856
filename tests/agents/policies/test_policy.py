import io
import json
import random
import tracemalloc
import zipfile

import numpy as np
import pytest
import torch

from retro_env import play_battles
from retro_env.agents.policies.pilot import load_bot
from retro_env.agents.policies.policy import read_policy
from retro_env.training import export

MEMORY_CAP = 32 << 20


def as_bytes(policy):
    file = io.BytesIO()
    policy.write(file)
    return file.getvalue()


def altered(policy, path, about=None, settings=None, **arrays):
    saved = dict(np.load(io.BytesIO(as_bytes(policy))))
    described = json.loads(saved["about"].tobytes()) | (about or {})
    described["settings"] |= settings or {}
    saved |= {"about": np.frombuffer(json.dumps(described).encode(), np.uint8), **arrays}
    np.savez(path, **{name: array for name, array in saved.items() if array is not None})
    return path


def test_a_file_or_its_folder_gives_the_policy_back(policy, tmp_path):
    (tmp_path / "policy.npz").write_bytes(as_bytes(policy))
    for path in (tmp_path, tmp_path / "policy.npz"):
        read = read_policy(path)
        assert read.about == policy.about
        np.testing.assert_equal(read.arrays(), policy.arrays())


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": np.array(3)}, "its version is 3"),
        ({"about": {"env": "RetroDuel-v1"}}, "trained on 'RetroDuel-v1'"),
        ({"about": {"layers": 10**9}}, "may have 1 to 8"),
        ({"about": {"activation": "gelu"}}, "activation"),
        ({"settings": {"attributes": ["luck"]}}, "Unknown attribute 'luck'"),
        ({"settings": {"attributes": "perceptual"}}, "weight_0 has shape"),
        ({"settings": {"actions": "raw"}}, "weight_1 has shape"),
        ({"settings": {"frame_skip": 0}}, "frame_skip"),
        ({"settings": {"colour": "red"}}, "Unknown setting"),
        ({"bias_1": None}, "no array named bias_1"),
        ({"bias_0": np.full(5, np.nan)}, "NaN"),
        ({"bias_0": np.zeros(0)}, "units"),
        ({"bias_0": np.array([print] * 5)}, "should hold numbers"),
        ({"shortcut": np.zeros((3, 3))}, "shortcut has shape"),
        ({"weight_0": np.zeros((1000, 1000), np.uint8)}, "at most"),
    ],
)
def test_a_fault_is_named(policy, tmp_path, change, message):
    with pytest.raises(ValueError, match=f"bad.npz is not a usable policy: .*{message}"):
        read_policy(altered(policy, tmp_path / "bad.npz", **change))


def mutants(policy, count):
    """Damage to the archive, and damage inside it under a valid checksum."""
    rng, whole = random.Random(0), as_bytes(policy)
    with zipfile.ZipFile(io.BytesIO(whole)) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    tokens = [b"9" * 12, b"-1", b"[]", b"null", b"1e999", b"(", b'"', b"|O", b"\xff", b""]

    def damage(data):
        start = rng.randrange(min(len(data), rng.choice([128, len(data)])))
        patch = rng.choice([*tokens, rng.randbytes(rng.randint(1, 4))])
        return data[:start] + patch + data[start + rng.choice([1, len(patch), len(data)]) :]

    for _ in range(count):
        yield damage(whole[::-1])[::-1] if rng.random() < 0.5 else damage(whole)
        file, name = io.BytesIO(), rng.choice([*members, "about.npy", "about.npy"])
        with zipfile.ZipFile(file, "w") as archive:
            for member, data in (members | {name: damage(members[name])}).items():
                archive.writestr(member, data)
        yield file.getvalue()


class Remembering(torch.nn.Module):
    def __init__(self, cell):
        super().__init__()
        self.cell, self.head = cell, torch.nn.Linear(36, 36)

    def forward(self, x, state):
        state = self.cell(x, state)
        return self.head(state), state


@pytest.mark.filterwarnings("ignore")  # NumPy's, about odd headers
@pytest.mark.parametrize("memory", [False, True], ids=["plain", "recurrent"])
def test_fuzzed_files_are_refused_within_a_memory_cap_or_play(policy, memory, tmp_path):
    if memory:
        network = Remembering(torch.nn.GRUCell(96, 36))
        path = export(network, tmp_path / "gru.npz", frame_stack=2, clip=5, actions="tactical")
        policy = read_policy(path)
    path, usable = tmp_path / "fuzzed.npz", []
    tracemalloc.start()
    try:
        for data in mutants(policy, 200):
            path.write_bytes(data)
            try:
                read_policy(path)
                usable.append(data)
            except ValueError as error:
                assert "is not a usable policy" in str(error)
        assert tracemalloc.get_traced_memory()[1] < MEMORY_CAP
    finally:
        tracemalloc.stop()
    assert 0 < len(usable) < 200
    for data in usable:
        path.write_bytes(data)
        assert play_battles(load_bot(path), "still", [0], rounds=1, max_ticks=50).ticks[0] == 50
