"""What a fetcher is given, and what it gives back.

A fetcher is a module with the functions of `Fetcher`, listed in `fetchers.FETCHERS`. It never
touches the database: it yields batches, and each is committed before the fetcher goes on.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

from knownfix.exceptions import FetchError
from knownfix.http.client import Http
from knownfix.model.thread import Record
from knownfix.sources.document import Problem

# What code raises when a site's JSON has another shape than the one that it is written for.
UNREADABLE = (AttributeError, LookupError, TypeError, ValueError)


class MissingError(FetchError):
    """The site answers, and says that the target does not exist."""


@dataclass(frozen=True, slots=True)
class Target:
    """Something that can be followed: a forum, a category, a repository, a list, one thread."""

    address: str  # in one spelling, which `fetch` can work from without probing again
    source: str  # the name of the source that its threads belong to


@dataclass(frozen=True, slots=True, kw_only=True)
class Job:
    """One run over one target."""

    address: str
    http: Http
    memory: Mapping[str, Any] = field(default_factory=dict)  # every `remember` so far
    failing: Set[str] = frozenset()  # the `where` of every problem so far that has not recovered
    fresh: Set[str] = frozenset()  # the names of the memos that this run has written
    since: str = ""  # leave what was last active before this UTC time to a later run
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
        """What changed, newest first. The caller may stop after any batch, or be killed."""

    def recheck(self, job: Job) -> Iterator[Batch]:
        """What became of a share of the stored threads. Follows `fetch`, however far that got."""
