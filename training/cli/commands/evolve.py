"""`retro evolve`."""

from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from retro_env.agents.validation import first_fault
from retro_env.training.cli import options
from retro_env.training.cli.output import exit_interrupted, note, percent, progress_bar
from retro_env.training.files import (
    PARTIAL_PREFIX,
    RUNS,
    check_folder,
    check_run_folder,
    new_folder,
    require_new,
)

if TYPE_CHECKING:
    from retro_env.training.evolution.run import Checkpoint, EvolutionConfig

SIZES = {"knn": {"points": 256}, "tree": {"height": 8}}


def evolve(
    folder: options.Recordings = None,
    genome: Annotated[str | None, Option(help="knn or tree.", show_default="knn")] = None,
    attributes: Annotated[
        str | None,
        Option(
            help="What the gun observes: perceptual, stateful, or names with commas.",
            show_default="perceptual",
        ),
    ] = None,
    points: Annotated[
        int | None, Option(help="The points in a knn genome.", show_default="256")
    ] = None,
    height: Annotated[
        int | None, Option(help="The levels of a tree genome.", show_default="8")
    ] = None,
    population: Annotated[
        int | None, Option(help="The genomes in a generation.", show_default="16")
    ] = None,
    generations: Annotated[int | None, Option(help="The run's length.", show_default="150")] = None,
    seed: Annotated[
        int | None, Option(help="The same seed gives the same gun.", show_default="0")
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="The run folder.", show_default="runs/evolve-N")
    ] = None,
    resume: Annotated[
        bool, Option("--resume", help="Continue the run, to a new total length if one is given.")
    ] = False,
) -> None:
    """Evolve a gun on recorded battles.

    Examples:
      retro evolve recordings --genome tree --out runs/tree
      retro evolve --resume --out runs/tree --generations 300
    """
    from retro_env.agents.guns.evolved.genome import KINDS, attribute_set
    from retro_env.control.names import choose
    from retro_env.control.resolver import GENOME_FILE
    from retro_env.training.evolution import run
    from retro_env.training.wavesim.recorder import battles_in

    if resume and out is None:
        raise ValueError("Name the run to resume with --out.")
    layout = _given(
        kind=None if genome is None else choose("genome", genome, KINDS),
        attributes=None if attributes is None else attribute_set(attributes),
        points=points,
        height=height,
    )
    source = None if folder is None else str(folder.expanduser().resolve())
    choices = _given(folder=source, population=population, generations=generations, seed=seed)
    check = check_folder if resume or out is None else check_run_folder
    check(out or RUNS)
    out = out and out.expanduser()
    state = _starting_point(out, resume, layout, choices)
    recordings = state.config.folder
    battles = battles_in(Path(recordings) if recordings else None)
    shots = run.split_shots(battles, state.config.layout)
    run.check_shots(state, *shots)
    if resume:
        note(f"Resuming {out} after generation {len(state.history)}.")
    out = out or new_folder("evolve")
    try:
        with progress_bar() as bar, closing(run.evolve(state, *shots, out)) as states:
            task = bar.add_task("", total=state.config.generations, completed=len(state.history))
            for state in states:
                rates = "training {}, validation {}".format(*map(percent, state.history[-1]))
                done = len(state.history)
                bar.update(task, completed=done, description=f"generation {done}: {rates}")
    except KeyboardInterrupt:
        exit_interrupted("evolve", out)
    best = max(held_out for _, held_out in state.history)
    note(f"Saved {out / GENOME_FILE}, which hits {percent(best)} of shots at the validation bots.")


def _given(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def _config(layout: dict[str, Any], choices: dict[str, Any]) -> "EvolutionConfig":
    from pydantic import ValidationError

    from retro_env.training.evolution.run import EvolutionConfig

    try:
        return EvolutionConfig.model_validate({**choices, "layout": layout})
    except ValidationError as error:
        raise ValueError(first_fault(error).replace("'layout.", "'")) from None


def _starting_point(
    out: Path | None, resume: bool, layout: dict[str, Any], choices: dict[str, Any]
) -> "Checkpoint":
    from retro_env.agents.guns.evolved.genome import SETS
    from retro_env.training.evolution.run import CHECKPOINT, Checkpoint, read_checkpoint

    if out and resume:
        if not (out / CHECKPOINT).is_file():
            raise FileNotFoundError(f"There is no run to resume in {out}: it has no {CHECKPOINT}.")
        for partial in out.glob(f"{PARTIAL_PREFIX}*.*"):  # left by a run that was killed
            partial.unlink()
        state = read_checkpoint(out)
        before = state.config.model_dump()
        for name, value in (layout | choices).items():
            old = (before | before["layout"])[name]
            if value != old and name not in ("generations", "folder"):
                raise ValueError(f"The run in {out} has {name} {old}, which cannot change.")
        return state.model_copy(update={"config": _config(before["layout"], before | choices)})
    if out:
        require_new(out, "add --resume, or choose another --out.")
    kind = layout.get("kind", "knn")
    defaults = {"kind": kind, "attributes": SETS["perceptual"], **SIZES[kind]}
    return Checkpoint(config=_config(defaults | layout, choices))
