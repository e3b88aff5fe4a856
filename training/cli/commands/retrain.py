"""`retro retrain`."""

import json
from pathlib import Path
from typing import Annotated

from typer import Option

from retro_env.training.cli import options
from retro_env.training.cli.output import counting, note, percent, print_table
from retro_env.training.files import atomic, check_file


def retrain(
    folder: options.Recordings = None,
    out: Annotated[Path, Option(metavar="FILE", help="The gun file to write.")] = Path(
        "learned.json"
    ),
    epochs: Annotated[int, Option(min=1, help="Passes over the recordings.")] = 12,
    sparring: Annotated[
        int, Option(min=0, max=1000, help="Battles against simplebot to record and add.")
    ] = 10,
    seed: Annotated[
        int, Option(min=0, max=2**63 - 1, help="Fixes the first weights and the batches.")
    ] = 0,
    force: options.Force = False,
) -> None:
    """Train new weights for the learned gun.

    The file works wherever a gun's name does.

    Examples:
      retro retrain recordings --out mine.json
    """
    from retro_env.agents.guns.learned import LEARNED
    from retro_env.agents.guns.learned.weights import gun_of, weights_content
    from retro_env.training.wavesim.folders import hold_out
    from retro_env.training.wavesim.recorder import battles_in
    from retro_env.training.wavesim.results import hit_rates, score_guns

    out = check_file(out, force, ".json")
    battles = battles_in(folder)
    from retro_env.training.learned_gun.train import sparring_battles, train

    training, validation = hold_out(battles + sparring_battles(sparring))
    for battle in validation:
        battle.load()  # a damaged file should not wait for the end
    with counting("training") as report:
        weights = train([battle.load() for battle in training], epochs, seed, report)
    with atomic(out) as partial:
        partial.write_text(json.dumps(weights_content(weights)) + "\n", encoding="utf-8")
    note(f"Saved {out}.")

    rows = []
    for kind in sorted({battle.kind for battle in validation}):
        alike = [battle for battle in validation if battle.kind == kind]
        rates = hit_rates(score_guns({"new": gun_of(weights), "shipped": LEARNED}, alike))
        rows += [[kind or "bots", len(rates), *map(percent, rates.mean(0))]] if len(rates) else []
    print_table(["validation", "bots", "new", "shipped"], rows, "Hit rates on the held-out bots")
