"""The threads that read the database for the pages, so that the event loop never waits."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

from knownfix.knowledge_base import KnowledgeBase
from knownfix.store.connection import explained, readable, snapshot
from knownfix.store.queries.table_queries import data_version
from knownfix.web.overview import Overview, load_overview

T = TypeVar("T")

_QUICK_THREADS = 3
_SLOW_THREADS = 2


class Reader:
    """One thread's connections. A `KnowledgeBase` serves one caller at a time."""

    def __init__(self, path: Path) -> None:
        self.known = KnowledgeBase(path)
        self.conn = readable(path)
        self._overview: tuple[int, Overview] | None = None

    def overview(self) -> Overview:
        """It counts every thread, so it is kept until the database changes."""
        version = data_version(self.conn)
        if self._overview is None or self._overview[0] != version:
            self._overview = (version, load_overview(self.conn))
        return self._overview[1]


class Readers:
    """Two queues, so that a short request never stands in line behind long logs."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._quick = ThreadPoolExecutor(_QUICK_THREADS, "knownfix")
        self._slow = ThreadPoolExecutor(_SLOW_THREADS, "knownfix-logs")
        self._own = threading.local()

    async def run(self, work: Callable[[Reader], T], *, slow: bool = False) -> T:
        pool = self._slow if slow else self._quick
        return await asyncio.get_running_loop().run_in_executor(pool, self._in_thread, work)

    def _in_thread(self, work: Callable[[Reader], T]) -> T:
        if not hasattr(self._own, "reader"):
            self._own.reader = Reader(self._path)
        with explained(self._path), snapshot(self._own.reader.conn):
            return work(self._own.reader)
