"""Spreading work over every core, in processes that end when we do."""

import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Hashable, Sequence
from concurrent.futures import BrokenExecutor, Future, ThreadPoolExecutor
from multiprocessing import resource_tracker
from typing import Generic, TypeVar

from knownfix.exceptions import KnownfixError
from knownfix.ingest.workers import follow_parent

Job = TypeVar("Job", bound=Hashable)
Outcome = TypeVar("Outcome")

_FEWEST_WORTH_STARTING_WORKERS = 4


class Pool(Generic[Job, Outcome]):
    """Does jobs in the background, before their outcomes are asked for. Close it afterwards."""

    def __init__(self, work: Callable[[Job], Outcome]) -> None:
        self._work = work
        self._processes: _Processes | None = None
        self._begun: dict[Job, Future[Outcome]] = {}

    def assign(self, jobs: Sequence[Job]) -> None:
        """Work on these jobs and no others. Those that were assigned before are not begun again."""
        wanted = set(jobs)
        self.forget(lambda job: job not in wanted)
        if not self._processes and len(jobs) >= _FEWEST_WORTH_STARTING_WORKERS:
            self._processes = _Processes.if_worthwhile()
        for job in jobs:
            if self._processes and job not in self._begun:
                self._begun[job] = self._processes.submit(self._work, job)

    def forget(self, is_outdated: Callable[[Job], bool]) -> None:
        for job in list(filter(is_outdated, self._begun)):
            self._begun.pop(job).cancel()

    def outcome(self, job: Job) -> Outcome:
        """Wait for a job, or do it here if no worker has it."""
        if job not in self._begun:
            return self._work(job)
        try:
            return self._begun.pop(job).result()
        except BrokenExecutor as error:
            raise KnownfixError(
                "A worker process was killed, perhaps for lack of memory. Nothing is lost: run this"
                " again, with LOKY_MAX_CPU_COUNT=1 to use no workers."
            ) from error

    def close(self) -> None:
        if self._processes:
            self._processes.close(abruptly=bool(self._begun))


class _Processes:
    """joblib's processes, with a queue of ours, since theirs must be empty when they are killed."""

    def __init__(self, cores: int) -> None:
        from joblib.externals.loky import ProcessPoolExecutor

        self._executor = ProcessPoolExecutor(
            cores,
            initializer=follow_parent,
            initargs=(os.getpid(),),
            env={"OPENBLAS_NUM_THREADS": "1"},
        )
        # Two jobs a process, so that none waits for its next.
        self._queue = ThreadPoolExecutor(2 * cores, initializer=_block_ctrl_c)
        self._handing_over = threading.Lock()

    @classmethod
    def if_worthwhile(cls) -> "_Processes | None":
        from joblib import effective_n_jobs

        cores = effective_n_jobs(-1)
        return cls(cores) if cores > 1 else None

    def submit(self, work: Callable[[Job], Outcome], job: Job) -> Future[Outcome]:
        return self._queue.submit(self._run, work, job)

    def close(self, *, abruptly: bool) -> None:
        self._queue.shutdown(wait=False, cancel_futures=True)
        with self._handing_over:
            self._executor.shutdown(kill_workers=abruptly)

    def _run(self, work: Callable[[Job], Outcome], job: Job) -> Outcome:
        with self._handing_over:
            future: Future[Outcome] = self._executor.submit(work, job)
            while not (future.running() or future.done()):
                time.sleep(0.001)
        return future.result()


def _block_ctrl_c() -> None:
    """The processes that this thread starts inherit the block, so it holds while they load."""
    if sys.platform != "win32":
        resource_tracker.ensure_running()  # if the first of them started it, that would unblock
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
