"""Spreading work over a Dask cluster that somebody else has started."""

import logging
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from typing import Any, TypeVar

from knownfix.exceptions import InputError, KnownfixError
from knownfix.store import stamps

Job = TypeVar("Job")
Outcome = TypeVar("Outcome")

_WAIT_SECONDS = 30
_JOBS_AHEAD_PER_THREAD = 3


class Cluster:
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


cluster_in_use: ContextVar[Cluster | None] = ContextVar("cluster_in_use", default=None)


@contextmanager
def using_cluster(address: str | None) -> Iterator[None]:
    """Have whatever is indexed meanwhile go through the scheduler at this address, if any."""
    if not address:
        yield
        return
    try:
        from distributed import Client
    except ImportError:
        advice = "run `pip install '.[dask]'` in knownfix's clone"
        raise InputError(f"--dask needs Dask: {advice}.") from None
    logging.getLogger("distributed").setLevel(logging.CRITICAL)  # it logs tracebacks as it retries
    with _cluster_failures():
        client = Client(address, timeout=_WAIT_SECONDS, set_as_default=False)
    with client:
        token = cluster_in_use.set(Cluster(client))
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
