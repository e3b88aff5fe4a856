"""One way to run independent jobs: on this machine's cores, or on a Dask cluster."""

import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import closing, suppress
from dataclasses import dataclass
from importlib.util import find_spec
from itertools import islice
from typing import Any, TypeVar

import joblib
from joblib.externals import loky

from retro_env.arena.settings import whole_number
from retro_env.training.evaluation.workers import PackedJob, UnsendableError, pack_jobs, run_packed

Job = TypeVar("Job")
Result = TypeVar("Result")

MAX_WORKERS = 4096
PATIENCE_SECONDS = 1.0  # work that is over sooner starts no process
ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"], "1")


@dataclass(frozen=True)
class Executor:
    """Jobs carry their own seeds and inputs, so results do not depend on where they run.

    `workers` is the number of local cores to use, all by default. `scheduler` is the address of a
    Dask scheduler to use instead. Other processes learn of all that the user has registered.
    """

    workers: int | None = None
    scheduler: str | None = None

    def __post_init__(self) -> None:
        if self.workers is not None:
            whole_number("workers", self.workers, 1, MAX_WORKERS)
        if self.workers is not None and self.scheduler is not None:
            raise ValueError("Give a number of local workers or a scheduler, not both.")
        if self.scheduler is not None and find_spec("distributed") is None:
            raise ValueError("A scheduler needs Dask: pip install 'retro-env[dask]'.")

    def check(self) -> None:
        """Raise now if the cluster, when there is one, could not run a job."""
        if self.scheduler is not None:
            list(self.map(str, [""]))

    def map(
        self,
        function: Callable[[Job], Result],
        jobs: Sequence[Job],
        compiled: bool = False,
        long: bool = False,
    ) -> Iterator[Result]:
        """Yield each job's result, in order.

        On this machine, `compiled` jobs release the GIL, so they run on threads. `long` jobs run in
        new processes. Other jobs run here, and new processes join in if that takes a while. Jobs
        that cannot be pickled stay here.
        """
        if self.scheduler is not None:
            from retro_env.training.evaluation.cluster import map_on_cluster

            return map_on_cluster(self.scheduler, pack_jobs(function, jobs))
        cores = min(self.workers or MAX_WORKERS, joblib.cpu_count(), len(jobs))
        if cores <= 1:
            return map(function, jobs)
        if compiled:
            threads = joblib.Parallel(cores, "threading", return_as="generator", batch_size=1)
            return threads(joblib.delayed(function)(job) for job in jobs)
        return (_in_processes if long else _with_helpers)(function, jobs, cores)


def _new_pool(size: int) -> loky.ProcessPoolExecutor:
    """The processes are new, since kept ones would have an old folder and old modules.

    They are spawned, because a fork can hang in the thread pools of a user's model.
    """
    return loky.ProcessPoolExecutor(size, env=ONE_THREAD)


class _Helpers:
    """Processes that take jobs from the end of a list, while this one takes them from its start."""

    def __init__(self, jobs: Sequence[PackedJob], count: int) -> None:
        self._waiting, self._count = dict(enumerate(jobs)), count
        self._futures: dict[int, Future] = {}
        self._pool: loky.ProcessPoolExecutor | None = None
        self._lock, self._over, self._started = threading.Lock(), threading.Event(), False
        for _ in range(count):
            threading.Thread(target=self._serve, daemon=True).start()

    def _serve(self) -> None:
        self._over.wait(PATIENCE_SECONDS)
        while True:
            with self._lock, suppress(loky.BrokenProcessPool):
                if not self._waiting:
                    return
                self._pool = self._pool or _new_pool(self._count)
                number, job = self._waiting.popitem()
                self._futures[number] = self._pool.submit(run_packed, job)
            if number not in self._futures or self._futures[number].exception():
                return
            self._started = True

    def take(self, number: int) -> Future | None:
        """A helper's finished job. None leaves it to this process, which raises its own errors.

        A process takes seconds to start, so nobody waits for one that has yet to finish a job.
        """
        with self._lock:
            self._waiting.pop(number, None)
            future = self._futures.get(number)
        return future if future and self._started and not future.exception() else None

    def close(self) -> None:
        with self._lock:
            self._waiting.clear()
        self._over.set()
        if self._pool:
            self._pool.shutdown(kill_workers=True)


def _with_helpers(
    function: Callable[[Job], Result], jobs: Sequence[Job], cores: int
) -> Iterator[Result]:
    try:
        helpers = _Helpers(pack_jobs(function, jobs), cores - 1)
    except UnsendableError:
        yield from map(function, jobs)
        return
    with closing(helpers):
        for number, job in enumerate(jobs):
            future = helpers.take(number)
            yield future.result() if future else function(job)


def _in_processes(
    function: Callable[[Job], Result], jobs: Sequence[Job], cores: int
) -> Iterator[Result]:
    unfinished = list(jobs)
    pool = _new_pool(cores)
    try:
        for result in _in_order(pool, pack_jobs(function, jobs), cores):
            del unfinished[0]
            yield result
    except UnsendableError:
        pass
    except loky.BrokenProcessPool:
        raise ChildProcessError("A worker process died; it may have run out of memory.") from None
    finally:
        pool.shutdown(kill_workers=True)
    yield from map(function, unfinished)


def _in_order(
    pool: loky.ProcessPoolExecutor, jobs: Sequence[PackedJob], cores: int
) -> Iterator[Any]:
    """As `pool.map`, but with no backlog: loky fails on one when it is told to kill its workers."""
    waiting, futures = iter(jobs), deque[Future]()
    for _ in jobs:
        while not (futures and futures[0].done()):
            running = [future for future in futures if not future.done()]
            new = [
                pool.submit(run_packed, job) for job in islice(waiting, cores + 1 - len(running))
            ]
            futures += new
            if not futures[0].done():
                wait(running + new, return_when=FIRST_COMPLETED)
        yield futures.popleft().result()
