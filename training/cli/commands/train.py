"""`retro train`."""

import re
import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Exit, Option

from retro_env.training.cli import options
from retro_env.training.cli.output import counting, note, percent, print_summaries, progress_bar
from retro_env.training.files import new_folder, require_new

if TYPE_CHECKING:
    from retro_env.training.evaluation.executor import Executor
    from retro_env.training.rl.config import RunConfig
    from retro_env.training.rl.run import Progress, Run

INTERRUPTED = 130  # the shell's status for Ctrl-C


def _setting(text: str) -> Any:
    return Option(help=text, rich_help_panel="Environment (docs/environment.md)")


def _tuning(text: str) -> Any:
    return Option(help=text, rich_help_panel="Hyperparameters (defaults in docs/training.md)")


def train(
    out: Annotated[Path | None, Option(help="The run folder.", show_default="runs/run-N")] = None,
    steps: Annotated[int | None, Option(help="The run's length in env steps.")] = None,
    minutes: Annotated[float | None, Option(help="Or in minutes.", show_default="1")] = None,
    seed: Annotated[
        list[int] | None,
        Option(help="Repeat it for one run each, in OUT/seed-S.", show_default="0"),
    ] = None,
    resume: Annotated[
        bool, Option("--resume", help="Continue the run, to a new total length if one is given.")
    ] = False,
    algo: Annotated[str | None, Option(help="ppo, sac or dqn.", show_default="ppo")] = None,
    league: Annotated[
        bool | None, Option("--league", help="Meet baselines and past selves.")
    ] = None,
    hints: Annotated[bool | None, Option("--hints", help="Start out following the hints.")] = None,
    share_reward: Annotated[
        bool | None,
        Option(help="Weigh points by their effect on score share.", show_default="with --hints"),
    ] = None,
    sample: Annotated[
        bool | None,
        Option("--sample/--greedy", help="Once trained, draw actions or take the likeliest."),
    ] = None,
    start: Annotated[str | None, Option(help="Begin with this run folder's weights.")] = None,
    battles: Annotated[
        int, Option(min=0, help="In the last evaluation; 0 skips it and the replay.")
    ] = 20,
    save_every: Annotated[float, Option(min=0, help="Seconds between checkpoints.")] = 15.0,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
    env: Annotated[str | None, _setting("RetroDuel-v0, RetroAim-v0 or RetroDodge-v0.")] = None,
    opponent: Annotated[list[str] | None, _setting("Repeat it to draw from several.")] = None,
    attributes: Annotated[str | None, _setting("A set's name, or names with commas.")] = None,
    actions: Annotated[str | None, _setting("tactical or raw.")] = None,
    radar: Annotated[str | None, _setting("lock or manual.")] = None,
    reward: Annotated[str | None, _setting("score, sparse, hits or hits-taken.")] = None,
    episode: Annotated[str | None, _setting("round or battle.")] = None,
    rounds: Annotated[int | None, _setting("In a battle.")] = None,
    frame_skip: Annotated[int | None, _setting("Ticks in a step.")] = None,
    max_ticks: Annotated[int | None, _setting("A round's time limit.")] = None,
    width: Annotated[float | None, _setting("Of the field.")] = None,
    height: Annotated[float | None, _setting("Of the field.")] = None,
    movement: Annotated[str | None, _setting("What drives in RetroAim-v0.")] = None,
    power: Annotated[float | None, _setting("Of RetroAim-v0's bullets.")] = None,
    layers: Annotated[str | None, _tuning("Hidden sizes, such as 64,64.")] = None,
    envs: Annotated[int | None, _tuning("Duels stepped together.")] = None,
    n_steps: Annotated[int | None, _tuning("PPO's rollout; else the steps in a return.")] = None,
    batch_size: Annotated[int | None, _tuning("Samples in a gradient step.")] = None,
    learning_rate: Annotated[float | None, _tuning("At first; it falls linearly.")] = None,
    gamma: Annotated[float | None, _tuning("The discount.")] = None,
    epochs: Annotated[int | None, _tuning("PPO's passes over a rollout.")] = None,
    gae_lambda: Annotated[float | None, _tuning("PPO.")] = None,
    clip_range: Annotated[float | None, _tuning("PPO.")] = None,
    ent_coef: Annotated[float | None, _tuning("PPO's entropy bonus.")] = None,
    buffer_size: Annotated[int | None, _tuning("SAC and DQN.")] = None,
    learning_starts: Annotated[int | None, _tuning("SAC and DQN.")] = None,
    gradient_steps: Annotated[
        int | None, _tuning("SAC and DQN, for each step of all envs.")
    ] = None,
) -> None:
    """Train a policy, then evaluate it and save a replay."""
    flags = dict(locals())
    from retro_env.training.evaluation.executor import Executor
    from retro_env.training.rl import launch
    from retro_env.training.rl.run import Run

    executor, choices = Executor(workers, scheduler), _choices(flags)
    command = shlex.join(["retro", *sys.argv[1:]])
    if out is None and resume:
        raise ValueError("Name the run to resume with --out.")
    if out is None:
        for each in seed or [0]:  # a mistake should leave no folder behind
            launch.check(launch.make_config(**choices, seed=each))
    folder = out.expanduser() if out else new_folder("run")
    jobs = []
    for place, seeded in _seeded_folders(folder, seed or [], resume).items():
        run = Run(place)
        jobs.append((launch.plan(run, resume, command, **choices, **seeded), run))
    try:
        if len(jobs) == 1 and scheduler is None:
            _train_with_bar(*jobs[0], save_every)
        else:
            with counting("runs") as report:
                report(0, len(jobs))
                for count, _ in enumerate(launch.train_all(jobs, executor, save_every), start=1):
                    report(count, len(jobs))
    except KeyboardInterrupt:
        note(f"Stopped. To continue: retro train --resume --out {shlex.quote(str(folder))}")
        raise Exit(INTERRUPTED) from None
    for _, run in jobs:
        _conclude(run, battles, executor)


def _choices(flags: dict[str, Any]) -> dict[str, Any]:
    """The flags that were given and that belong in a config."""
    from retro_env.control.names import spelling
    from retro_env.spaces.observation import NAMES

    local = ("out", "seed", "resume", "battles", "save_every", "workers", "scheduler")
    choices = {
        name: flags[name] for name in flags if name not in local and flags[name] not in (None, [])
    }
    if "layers" in choices:
        choices["layers"] = re.split(r"[\s,x]+", choices["layers"].strip(" ,[]"))
    if text := choices.get("attributes"):
        listed = "," in text or spelling(text) in map(spelling, NAMES)
        choices["attributes"] = text.strip(" ,").split(",") if listed else text
    return choices


def _seeded_folders(folder: Path, seeds: list[int], resume: bool) -> dict[Path, dict[str, int]]:
    found = [int(path.name[5:]) for path in folder.glob("seed-*") if path.name[5:].isdecimal()]
    if len(set(seeds)) > 1 or (resume and found):
        if not resume:
            require_new(folder, "add --resume, or choose another --out.")
        return {folder / f"seed-{seed}": {"seed": seed} for seed in seeds or sorted(found)}
    return {folder: {"seed": seeds[0]} if seeds else {}}


def _train_with_bar(config: "RunConfig", run: "Run", save_every: float) -> None:
    from retro_env.training.rl import launch

    before = run.read_progress()
    if config.share_done(before.steps, before.seconds) >= 1:
        note(f"{run.folder} has its full length: give a greater --steps or --minutes to train on.")
    elif before.steps:
        note(f"Resuming {run.folder} from step {before.steps:,}.")
    with progress_bar() as bar:
        task = bar.add_task("starting", total=1)

        def report(done: float, progress: "Progress") -> None:
            shown = {"aim": "hit_rate", "dodge": "enemy_hit_rate"}.get(config.settings["actions"])
            names = [name for name in ("win_rate", shown) if name in progress.curve]
            figures = [
                f"{n.replace('_', ' ')} {percent(progress.curve[n][-1])}" for n in names if n
            ]
            text = ", ".join([f"{progress.steps:,} steps", *figures])
            bar.update(task, completed=done, description=text)

        launch.train(config, run, report=report, save_seconds=save_every)


def _conclude(run: "Run", battles: int, executor: "Executor") -> None:
    from retro_env.training.evaluation.battles import evaluate
    from retro_env.training.evaluation.players import find_player
    from retro_env.training.evaluation.watch import save_replay

    progress = run.read_progress()
    note(f"Saved {run.folder}: {progress.steps:,} steps in {progress.seconds:.0f} s.")
    if battles:
        player = find_player(run.policy)
        with counting("evaluation") as report:
            rows = evaluate(player, battles=battles, executor=executor, report=report)
            save_replay(player, rows[-1].opponent, run.replay)
        note(f"Replay: {run.replay}")
        print_summaries(rows, str(run.policy))
