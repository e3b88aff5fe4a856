"""`retro protocol`."""

import shlex
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Context, Option

from retro_env.training.cli import options
from retro_env.training.cli.output import counting, note, print_json, print_table

RESULT, CURVES = "protocol.json", "protocol.png"
RUNNING = ("battles", "save_every", "workers", "scheduler", "resume")  # the protocol's own


def _training_choices(context: Context, flags: str) -> dict[str, Any]:
    """What `retro train` would make of the flags."""
    root: Any = context.find_root()
    parsed = root.command.commands["train"].make_context("train", shlex.split(flags), parent=root)
    given = [
        name for name in parsed.params if parsed.get_parameter_source(name).name == "COMMANDLINE"
    ]
    if own := [name for name in given if name in RUNNING]:
        raise ValueError(f"--train takes what decides the learning, and not {own[0]}.")
    return {name: parsed.params[name] for name in given}


def protocol(
    context: Context,
    experiments: Annotated[
        list[Path],
        Argument(
            metavar="DIR",
            help=f"Each a folder with one of checkpoints for each seed, or an earlier {RESULT}.",
        ),
    ],
    ticks: Annotated[
        int | None,
        Option(help="First train in DIR, for this many ticks a seed.", show_default="no training"),
    ] = None,
    seeds: Annotated[int | None, Option(help="How many to train.", show_default="5")] = None,
    evaluations: Annotated[
        int | None, Option(help="Checkpoints to keep of each seed.", show_default="5")
    ] = None,
    train: Annotated[
        str | None,
        Option(
            metavar="FLAGS",
            help="Flags of `retro train`, in quotes.",
            show_default="--opponent rumble",
        ),
    ] = None,
    resume: Annotated[bool, Option("--resume", help="Go on with interrupted training.")] = False,
    battles: Annotated[
        int | None, Option(help="Of the benchmark's, for a quick look.", show_default="all 256")
    ] = None,
    plot: Annotated[
        Path | None, Option(metavar="FILE", help="A new .png with the curves of every DIR.")
    ] = None,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    as_json: options.Json = False,
) -> None:
    """Measure how a method learns, over several seeds, as a paper should report it.

    It evaluates each seed's checkpoints on retro-v1, prints the interquartile mean (IQM) with a
    bootstrap interval, and saves DIR/protocol.json and DIR/protocol.png.

    Examples:
      retro protocol runs/ppo --ticks 50000000 --train "--algo ppo --frame-skip 4"
      retro protocol my-checkpoints runs/ppo/protocol.json --plot curves.png
    """
    from retro_env.arena.settings import whole_number
    from retro_env.training.cli.training_display import training_display
    from retro_env.training.evaluation.executor import Executor
    from retro_env.training.evaluation.suite import MEMBERS
    from retro_env.training.files import check_file, check_folder, write_json
    from retro_env.training.protocol import checkpoints, results
    from retro_env.training.protocol.plot import plot_curves

    executor, paths = Executor(workers, scheduler), [path.expanduser() for path in experiments]
    plot = plot and check_file(plot, suffix=".png")
    if battles is not None:
        whole_number("battles", battles, 1, MEMBERS)
    counts: dict[str, Any] = {"seeds": seeds, "evaluations": evaluations}
    counts = {name: count for name, count in counts.items() if count is not None}
    if ticks is None and (counts or train is not None or resume):
        raise ValueError("--seeds, --evaluations, --train and --resume need --ticks to train for.")
    if ticks is not None:
        if len(paths) > 1:
            raise ValueError("--ticks trains one experiment: give one DIR.")
        choices = _training_choices(context, train or "")
        running: dict[str, Any] = {"resume": resume, "workers": workers, "scheduler": scheduler}
        running |= {name: choices.pop(name) for name in ("threads", "device") if name in choices}
        with training_display() as display:
            checkpoints.train_seeds(
                paths[0], ticks, choices=choices, **counts, **running, listener=display
            )

    done = {path: results.read_result(path) for path in paths if path.is_file()}
    found = {path: checkpoints.find_checkpoints(path) for path in paths if path not in done}
    for path in found:
        check_folder(path)
    for path, saved in found.items():
        with counting("battles") as report:
            done[path] = results.evaluate_seeds(
                saved, str(path), battles, executor=executor, report=report
            )
        write_json(path / RESULT, done[path].model_dump())
        plot_curves([done[path]], path / CURVES)
        note(f"Saved {path / RESULT} and {path / CURVES}.")
    rows = [done[path] for path in paths]
    if plot:
        plot_curves(rows, plot)
    if as_json:
        print_json([row.model_dump() for row in rows])
        return
    for row in rows:
        print_table(
            ["training ticks", f"IQM of {row.metric}", "95% interval", *row.seeds],
            [
                [
                    *(
                        f"{point.ticks:,}",
                        f"{point.iqm:.1f}",
                        "{:.1f}-{:.1f}".format(*point.iqm_ci),
                    ),
                    *map("{:.1f}".format, point.values),
                ]
                for point in row.points
            ],
            f"{row.name} ({row.leaderboard}, frame skip {row.frame_skip}): in percent, "
            f"over {row.battles} battles of retro-v1",
            text_columns=0,
        )
