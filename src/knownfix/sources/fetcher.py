"""What all fetchers share: their interface, the reporting of failures, and rechecks.

A fetcher is a module with the functions of `Fetcher`, listed in `sites.FETCHERS`. It never
touches the database: it yields batches, and each is committed before the fetcher goes on.
"""

import math
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

from knownfix.exceptions import FetchError, KnownfixError
from knownfix.http.client import Http
from knownfix.http.transport import (
    BotCheckError,
    ForbiddenByRobotsError,
    NotFoundError,
    RefusedError,
    UnavailableError,
)
from knownfix.model.thread import Record
from knownfix.sources.document import Problem

# What code raises when a site's JSON has another shape than the one that it is written for.
UNREADABLE = (AttributeError, LookupError, TypeError, ValueError)

# What can go wrong with one thread, page or list while the rest of its site works.
LOCAL_FAILURES = (RefusedError, UnavailableError, ForbiddenByRobotsError)

_FAILURES_BEFORE_CHECK = 3
_MOST_IN_A_ROW = 20

# A sixth each night comes round within a week, even while a source grows.
_NIGHTS = 6
_MOST_IN_A_RUN = 3_000
_FEWEST_THREADS = 30
FEWEST_PERIODS = 3  # of a mail archive, each of which may be a large download
# A further run within this time takes only the fewest, so that an hourly sync stays cheap.
_REST_SECONDS = 16 * 60 * 60
_LAST_NAME, _LAST_SHARE = "recheck after", "recheck time"


class MissingError(FetchError):
    """The site answers, and says that the target does not exist."""


@dataclass(frozen=True, slots=True)
class Target:
    """Something that can be followed: a forum, a category, a repository, a list, one thread."""

    address: str  # in one spelling, which `fetch` can work from without probing again
    source: str  # the name of the source that its threads belong to


@dataclass(frozen=True, slots=True, kw_only=True)
class Job:
    """One run over one target. Its `memory` holds memos: JSON values kept between runs."""

    address: str
    http: Http
    memory: Mapping[str, Any] = field(default_factory=dict)  # every `remember` so far
    failing: Set[str] = frozenset()  # the `where` of every problem so far that has not recovered
    fresh: Set[str] = frozenset()  # the names of the memos that this run has written
    since: str = ""  # leave what was last active before this UTC time to a later run
    limited: bool = False  # the run ends after some threads, so a first one takes the useful ones
    full: bool = False  # trust nothing remembered: read everything again
    public_only: bool = False  # private threads will not be stored, so need not be fetched
    secret: str = field(default="", repr=False)  # the key that was declared for this target
    tell: Callable[[str], None] = lambda note: None  # shows the user a remark


@dataclass(frozen=True, slots=True, kw_only=True)
class Batch:
    """A step of progress, which is stored whole or not at all."""

    records: Sequence[Record] = ()
    remember: Mapping[str, Any] = field(default_factory=dict)  # JSON values; None forgets
    gone: Sequence[str] = ()  # keys of the threads or mails that the site says are deleted
    restricted: Sequence[str] = ()  # keys of threads that the public may no longer see
    closed: bool = False  # the public may no longer see any thread of the source
    # What could not be had. The run goes on, but it and every later one count as failed until a
    # batch names the problem's `where` as recovered.
    problems: Sequence[Problem] = ()
    recovered: Sequence[str] = ()

    def remembering(self, notes: Mapping[str, Any]) -> "Batch":
        return replace(self, remember={**self.remember, **notes})


class Fetcher(Protocol):
    def locate(self, address: str) -> Target | None:
        """The target, if the address alone shows that it is of this kind."""

    def probe(self, address: str, http: Http, secret: str) -> Target | None:
        """The target, if the site turns out to be of this kind. May raise a FetchError."""

    def fetch(self, job: Job) -> Iterator[Batch]:
        """What changed. The caller may stop after any batch, or be killed."""

    def recheck(self, job: Job) -> Iterator[Batch]:
        """What became of a share of the stored threads. Follows `fetch`, however far that got."""


def failure_batch(name: str, error: KnownfixError) -> Batch:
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
        batch = failure_batch(name, error)
        # A later run meets all the old failures in a row, as it skips what lay between them.
        if name not in self._job.failing and not isinstance(error, NotFoundError):
            self._in_a_row += 1
            if self._in_a_row % _FAILURES_BEFORE_CHECK == 0:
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


def recheck_in_turn(
    job: Job,
    names: Iterable[str],
    recheck: Callable[[Sequence[str]], Iterable[Batch]],
    *,
    fewest: int = _FEWEST_THREADS,
    only_fewest: bool = False,
    together: int = 1,
    may_go_on: Callable[[], bool] = lambda: True,
) -> Iterator[Batch]:
    """Read stored threads again in rotation, since no site lists its edits and deletions.

    `recheck` is given this run's share of the memos' `names`, `together` at a time.
    """
    last = job.memory.get(_LAST_NAME, "")
    queue = sorted(names, key=lambda name: (name <= last, name))
    if not queue:
        return
    share = fewest
    if not only_fewest and abs(time.time() - job.memory.get(_LAST_SHARE, 0)) > _REST_SECONDS:
        share = min(max(math.ceil(len(queue) / _NIGHTS), share), _MOST_IN_A_RUN)
        yield Batch(remember={_LAST_SHARE: time.time()})
    chosen = [name for name in queue[:share] if name not in job.fresh]
    for start in range(0, len(chosen), together):
        if not may_go_on():
            return
        group = chosen[start : start + together]
        yield from recheck(group)
        yield Batch(remember={_LAST_NAME: group[-1]})
    yield Batch(remember={_LAST_NAME: queue[:share][-1]})
