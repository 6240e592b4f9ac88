"""Search a project's own sites at lookup time, and cache the threads that they give.

Each source has a database in the user's cache folder, which a lookup reads like any other.
"""

from __future__ import annotations

import hashlib
import json
import re
import threading
import time
from collections.abc import Iterable, Sequence
from contextlib import closing, suppress
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

from filelock import FileLock
from platformdirs import user_cache_path

from knownfix.exceptions import DatabaseError, InputError, KnownfixError
from knownfix.http.client import TOO_SLOW, BudgetError, LookupHttp
from knownfix.http.urls import origin_of_host
from knownfix.ingest.config import tidy_address
from knownfix.model.answer import LiveSearch
from knownfix.model.progress import Progress
from knownfix.model.thread import Record, Thread
from knownfix.model.urls import GITHUB_PREFIX, is_github_shorthand
from knownfix.search.keywords import closeness, site_queries
from knownfix.search.query import Query
from knownfix.sources.discourse import search as discourse
from knownfix.sources.fetcher import UNREADABLE, Target
from knownfix.sources.github import search as github
from knownfix.sources.packages import find_package
from knownfix.sources.search import Search, Searcher
from knownfix.sources.stackexchange import search as stackexchange
from knownfix.store.connection import readable, remove_journals, writable

MOST_SOURCES = 10
MOST_REQUESTS = 20

# Any other address is taken for a forum's, so that comes last.
_SEARCHERS: tuple[Searcher, ...] = (github, stackexchange, discourse)
_SECONDS = 8  # for all requests. Indexing and the lookup itself take the rest of ten.
_TICK_SECONDS = 0.1
_FRESH_SECONDS = 24 * 60 * 60
_READABLE_CHARACTERS = 60


class LiveSources:
    """The sources that the user named. A name that means none does not silence the others."""

    def __init__(self, names: Iterable[str], progress: Progress) -> None:
        self._progress = progress
        self._sources: list[LiveSource] = []
        self._unknown: list[LiveSearch] = []
        for name in dict.fromkeys(names):
            try:
                source = locate(name)
            except InputError as problem:
                self._unknown.append(LiveSearch(url="", failure=str(problem)))
                continue
            if all(source.address != other.address for other in self._sources):
                self._sources.append(source)
        if len(self._sources) > MOST_SOURCES:
            raise InputError(f"Name at most {MOST_SOURCES} sources to ask.")

    @property
    def problems(self) -> str:
        return "\n".join(search.failure for search in self._unknown)

    def databases(self) -> list[Path]:
        return [source.database() for source in self._sources]

    def ask(self, query: Query) -> tuple[LiveSearch, ...]:
        """Ask the sources side by side, and store the threads that they give."""
        if not (queries := site_queries(query)):
            note = "No error line has words that may be sent."
            return (*self._unknown, *(LiveSearch(url=s.address, note=note) for s in self._sources))
        deadline = time.monotonic() + _SECONDS
        unasked = (source for source in self._sources if _digest(queries) not in source.memory())
        lookups = {source: _Lookup(source, query, queries, deadline) for source in unasked}
        for lookup in lookups.values():
            lookup.start()
        if lookups:  # indexing needs it, and it loads while the sites answer
            import_module("knownfix.ingest.derive")
        while time.monotonic() < deadline and (
            busy := [x for x in lookups.values() if x.is_alive()]
        ):
            fetched = sum(len(lookup.records) for lookup in lookups.values())
            self._progress(f"Fetching threads from {busy[0].source.name}", fetched, None)
            busy[0].join(_TICK_SECONDS)
        searches = (
            lookups[s].finish() if s in lookups else LiveSearch(url=s.address, cached=True)
            for s in self._sources
        )
        return (*self._unknown, *searches)


class LiveSource:
    """A repository, forum or question site, and the cache of what it has given."""

    def __init__(self, searcher: Searcher, target: Target) -> None:
        self.searcher, self.address, self.name = searcher, target.address, target.source
        label = re.sub(r"[^\w.]+", "-", self.name, flags=re.ASCII)[:_READABLE_CHARACTERS]
        self._folder = user_cache_path("knownfix") / "live" / f"{label}-{_digest([self.address])}"
        self._path, self._memory_path = self._folder / "knownfix.db", self._folder / "memory.json"

    def database(self) -> Path:
        """Made if missing or damaged. Only the user may read it: it can hold private threads."""
        if not (self._opens() and self._memory_path.exists()):
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.save([], {})
        return self._path

    def memory(self) -> dict[str, Any]:
        """What the lookups of the last day have learnt, each value with its time."""
        with suppress(OSError, ValueError, TypeError, AttributeError):
            entries = json.loads(self._memory_path.read_bytes()).items()
            return {k: (at, v) for k, (at, v) in entries if abs(time.time() - at) < _FRESH_SECONDS}
        return {}

    def save(self, records: Sequence[Record], learnt: dict[str, Any]) -> None:
        with FileLock(self._folder / "lock"):  # lookups that end together take turns
            if not self._opens():  # a cache is not worth mending
                remove_journals(self._path)
                self._path.unlink(missing_ok=True)
            memory = self.memory() if self._path.exists() else {}
            if records or not self._path.exists():
                from knownfix.ingest.derive import refresh
                from knownfix.store.save import save_all

                with writable(self._path) as db:
                    with db.atomic():
                        save_all(db, records, current=True)
                    refresh(db)
            memory |= {name: (time.time(), value) for name, value in learnt.items()}
            self._memory_path.write_text(json.dumps(memory), encoding="utf-8")

    def _opens(self) -> bool:
        with suppress(DatabaseError), closing(readable(self._path)):
            return True
        return False


def locate(name: str) -> LiveSource:
    """The source that an address, `github:owner/repo` or a package's name means. Sends nothing."""
    address = _address_of(name.strip())
    for searcher in _SEARCHERS:
        if target := searcher.locate(address):
            return LiveSource(searcher, target)
    raise InputError("A source is a package's name, github:OWNER/REPO or a site's address.")


class _Lookup(threading.Thread):
    """One source's part in a lookup. A site that hangs is left behind, with what it gave."""

    def __init__(
        self, source: LiveSource, query: Query, queries: list[str], deadline: float
    ) -> None:
        super().__init__(daemon=True)
        self.source = source
        self._known = {name: value for name, (_, value) in source.memory().items()}
        self._job = Search(
            address=source.address,
            http=LookupHttp(MOST_REQUESTS, deadline),
            queries=queries,
            closeness=partial(closeness, query),
            memory=dict(self._known),
        )
        self.records: list[Record] = []
        self._failure = TOO_SLOW

    def run(self) -> None:
        try:
            with closing(self._job.http), suppress(BudgetError):
                for record in self.source.searcher.search(self._job):
                    self.records.append(record)
            self._failure = ""
        except KnownfixError as failure:
            self._failure = str(failure)
        except UNREADABLE:
            self._failure = "Its reply is not what that kind of site gives."

    def finish(self) -> LiveSearch:
        job, failure, records = self._job, self._failure, [*self.records]
        keys = [record.key for record in records if isinstance(record, Thread)]
        learnt = {k: value for k, value in {**job.memory}.items() if self._known.get(k) != value}
        # With a remark, such as that a token would find more, it is worth asking again.
        is_settled = not (failure or job.notes)
        learnt |= dict.fromkeys([*keys, _digest(job.queries)] if is_settled else keys, True)
        self.source.save(records, learnt)
        return LiveSearch(
            url=self.source.address,
            sent=tuple(dict.fromkeys(job.sent)),
            threads=len(keys),
            note=" ".join(job.notes),
            failure=failure,
        )


def _address_of(name: str) -> str:
    if "://" in name or is_github_shorthand(name):
        return tidy_address(name)
    if stackexchange.locate(name):
        return name
    if package := find_package(name):
        if not package.repository:
            raise InputError(
                f"The package {name} names no GitHub repository. Give its forum's address instead."
            )
        return package.repository
    if re.fullmatch(r"[\w-]+/[\w.-]+", name):
        return GITHUB_PREFIX + name
    host, slash, path = name.partition("/")
    if re.fullmatch(r"[\w.-]+(?:\.[a-z]{2,}|:\d+)", host):
        return tidy_address(origin_of_host(host) + slash + path)
    shown = name if re.fullmatch(r"[\w@./+-]{1,80}", name) and "@" not in name[1:] else "that name"
    raise InputError(
        f"No installed package is called {shown}."
        " Name its tracker as github:OWNER/REPO, or give its forum's address."
    )


def _digest(texts: Sequence[str]) -> str:
    return hashlib.sha256(json.dumps(texts).encode()).hexdigest()[:16]
