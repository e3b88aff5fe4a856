"""A run folder. All that training changes is in the checkpoint, so any crash leaves it whole."""

import os
import pickle
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

from filelock import FileLock, Timeout
from pydantic import BaseModel, TypeAdapter, ValidationError

from retro_env.agents.archives import DAMAGE
from retro_env.agents.policies.policy import Policy, read_policy
from retro_env.agents.validation import first_fault
from retro_env.control.resolver import POLICY_FILE
from retro_env.training.evaluation.results import Summary
from retro_env.training.files import PARTIAL_PREFIX, atomic, write_json
from retro_env.training.rl.config import LENGTHS, RunConfig

LOCK, PROGRESS = ".lock", "progress.json"
SAVE_SECONDS = 15.0
MAX_PROGRESS_BYTES = 16 << 20


class Progress(BaseModel):
    """How far a run has come. It is stored inside the checkpoint."""

    version: Literal[1] = 1
    steps: int = 0
    seconds: float = 0.0
    cpu_seconds: float = 0.0
    curve: dict[str, list[float]] = {}
    snapshots: list[int] = []
    scoreboard: list[list[float]] = []
    config: RunConfig | None = None  # that it was trained with; a run of version 1 has none


def _check_optimizers(policy: Any) -> None:
    """Torch loads a state of any shape, and its fused Adam would then write out of bounds."""
    for part in policy.modules():
        state = part.optimizer.state if getattr(part, "optimizer", None) else {}
        for parameter, values in state.items():
            if any(value.shape not in ((), parameter.shape) for value in values.values()):
                raise ValueError("its optimizer's state is that of another network")


class Run:
    """A training run's folder. It is a path, so it works as a policy wherever a path does.

    `folder` is that path. `policy`, `checkpoint`, `settings`, `curve`, `replay` and `logs` are
    the paths of the files in it.
    """

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.folder = folder = Path(folder)
        self.settings, self.checkpoint = folder / "settings.json", folder / "checkpoint.zip"
        self.policy, self.logs = folder / POLICY_FILE, folder / "tensorboard"
        self.curve, self.replay = folder / "curve.png", folder / "replay.gif"
        self.start, self.scores = folder / "start.zip", folder / "evaluation.json"
        self.checkpoints = folder / "checkpoints"  # of past policies, each named STEPS.npz

    def __fspath__(self) -> str:
        return str(self.folder)

    __str__ = __fspath__

    def __repr__(self) -> str:
        return f"Run({str(self.folder)!r})"

    @property
    def evaluation(self) -> list[Summary]:
        """A row for each training opponent, if training ended with an evaluation."""
        if not self.scores.exists():
            return []
        return TypeAdapter(list[Summary]).validate_json(self.scores.read_bytes())

    @property
    def is_blank(self) -> bool:
        """Nothing is there, unless it was left by a run that was killed as it began."""
        if not self.folder.is_dir():
            return not self.folder.exists()
        return all(path.name.startswith((LOCK, PARTIAL_PREFIX)) for path in self.folder.iterdir())

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """The lock ends with its process, however that ends."""
        self.folder.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(self.folder / LOCK).acquire(blocking=False)
        except Timeout:
            raise ValueError(f"Another process is training in {self.folder}.") from None
        with lock:
            for leftover in self.folder.rglob(f"{PARTIAL_PREFIX}*"):
                if leftover.is_file():
                    leftover.unlink()
            yield

    def read_config(self) -> RunConfig:
        """The run's settings, which must still be those that its weights were trained with."""
        config, trained = self._read_settings(), self.read_progress().config
        names = [name for name in config.choices() if name not in LENGTHS]
        if trained and (name := trained.difference(config, names)):
            raise ValueError(
                f"{self.settings} was changed: this run was trained with {name} "
                f"{trained.choices().get(name)!r}. Put that back. To train on from its weights "
                "with other settings, use --start."
            )
        return config

    def _read_settings(self) -> RunConfig:
        if not self.settings.is_file():
            raise ValueError(f"{self.folder} is not a run folder: it has no {self.settings.name}.")
        try:
            return RunConfig.model_validate_json(self.settings.read_text("utf-8-sig"))
        except (ValueError, TypeError) as error:
            fault = first_fault(error) if isinstance(error, ValidationError) else error
            raise ValueError(f"{self.settings} is damaged: {fault}") from None

    def check_policy(self, progress: Progress) -> None:
        """Training on replaces the policy file, which must not lose what the checkpoint lacks."""
        if self.policy.exists() and not self.checkpoint.exists():
            raise FileNotFoundError(
                f"{self.checkpoint} is missing, so this run cannot go on. Its {POLICY_FILE} still "
                "plays; restore the checkpoint, or begin a new run."
            )
        try:
            origin = read_policy(self.policy).about.origin
        except (ValueError, FileNotFoundError):
            return  # the checkpoint will mend it
        config = progress.config or self._read_settings()
        ours = origin and (origin.command, origin.seed) == (config.command, config.seed)
        if not origin or not ours or origin.steps > progress.steps:
            raise ValueError(
                f"{self.policy} is not the policy in {self.checkpoint.name}, and training on would "
                "replace it. Move it out of the folder first."
            )

    def write_config(self, config: RunConfig) -> None:
        write_json(self.settings, config.model_dump(exclude_none=True))

    def snapshot(self, number: int) -> Path:
        return self.folder / "snapshots" / f"{number}.npz"

    def read_snapshots(self, progress: Progress) -> dict[int, Policy]:
        return {number: read_policy(self.snapshot(number)) for number in progress.snapshots}

    @staticmethod
    @contextmanager
    def _reading(checkpoint: Path) -> Iterator[None]:
        try:
            yield
        except (ValueError, KeyError, pickle.UnpicklingError, *DAMAGE) as fault:
            reason = " ".join(str(fault).split())[:200]
            raise ValueError(f"{checkpoint} is damaged or does not fit: {reason}") from None

    def read_progress(self) -> Progress:
        if not self.checkpoint.exists():
            return Progress()
        with (
            self._reading(self.checkpoint),
            zipfile.ZipFile(self.checkpoint) as archive,
            archive.open(PROGRESS) as file,
        ):
            return Progress.model_validate_json(file.read(MAX_PROGRESS_BYTES))

    def restore(self, model: Any) -> None:
        """Load the checkpoint, or before the first one, the weights that the run starts from.

        Only tensors are read, since the rest of an SB3 file is pickled.
        """
        from stable_baselines3.common.save_util import load_from_zip_file

        source = self.checkpoint if self.checkpoint.exists() else self.start
        with self._reading(source):
            _, parameters, variables = load_from_zip_file(source, False, device="cpu")
            model.set_parameters(parameters)
            _check_optimizers(model.policy)
            for name in model._get_torch_save_params()[1]:
                getattr(model, name).data.copy_((variables or {})[name])

    def save(self, model: Any, progress: Progress) -> None:
        with atomic(self.checkpoint) as partial:
            model.save(partial)
            with zipfile.ZipFile(partial, "a") as archive:
                archive.writestr(PROGRESS, progress.model_dump_json())
