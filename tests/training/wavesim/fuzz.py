"""Damages good gun files, recordings and checkpoints, and uses whatever is still accepted.

Usage: fuzz.py FOLDER CASES. It prints how many were refused; any other outcome is a traceback.
"""

import io
import json
import random
import resource
import sys
import zipfile
from pathlib import Path

from retro_env.agents.guns import evolved, learned
from retro_env.agents.guns.loading import load_gun
from retro_env.training.evolution import run
from retro_env.training.wavesim.folders import Battle
from retro_env.training.wavesim.recorder import record_battle
from retro_env.training.wavesim.recording import read_recording, write_recording
from retro_env.training.wavesim.replay import aim

ODD = [None, -1, 0, 10**30, 1e308, float("nan"), "", "x" * 99, [], [[]], {}, True, "\ud800", 2.5]
draw = random.Random(0)


def damage_bytes(data):
    data, place = bytearray(data), draw.randrange(min(len(data), draw.choice([130, 10**9])))
    data[place : place + draw.choice([1, 1, 1, 4, len(data)])] = draw.randbytes(1)
    return bytes(data)


def damage_member(data):
    """Inside the archive, so that its checksums still hold."""
    source, out = zipfile.ZipFile(io.BytesIO(data)), io.BytesIO()
    victim = draw.choice(source.namelist())
    with zipfile.ZipFile(out, "w") as archive:
        for name in source.namelist():
            archive.writestr(name, (damage_bytes if name == victim else bytes)(source.read(name)))
    return out.getvalue()


def damage_value(data):
    content = node = json.loads(data)
    while True:
        key = draw.choice(list(node) if isinstance(node, dict) else range(len(node)))
        if not isinstance(node[key], dict | list) or draw.random() < 0.3:
            node[key] = draw.choice(ODD)
            return json.dumps(content).encode()
        node = node[key]


def main(folder, cases):
    recording = record_battle("orbiter+linear", "spinner+linear", rounds=1)
    write_recording(folder / "good.npz", recording)
    layout = run.Layout(kind="tree", attributes=["distance"], height=3)
    shots = run.gather_shots([Battle("one", "", recording)], layout)
    start = run.Checkpoint(config=run.EvolutionConfig(layout=layout, population=4))
    run.save(next(run.generations(start, shots, shots)), folder)

    def replay(path):
        aim(learned.LEARNED, read_recording(path))

    def shoot(path):
        aim(load_gun(path), recording)

    def resume(path):
        state = run.read_checkpoint(path.parent)
        next(run.generations(state.model_copy(update={"data": digest}), shots, shots), None)

    digest = run.read_checkpoint(folder).data
    targets = [
        (replay, folder / "good.npz", damage_member),
        (shoot, evolved.FOLDER / "perceptual.json", damage_value),
        (shoot, folder / run.GENOME_FILE, damage_value),
        (shoot, Path(learned.__file__).with_name("weights.json"), damage_value),
        (resume, folder / run.CHECKPOINT, damage_value),
    ]
    for use, good, _ in targets:
        use(good)
    in_use = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (in_use + (512 << 20),) * 2)
    (folder / "bad").mkdir()
    refused = 0
    for case in range(cases):
        use, good, damage = targets[case % len(targets)]
        bad = folder / "bad" / good.name
        nested = [lambda data: b"[" * 10**5] * (case < len(targets))
        bad.write_bytes(draw.choice(nested or [damage, damage, damage_bytes])(good.read_bytes()))
        try:
            use(bad)
        except ValueError as error:
            assert str(error).startswith(f"{bad} is not a usable"), error
            refused += 1
    print(refused)


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]))
