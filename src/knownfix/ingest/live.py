"""Asking a project's own sites at lookup time, and keeping what they give in a cache.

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

from knownfix.exceptions import InputError, KnownfixError
from knownfix.http.client import TOO_SLOW, BudgetError, LookupHttp
from knownfix.http.urls import origin_of_host
from knownfix.ingest.config import tidy_address
from knownfix.model.answer import LiveSearch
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
from knownfix.store.connection import writable

MOST_SOURCES = 10
MOST_REQUESTS = 20

# Any other address is taken for a forum's, so that comes last.
_SEARCHERS: tuple[Searcher, ...] = (github, stackexchange, discourse)
_SECONDS = 8  # for all requests. Indexing and the lookup itself take the rest of ten.
_FRESH_SECONDS = 24 * 60 * 60
_READABLE_CHARACTERS = 60


class LiveSources:
    """The sources that the user named. A name that means none does not silence the others."""

    def __init__(self, names: Iterable[str]) -> None:
        self._sources: list[LiveSource] = []
        self._unknown: list[LiveSearch] = []
        for name in dict.fromkeys(names):
            try:
                source = locate(name)
            except InputError as problem:
                self._unknown.append(LiveSearch(source="", failure=str(problem)))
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
            return (*self._unknown, *(LiveSearch(source=s.name, note=note) for s in self._sources))
        deadline = time.monotonic() + _SECONDS
        unasked = (source for source in self._sources if _digest(queries) not in source.memory())
        lookups = {source: _Lookup(source, query, queries, deadline) for source in unasked}
        for lookup in lookups.values():
            lookup.start()
        if lookups:  # indexing needs these, and they load while the sites answer
            import_module("knownfix.ingest.derive")
            import_module("sklearn.feature_extraction.text")
        searches = (
            lookups[s].finish() if s in lookups else LiveSearch(source=s.name, cached=True)
            for s in self._sources
        )
        return (*self._unknown, *searches)


class LiveSource:
    """A repository, forum or question site, and the cache of what it has given."""

    def __init__(self, searcher: Searcher, target: Target) -> None:
        self.searcher, self.address, self.name = searcher, target.address, target.source
        readable = re.sub(r"[^\w.]+", "-", self.name, flags=re.ASCII)[:_READABLE_CHARACTERS]
        self._folder = (
            user_cache_path("knownfix") / "live" / f"{readable}-{_digest([self.address])}"
        )

    def database(self) -> Path:
        """It is made if missing. Only the user may read it, as it can hold private threads."""
        path = self._folder / "knownfix.db"
        if not path.exists():
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.save([], {})
        return path

    def memory(self) -> dict[str, Any]:
        """What the lookups of the last day have learnt, each value with its time."""
        with suppress(OSError, ValueError, TypeError, AttributeError):
            entries = json.loads((self._folder / "memory.json").read_bytes()).items()
            return {k: (at, v) for k, (at, v) in entries if abs(time.time() - at) < _FRESH_SECONDS}
        return {}

    def save(self, records: Sequence[Record], learnt: dict[str, Any]) -> None:
        path = self._folder / "knownfix.db"
        with FileLock(self._folder / "lock"):  # lookups that end together take turns
            memory = self.memory() if path.exists() else {}
            if records or not path.exists():
                from knownfix.ingest.derive import refresh
                from knownfix.store.save import save_all

                with writable(path) as db:
                    with db.atomic():
                        save_all(db, records, current=True)
                    refresh(db)
            memory |= {name: (time.time(), value) for name, value in learnt.items()}
            (self._folder / "memory.json").write_text(json.dumps(memory), encoding="utf-8")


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
        self._source, self._deadline = source, deadline
        self._known = {name: value for name, (_, value) in source.memory().items()}
        self._job = Search(
            address=source.address,
            http=LookupHttp(MOST_REQUESTS, deadline),
            queries=queries,
            closeness=partial(closeness, query),
            memory=dict(self._known),
        )
        self._records: list[Record] = []
        self._failure = TOO_SLOW

    def run(self) -> None:
        try:
            with closing(self._job.http), suppress(BudgetError):
                for record in self._source.searcher.search(self._job):
                    self._records.append(record)
            self._failure = ""
        except KnownfixError as failure:
            self._failure = str(failure)
        except UNREADABLE:
            self._failure = "Its reply is not what that kind of site gives."

    def finish(self) -> LiveSearch:
        self.join(max(self._deadline - time.monotonic(), 0))
        job, failure, records = self._job, self._failure, [*self._records]
        keys = [record.key for record in records if isinstance(record, Thread)]
        learnt = {k: value for k, value in {**job.memory}.items() if self._known.get(k) != value}
        # With a remark, such as that a token would find more, it is worth asking again.
        is_settled = not (failure or job.notes)
        learnt |= dict.fromkeys([*keys, _digest(job.queries)] if is_settled else keys, True)
        self._source.save(records, learnt)
        return LiveSearch(
            source=self._source.name,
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
