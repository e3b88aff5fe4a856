"""One way to run independent jobs: on this machine's cores, or on a Dask cluster."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from typing import TypeVar

Job = TypeVar("Job")
Result = TypeVar("Result")

CONNECT_SECONDS = 10


@dataclass(frozen=True)
class Executor:
    """Jobs carry their own seeds and inputs, so results do not depend on where they run.

    `workers` is the number of local cores to use, all by default. `scheduler` is the address of a
    Dask scheduler to use instead.
    """

    workers: int | None = None
    scheduler: str | None = None

    def __post_init__(self) -> None:
        if self.workers is not None and self.workers < 1:
            raise ValueError(f"workers must be at least 1; got {self.workers}.")
        if self.workers is not None and self.scheduler is not None:
            raise ValueError("Give a number of local workers or a scheduler, not both.")
        if self.scheduler is not None and find_spec("distributed") is None:
            raise ValueError("A scheduler needs Dask: pip install 'retro-env[dask]'.")

    def map(
        self, function: Callable[[Job], Result], jobs: Sequence[Job], compiled: bool = False
    ) -> Iterator[Result]:
        """Yield each job's result, in order. Dask runs a lost worker's jobs again elsewhere.

        `compiled` jobs release the GIL, so local ones share this process and its kernels.
        """
        if self.scheduler is not None:
            from distributed import Client

            with Client(self.scheduler, timeout=CONNECT_SECONDS, set_as_default=False) as client:
                for future in [client.submit(function, job, pure=False) for job in jobs]:
                    yield future.result()
        elif jobs:
            import joblib

            parallel = joblib.Parallel(
                min(self.workers or joblib.cpu_count(), joblib.cpu_count(), len(jobs)),
                backend="threading" if compiled else "loky",
                return_as="generator",
                batch_size=1,
            )
            yield from parallel(joblib.delayed(function)(job) for job in jobs)
