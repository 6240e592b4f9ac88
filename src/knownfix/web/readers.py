"""The threads that read the database for the pages, so that the event loop never waits."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

from knownfix.knowledge_base import KnowledgeBase
from knownfix.store.connection import explained, readable, snapshot
from knownfix.web.overview import Overview, OverviewCache

T = TypeVar("T")

_QUICK_THREADS = 3
_SLOW_THREADS = 2


class Reader:
    """One thread's connections. A `KnowledgeBase` serves one caller at a time."""

    def __init__(self, path: Path, overview: Callable[[], Overview]) -> None:
        self.known = KnowledgeBase(path)
        self.conn = readable(path)
        self.overview = overview


class Readers:
    """Two queues, so that a short request never stands in line behind long logs."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._quick = ThreadPoolExecutor(_QUICK_THREADS, "knownfix")
        self._slow = ThreadPoolExecutor(_SLOW_THREADS, "knownfix-logs")
        self._own = threading.local()
        self._overview = OverviewCache(path)

    async def run(self, work: Callable[[Reader], T], *, slow: bool = False) -> T:
        pool = self._slow if slow else self._quick
        return await asyncio.get_running_loop().run_in_executor(pool, self._in_thread, work)

    def _in_thread(self, work: Callable[[Reader], T]) -> T:
        if not hasattr(self._own, "reader"):
            self._own.reader = Reader(self._path, self._overview.current)
        with explained(self._path), snapshot(self._own.reader.conn):
            return work(self._own.reader)
