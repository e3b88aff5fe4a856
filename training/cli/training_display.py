"""What `retro train` shows while it works."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import rich.progress

from retro_env.training.cli.output import (
    exit_interrupted,
    note,
    percent,
    print_summaries,
    progress_bar,
)
from retro_env.training.rl.run import Progress, Run
from retro_env.training.rl.train import Listener

SKILL_FIGURES = {"aim": "hit_rate", "dodge": "enemy_hit_rate"}  # by action mode


class TrainingDisplay(Listener):
    def __init__(self, bar: rich.progress.Progress) -> None:
        self.bar, self.task = bar, bar.add_task("starting", total=1)
        self.folder: Path | None = None
        self.runs: list[Run] = []
        self.figures: list[str | None] = []
        self.finished = 0

    def planned(self, folder: Path, runs: list[Run]) -> None:
        self.folder, self.runs = folder, runs
        for run in runs:
            config, progress = run.read_config(), run.read_progress()
            self.figures = ["win_rate", SKILL_FIGURES.get(config.settings["actions"])]
            if config.fraction_done(progress.steps, progress.seconds) >= 1:
                note(f"{run} has its full length: give a greater --steps or --minutes to train on.")
            elif progress.steps:
                note(f"Resuming {run} from step {progress.steps:,}.")
            elif config.start:
                note(f"{run} starts from the weights and the settings of {config.start}.")
        self.bar.start()

    def stepped(self, done: float, progress: Progress) -> None:
        figures = [
            f"{name.replace('_', ' ')} {percent(progress.curve[name][-1])}"
            for name in self.figures
            if name in progress.curve
        ]
        text = ", ".join([f"{progress.steps:,} steps", *figures])
        self.bar.update(self.task, completed=done, description=text)

    def trained(self, run: Run) -> None:
        progress, self.finished = run.read_progress(), self.finished + 1
        text = f"{self.finished} of {len(self.runs)} runs"
        self.bar.update(self.task, completed=self.finished / len(self.runs), description=text)
        note(f"Saved {run}: {progress.steps:,} steps in {progress.seconds:.0f} s.")

    def played(self, done: int, total: int) -> None:
        self.bar.update(self.task, completed=done / total, description="evaluation")

    def evaluated(self, run: Run) -> None:
        self.bar.stop()
        note(f"Replay: {run.replay}")
        print_summaries(run.evaluation, str(run.policy))


@contextmanager
def training_display() -> Iterator[TrainingDisplay]:
    display = TrainingDisplay(progress_bar(transient=True))
    try:
        yield display
    except KeyboardInterrupt:
        if display.folder is None:
            raise
        exit_interrupted("train", display.folder)
    finally:
        display.bar.stop()
