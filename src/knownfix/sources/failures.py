"""Telling one broken thread or page, which a walk passes over, from a site that is down."""

from collections.abc import Callable
from dataclasses import replace

from knownfix.exceptions import KnownfixError
from knownfix.http.response import (
    BotCheckError,
    ForbiddenByRobotsError,
    NotFoundError,
    RefusedError,
    UnavailableError,
)
from knownfix.sources.document import Problem
from knownfix.sources.fetching import Batch, Job

# What can go wrong with one thread, page or list while the rest of its site works.
LOCAL_FAILURES = (RefusedError, UnavailableError, ForbiddenByRobotsError)

_SUSPICIOUS_IN_A_ROW = 3
_MOST_IN_A_ROW = 20


def gap(name: str, error: KnownfixError) -> Batch:
    """The batch that reports a failure. A bot check is raised, since it bars the whole site."""
    if isinstance(error, BotCheckError):
        raise error
    return Batch(problems=[Problem(name, str(error))])


class Failures:
    """One run's failures. A fetcher tries each name in `job.failing` again, in every run.

    `check_site` asks for something that a working site always serves, and raises if it fails.
    """

    def __init__(self, job: Job, check_site: Callable[[], object]) -> None:
        self.names: set[str] = set()  # of what has failed in this run
        self._job = job
        self._check_site = check_site
        self._in_a_row = 0

    def report(self, name: str, error: KnownfixError) -> Batch:
        """The batch that reports this failure. Raises it instead if the walk should stop."""
        batch = gap(name, error)
        # A later run meets all the old failures in a row, as it skips what lay between them.
        if name not in self._job.failing and not isinstance(error, NotFoundError):
            self._in_a_row += 1
            if self._in_a_row % _SUSPICIOUS_IN_A_ROW == 0:
                if self._in_a_row > _MOST_IN_A_ROW:
                    raise error
                self._check_site()
        self.names.add(name)
        return batch

    def succeeded(self, name: str, batch: Batch | None = None) -> Batch:
        """The batch, which now also ends any earlier failure of this name."""
        self._in_a_row = 0
        batch = batch or Batch()
        return replace(batch, recovered=[*batch.recovered, name])
