"""Spreading work over every core, in processes that end when we do."""

import gc
import os
import signal
import threading
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from knownfix.exceptions import KnownfixError

Job = TypeVar("Job")
Outcome = TypeVar("Outcome")

_FEWEST_WORTH_STARTING_WORKERS = 4
_OBJECTS_BETWEEN_COLLECTIONS = 100_000


def in_parallel(work: Callable[[Job], Outcome], jobs: Sequence[Job]) -> Iterator[Outcome]:
    """The outcome of each job, in order."""
    if len(jobs) < _FEWEST_WORTH_STARTING_WORKERS:
        yield from map(work, jobs)
        return
    from concurrent.futures import BrokenExecutor

    from joblib import Parallel, delayed

    pool = Parallel(
        n_jobs=-1,
        batch_size=1,
        return_as="generator",
        initializer=_follow_parent,
        initargs=(os.getpid(),),
    )
    # What stopped us early, such as a full disk, has its own message.
    warnings.filterwarnings("ignore", ".*adjusting the input task iterator", module="joblib")
    try:
        yield from pool(delayed(work)(job) for job in jobs)
    except BrokenExecutor as error:
        raise KnownfixError(
            "A worker process was killed, perhaps for want of memory. Nothing is lost: run this"
            " again, with LOKY_MAX_CPU_COUNT=1 to use no workers."
        ) from error


def collect_garbage_seldom() -> None:
    """We make many objects and few cycles, so Python's usual pace finds nothing, slowly."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)


def keep_numpy_to_one_thread() -> None:
    """On import it would start a thread for each core, which takes longer than a lookup."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def _follow_parent(parent: int) -> None:
    """Leave Ctrl-C to the parent, and do not outlive it if it is killed."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    collect_garbage_seldom()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
