"""The threads that read the database for the pages, and the overview that they share."""

import asyncio
import sqlite3
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property, lru_cache, partial
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import NamedTuple, TypeVar

from knownfix.knowledge_base import KnowledgeBase
from knownfix.maintain.problems import Problem, load_problems
from knownfix.maintain.triage import ReplyDraft, draft_for
from knownfix.store.connection import data_version, explained, readable, snapshot
from knownfix.store.queries.pages import best_answered
from knownfix.store.queries.reports import (
    SourceCount,
    Subject,
    count_categories,
    count_sections,
    count_sources,
    count_tags,
)

_MAIN_SUBJECTS = 12
_SAMPLES = 4
_SOURCES_KEPT = 2
_CANDIDATES = 200
_MOST_TRIED = 12
_MOST_DRAFTS = 10_000
_SAMPLE_LENGTHS = range(25, 111)

T = TypeVar("T")

_QUICK_THREADS = 3
_SLOW_THREADS = 2


class Overview(NamedTuple):
    sources: list[SourceCount]
    categories: list[Subject]
    tags: list[Subject]
    samples: list[str]
    sections: int  # of documentation

    @property
    def main_subjects(self) -> list[Subject]:
        """Each source's largest categories, or else tags, taken in turn."""
        per_source = [
            [subject for subject in self.categories if subject.source == source.name]
            or [subject for subject in self.tags if subject.source == source.name]
            for source in self.sources[:_MAIN_SUBJECTS]
        ]
        return list(filter(None, chain(*zip_longest(*per_source))))[:_MAIN_SUBJECTS]


class Reader:
    """One thread's connections. A `KnowledgeBase` serves one caller at a time."""

    def __init__(self, path: Path, overview: Callable[[KnowledgeBase], Overview]) -> None:
        self.known = KnowledgeBase(path)
        self.conn = readable(path)
        self.overview = partial(overview, self.known)
        self._drafts = lru_cache(_MOST_DRAFTS)(lambda version, url: draft_for(self.known, url))
        self._problems = lru_cache(_SOURCES_KEPT)(
            lambda source, _: load_problems(self.conn, source)
        )

    def problems(self, source: str) -> list[Problem]:
        """Grouping reads every thread, so its result is kept until the database changes."""
        return self._problems(source, data_version(self.conn))

    def draft(self, url: str) -> ReplyDraft | None:
        """Every page of the queue needs all the drafts, so they are kept until the next write."""
        return self._drafts(data_version(self.conn), url)


class Readers:
    """Two queues, so that a short request never stands in line behind long logs."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._quick = ThreadPoolExecutor(_QUICK_THREADS, "knownfix")
        self._slow = ThreadPoolExecutor(_SLOW_THREADS, "knownfix-logs")
        self._own = threading.local()
        self._overview = _OverviewCache(path)

    async def run(self, work: Callable[[Reader], T], *, slow: bool = False) -> T:
        pool = self._slow if slow else self._quick
        return await asyncio.get_running_loop().run_in_executor(pool, self._in_thread, work)

    def _in_thread(self, work: Callable[[Reader], T]) -> T:
        if not hasattr(self._own, "reader"):
            self._own.reader = Reader(self._path, self._overview.current)
        with explained(self._path), snapshot(self._own.reader.conn):
            return work(self._own.reader)


class _OverviewCache:
    """An overview counts every thread, so all readers share one until the database changes."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._turn = threading.Lock()
        self._loaded: tuple[int, Overview] | None = None

    def current(self, known: KnowledgeBase) -> Overview:
        with self._turn, snapshot(self._conn):
            version = data_version(self._conn)
            if self._loaded is None or self._loaded[0] != version:
                self._loaded = (version, _load_overview(self._conn, known))
            return self._loaded[1]

    @cached_property
    def _conn(self) -> sqlite3.Connection:
        """Its own, since the versions of two connections cannot be compared."""
        return readable(self._path)


def _load_overview(conn: sqlite3.Connection, known: KnowledgeBase) -> Overview:
    return Overview(
        count_sources(conn),
        count_categories(conn),
        count_tags(conn),
        _samples(conn, known),
        sum(count_sections(conn).values()),
    )


def _samples(conn: sqlite3.Connection, known: KnowledgeBase) -> list[str]:
    """Short lines of errors that a lookup has advice for, of as many kinds as there are."""
    candidates = best_answered(conn, _CANDIDATES)
    fitting = [(kind, line) for kind, line in candidates if line and len(line) in _SAMPLE_LENGTHS]
    first_of_kind: dict[str, str] = {}
    for kind, line in fitting:
        first_of_kind.setdefault(kind, line)
    lines = dict.fromkeys([*first_of_kind.values(), *(line for _, line in fitting)])
    answered = (line for line in islice(lines, _MOST_TRIED) if known.similar(line).advice)
    return list(islice(answered, _SAMPLES))
