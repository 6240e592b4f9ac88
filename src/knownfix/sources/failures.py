"""Telling one broken thread or page, which a walk passes over, from a site that is down."""

from knownfix.exceptions import KnownfixError
from knownfix.http.response import BotCheckError, NotFoundError
from knownfix.sources.document import Problem
from knownfix.sources.fetching import Batch, Job

_MOST_IN_A_ROW = 3


class Failures:
    def __init__(self, job: Job) -> None:
        self.names: set[str] = set()  # of what has failed in this run
        self._memory = job.memory
        self._in_a_row = 0

    def report(self, name: str, error: KnownfixError) -> Batch:
        """The batch that reports this failure. Raises it instead if the walk should stop."""
        mark = f"failed {name}"
        # A later run meets all the old failures in a row, as it skips what lay between them.
        if mark not in self._memory and not isinstance(error, NotFoundError):
            self._in_a_row += 1
        if self._in_a_row >= _MOST_IN_A_ROW or isinstance(error, BotCheckError):
            raise error
        self.names.add(name)
        return Batch(problems=[Problem(name, str(error))], remember={mark: True})

    def note_success(self) -> None:
        self._in_a_row = 0
