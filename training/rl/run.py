"""A run folder. All that a resumed run needs is in one file, so any crash leaves it whole."""

import pickle
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

from filelock import FileLock, Timeout
from pydantic import BaseModel, ValidationError

from retro_env.agents.archives import DAMAGE
from retro_env.agents.policies.policy import FILE_NAME, Policy, read_policy
from retro_env.agents.validation import first_fault
from retro_env.training.files import PARTIAL_PREFIX, atomic, write_json
from retro_env.training.rl.config import RunConfig

LOCK, PROGRESS = ".lock", "progress.json"
SAVE_SECONDS = 15.0
MAX_PROGRESS_BYTES = 16 << 20


class Progress(BaseModel):
    version: Literal[1] = 1
    steps: int = 0
    seconds: float = 0.0
    cpu_seconds: float = 0.0
    curve: dict[str, list[float]] = {}
    snapshots: list[int] = []
    scoreboard: list[list[float]] = []


class Run:
    def __init__(self, folder: str | Path) -> None:
        self.folder = folder = Path(folder)
        self.settings, self.checkpoint = folder / "settings.json", folder / "checkpoint.zip"
        self.policy, self.logs = folder / FILE_NAME, folder / "tensorboard"
        self.curve, self.replay = folder / "curve.png", folder / "replay.gif"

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
                leftover.unlink()
            yield

    def read_config(self) -> RunConfig:
        if not self.settings.is_file():
            raise ValueError(f"{self.folder} is not a run folder: it has no {self.settings.name}.")
        try:
            return RunConfig.model_validate_json(self.settings.read_text("utf-8-sig"))
        except (ValueError, TypeError) as error:
            fault = first_fault(error) if isinstance(error, ValidationError) else error
            raise ValueError(f"{self.settings} is damaged: {fault}") from None

    def write_config(self, config: RunConfig) -> None:
        write_json(self.settings, config.model_dump(exclude_none=True))

    def snapshot(self, number: int) -> Path:
        return self.folder / "snapshots" / f"{number}.npz"

    def read_snapshots(self, progress: Progress) -> dict[int, Policy]:
        return {number: read_policy(self.snapshot(number)) for number in progress.snapshots}

    @contextmanager
    def _reading_checkpoint(self) -> Iterator[None]:
        try:
            yield
        except (ValueError, KeyError, pickle.UnpicklingError, *DAMAGE) as fault:
            reason = " ".join(str(fault).split())[:200]
            raise ValueError(f"{self.checkpoint} is damaged or does not fit: {reason}") from None

    def read_progress(self) -> Progress:
        if not self.checkpoint.exists():
            return Progress()
        with (
            self._reading_checkpoint(),
            zipfile.ZipFile(self.checkpoint) as archive,
            archive.open(PROGRESS) as file,
        ):
            return Progress.model_validate_json(file.read(MAX_PROGRESS_BYTES))

    def restore(self, model: Any) -> None:
        """Load the tensors alone: the rest of an SB3 file is pickled."""
        from stable_baselines3.common.save_util import load_from_zip_file

        with self._reading_checkpoint():
            _, parameters, variables = load_from_zip_file(self.checkpoint, False, device="cpu")
            model.set_parameters(parameters)
            for name in model._get_torch_save_params()[1]:
                getattr(model, name).data.copy_((variables or {})[name])

    def save(self, model: Any, progress: Progress) -> None:
        with atomic(self.checkpoint) as partial:
            model.save(partial)
            with zipfile.ZipFile(partial, "a") as archive:
                archive.writestr(PROGRESS, progress.model_dump_json())
