"""`retro wavesim`."""

from typing import TYPE_CHECKING, Annotated

from typer import Option

from retro_env.training.cli import options
from retro_env.training.cli.output import counting, note, print_json, print_table

if TYPE_CHECKING:
    from retro_env.control.bot import Gun
    from retro_env.training.wavesim.results import Score

GUNS = "linear head-on circular tree perceptual perceptual-stateful knn hybrid learned recorded"


def wavesim(
    folder: options.Recordings = None,
    gun: Annotated[
        list[str] | None,
        Option(
            help="A gun's name or file, or 'recorded' for the shooter's aim. Repeat it for more.",
            show_default="the shipped guns",
        ),
    ] = None,
    one_round: Annotated[
        bool, Option("--one-round", help="Treat each round as a new battle.")
    ] = False,
    as_json: options.Json = False,
) -> None:
    """Score guns on recorded battles.

    Examples:
      retro wavesim
      retro wavesim recordings --gun linear --gun runs/evolve-1/genome.json
    """
    from retro_env.training.wavesim.recorder import battles_in
    from retro_env.training.wavesim.results import score_guns

    guns = dict(map(_named_gun, gun or GUNS.split()))
    battles, scores = battles_in(folder), []
    with counting("recordings") as report:
        for row in score_guns(guns, battles, one_round):
            scores.append(row)
            report(len(scores), len(battles))
    if as_json:
        print_json([score for column in zip(*scores, strict=True) for score in column])
        return
    for kind in sorted({battle.kind for battle in battles}):
        alike = [row for row, battle in zip(scores, battles, strict=True) if battle.kind == kind]
        _print_rates(kind or "bots", alike)


def _named_gun(name: str) -> tuple[str, "Gun | None"]:
    from retro_env.control.names import spelling
    from retro_env.control.registry import entries
    from retro_env.control.resolver import find_gun
    from retro_env.training.wavesim.results import RECORDED

    if spelling(name) == RECORDED:
        return RECORDED, None
    try:
        gun = find_gun(name)
    except ValueError as error:
        hint = f" Or give {RECORDED}." if str(error).startswith("Unknown") else ""
        raise ValueError(f"{error}{hint}") from None
    if gun.aim is None:
        raise ValueError(f"The gun {name!r} does not aim, so there is nothing to score.")
    return spelling(name) if spelling(name) in entries("gun") else name, gun


def _print_rates(kind: str, scores: list[list["Score"]]) -> None:
    from retro_env.training.wavesim.results import hit_rates, mean_gain, mean_rate

    rates, names = hit_rates(scores), [score.gun for score in scores[0]]
    if not len(rates):
        note(f"{kind}: tank 0 fires no shot that counts, so there is nothing to score.")
        return
    title = f"{kind}: {len(rates)} with {sum(row[0].shots for row in scores):,} shots"

    def shown(mean: float, interval: tuple[float, float] | None, sign: str = "") -> str:
        ends = " to ".join(f"{100 * end:{sign}.2f}" for end in interval or ())
        return f"{100 * mean:{sign}.2f}" + (f" ({ends})" if ends else "")

    rows = [
        [
            name,
            shown(*mean_rate(column)),
            shown(*mean_gain(column, rates[:, 0]), "+") if i else "",
        ]
        for i, (name, column) in enumerate(zip(names, rates.T, strict=False))
    ]
    columns = ["gun", "hit rate, %", f"paired gain on {names[0]}"]
    print_table(columns, rows, f"{title}; means and 95% intervals over bots")
