"""The lookup that the command line, the site and Python programs share."""

import os
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import date
from pathlib import Path
from typing import Self

from knownfix.exceptions import InputError
from knownfix.ingest.upgrade import open_up_to_date
from knownfix.model.answer import Answer
from knownfix.model.dates import moment
from knownfix.search.filters import Filters
from knownfix.search.index.reading import Index
from knownfix.search.query import read_query, with_stored_signature
from knownfix.search.rank.ranking import answer
from knownfix.store.connection import explained, snapshot

DEFAULT_LIMIT = 5
MOST_RESULTS = 1000


class KnowledgeBase:
    """An open database. It sees each finished write, and threads may share it.

    >>> with KnowledgeBase("index/knownfix.db") as known:
    ...     answer = known.similar("OSError: [Errno 28] No space left on device")
    """

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._path = Path(path)
        self._conn = open_up_to_date(self._path)
        self._turn = threading.Lock()
        self._loaded: tuple[int, Index] | None = None

    def similar(
        self,
        text: str | Iterable[str],
        *,
        limit: int = DEFAULT_LIMIT,
        source: str | None = None,
        fixed: bool = False,
        before: str | date | None = None,
        after: str | date | None = None,
    ) -> Answer:
        """The threads that match an error, a log or a few words, best first, with their fixes.

        `text` may also be an open file or other chunks of text, which are read as a stream.
        `before` and `after` limit when a thread was opened; `fixed` keeps those with a fix.
        """
        filters = _filters(source, fixed, before, after)
        _check(limit)
        query = read_query(text)
        with self._current_index() as index:
            query = with_stored_signature(self._conn, query)
            return answer(self._conn, index, query, filters, limit)

    def similar_to_thread(
        self,
        url: str,
        *,
        limit: int = DEFAULT_LIMIT,
        source: str | None = None,
        fixed: bool = False,
        before: str | date | None = None,
        after: str | date | None = None,
    ) -> Answer:
        """The other threads that are like the stored one at this address."""
        from knownfix.search.thread_query import thread_query  # reading markup is slow to import

        _check(limit)
        with self._current_index() as index:
            thread_id, query = thread_query(self._conn, url)
            filters = _filters(source, fixed, before, after, thread_id)
            return answer(self._conn, index, query, filters, limit)

    def close(self) -> None:
        with self._turn:
            self._conn.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @contextmanager
    def _current_index(self) -> Iterator[Index]:
        with self._turn, explained(self._path), snapshot(self._conn):
            [(version,)] = self._conn.execute("PRAGMA data_version")
            if self._loaded is None or self._loaded[0] != version:
                self._loaded = (version, Index(self._conn))
            yield self._loaded[1]


def _filters(
    source: str | None,
    fixed: bool,
    before: str | date | None,
    after: str | date | None,
    except_thread: int = 0,
) -> Filters:
    return Filters(
        source=source or "",
        fixed=fixed,
        before=moment(before) if before else "",
        after=moment(after) if after else "",
        except_thread=except_thread,
    )


def _check(limit: int) -> None:
    if not 1 <= limit <= MOST_RESULTS:
        raise InputError(f"The limit must be from 1 to {MOST_RESULTS:,}.")
