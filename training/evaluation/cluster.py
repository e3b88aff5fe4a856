"""Running jobs on a Dask cluster."""

import queue
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from typing import Any

from distributed import Client, Future, KilledWorker

from retro_env.training.evaluation.workers import PackedJob, code_version

CONNECT_SECONDS = 10
NO_WORKER_SECONDS = 20  # long enough for Dask to restart a worker that died
POLL_SECONDS = 0.5


def _checked_runner(ours: str) -> Callable[[tuple], Any]:
    """Dask sends a nested function whole, so this one also runs where retro-env differs."""

    def run(job: tuple) -> Any:
        try:
            from retro_env.training.evaluation import workers

            theirs = f"retro-env {workers.code_version()}"
        except ImportError:
            theirs = "an older retro-env, or none"
        if theirs != f"retro-env {ours}":
            raise ValueError(
                f"A Dask worker has {theirs}, and this machine has retro-env {ours}. "
                "Install the same on both, and restart the workers."
            )
        return workers.run_packed(workers.PackedJob(*job))

    return run


def _next_finished(client: Client, finished: "queue.Queue[Future]") -> Future:
    deadline = time.monotonic() + NO_WORKER_SECONDS
    while time.monotonic() < deadline:
        try:
            return finished.get(timeout=POLL_SECONDS)
        except queue.Empty:
            if client.status == "running" and client.nthreads():
                deadline = time.monotonic() + NO_WORKER_SECONDS
    raise ConnectionError(
        f"The Dask cluster has had no workers for {NO_WORKER_SECONDS} seconds. "
        "Start some with `dask worker ADDRESS`."
    )


def map_on_cluster(address: str, jobs: Sequence[PackedJob]) -> Iterator[Any]:
    """Yield each job's result, in order. Dask runs a lost worker's unfinished jobs elsewhere."""
    run = _checked_runner(code_version())
    finished: queue.Queue[Future] = queue.Queue()
    with Client(address, timeout=CONNECT_SECONDS, set_as_default=False) as client:
        futures = [client.submit(run, tuple(job), pure=False) for job in jobs]
        for future in futures:
            future.add_done_callback(finished.put)
        results: dict[Any, Any] = {}
        for future in futures:
            while future.key not in results:
                done = _next_finished(client, finished)
                try:
                    results[done.key] = done.result()
                except KilledWorker:
                    raise ChildProcessError("Every Dask worker that tried a job died.") from None
                except CancelledError:
                    raise ConnectionError(f"The Dask cluster at {address} was lost.") from None
                done.release()  # or Dask would compute it again when its worker is lost
            yield results.pop(future.key)
