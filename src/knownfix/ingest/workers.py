"""Run jobs on every core, or on a Dask cluster that somebody else has started."""

import gc
import os
import signal
import sys
import threading
import time
import warnings
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from typing import Any, TypeVar

from knownfix.exceptions import InputError, KnownfixError
from knownfix.store import stamps

_OBJECTS_BETWEEN_COLLECTIONS = 100_000

Item = TypeVar("Item")
Job = TypeVar("Job")
Outcome = TypeVar("Outcome")

_THREADS_PER_JOB = 400
_FEWEST_JOBS_FOR_WORKERS = 4
_WAIT_SECONDS = 30
_JOBS_AHEAD_PER_THREAD = 3


def jobs_of(threads: Sequence[Item]) -> list[Sequence[Item]]:
    """Threads, or their ids, in the portions that a worker takes."""
    starts = range(0, len(threads), _THREADS_PER_JOB)
    return [threads[start : start + _THREADS_PER_JOB] for start in starts]


def run_locally(
    work: Callable[[Job], Outcome], jobs: Sequence[Job]
) -> Generator[Outcome, None, None]:
    """The outcome of each job, in order. Closing the generator stops the workers."""
    if len(jobs) < _FEWEST_JOBS_FOR_WORKERS:
        yield from map(work, jobs)
        return
    from concurrent.futures import BrokenExecutor

    from joblib import Parallel, delayed

    parallel = Parallel(
        n_jobs=-1,
        return_as="generator",
        batch_size=1,
        max_nbytes=None,
        initializer=_start_worker,
        initargs=(os.getpid(),),
    )
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="joblib")  # of the jobs that it cancels
            with _ctrl_c_deferred():
                outcomes = parallel(map(delayed(work), jobs))
            yield from outcomes
    except BrokenExecutor as error:
        raise KnownfixError(
            "A worker process was killed, perhaps for lack of memory. Nothing is lost: run this"
            " again, with LOKY_MAX_CPU_COUNT=1 to use no workers."
        ) from error


def collect_garbage_seldom() -> None:
    """We make many objects and few cycles, so frequent collections only cost time."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)


def keep_numpy_to_one_thread() -> None:
    """On import it would start a thread for each core, which takes longer than a lookup."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


class _Cluster:
    """Workers that share no file with us. Dask gives a dead one's job to another."""

    def __init__(self, client: Any) -> None:
        self._client = client

    def map(self, work: Callable[[Job], Outcome], jobs: Iterable[Job]) -> Iterator[Outcome]:
        """The outcome of each job, in order. Only a few jobs are in memory at a time."""
        running: deque[Any] = deque()
        for job in jobs:
            # Bound into one callable, so that Dask does not search the job for its own objects.
            task = partial(_as_of_release, stamps.DERIVED, work, job)
            with _cluster_failures():
                running.append(self._client.submit(task, pure=False))
                threads = sum(self._client.nthreads().values())
            if len(running) > _JOBS_AHEAD_PER_THREAD * threads:
                yield self._outcome(running.popleft())
        yield from map(self._outcome, running)

    def _outcome(self, future: Any) -> Any:
        with _cluster_failures():
            while True:
                try:
                    return future.result(timeout=_WAIT_SECONDS)
                except TimeoutError:
                    self._client.wait_for_workers(1, timeout=_WAIT_SECONDS)


cluster_in_use: ContextVar[_Cluster | None] = ContextVar("cluster_in_use", default=None)


@contextmanager
def using_cluster(address: str | None) -> Iterator[None]:
    """Have whatever is indexed meanwhile go through the scheduler at this address, if any."""
    if not address:
        yield
        return
    import logging

    try:
        from distributed import Client
    except ImportError:
        advice = "run `pip install '.[dask]'` in knownfix's clone"
        raise InputError(f"--dask needs Dask: {advice}.") from None
    logging.getLogger("distributed").setLevel(logging.CRITICAL)  # it logs tracebacks as it retries
    with _cluster_failures():
        client = Client(address, timeout=_WAIT_SECONDS, set_as_default=False)
    with client:
        token = cluster_in_use.set(_Cluster(client))
        try:
            yield
        finally:
            cluster_in_use.reset(token)


@contextmanager
def _cluster_failures() -> Iterator[None]:
    try:
        yield
    except KnownfixError:
        raise
    except Exception as error:  # Dask's have no common base
        reason = str(error).partition("\n")[0] or type(error).__name__
        advice = "It needs a running worker, with this release of knownfix installed"
        raise KnownfixError(f"The Dask cluster failed: {reason.rstrip('.')}. {advice}.") from error


def _as_of_release(derived: int, work: Callable[[Job], Outcome], job: Job) -> Outcome:
    if derived != stamps.DERIVED:
        raise KnownfixError("A Dask worker has another release of knownfix: install this one.")
    return work(job)


def _start_worker(parent: int) -> None:
    """Leave Ctrl-C to the parent, and do not outlive it if it is killed."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    collect_garbage_seldom()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def _ctrl_c_deferred() -> Iterator[None]:
    """Workers that start meanwhile inherit the block, and so print no traceback while they load."""
    if sys.platform == "win32":
        yield
        return
    from multiprocessing import resource_tracker

    resource_tracker.ensure_running()  # starting it later would lift the block
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)
