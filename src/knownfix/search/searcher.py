"""One open database, with its index kept in memory between lookups."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from knownfix.ingest.sync.declared import Declarations
from knownfix.ingest.upgrade import open_up_to_date
from knownfix.model.answer import Answer
from knownfix.notes.lookup import notes_within, with_notes_first, without_ignored
from knownfix.notes.notebook import Notebook
from knownfix.search.filters import Filters
from knownfix.search.index.reading import Index
from knownfix.search.installed import Installed
from knownfix.search.lookup import look_up
from knownfix.search.merge import TermCounts
from knownfix.search.query import Query, with_stored_signature
from knownfix.store.connection import data_version, explained, snapshot
from knownfix.store.moderation.notes import load_notes
from knownfix.store.threads.loading import find_thread


class Searcher:
    """It sees each finished write, and serves one caller at a time."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._conn = open_up_to_date(path)
        self._declarations = Declarations(path)
        self._turn = threading.Lock()
        self._loaded: tuple[int, Index] | None = None
        self._notes: tuple[int, Notebook] | None = None

    def answer(
        self, query: Query, filters: Filters, limit: int, installed: Installed, like: str = ""
    ) -> Answer:
        """`like` is the address of the thread that the query was made from, if it was."""
        with self.reading() as conn:
            if like:
                filters = replace(filters, except_thread=find_thread(conn, like) or 0)
            else:
                query = with_stored_signature(conn, query)
            notebook = notes_within(conn, self._notebook(), filters)
            query = without_ignored(notebook, query)
            found = look_up(conn, self._index(), query, filters, limit, installed)
            noted = with_notes_first(conn, notebook, found, limit)
        if noted is found:
            return found
        return installed.applied_to(noted, query.environment, filters.before)

    def term_counts(self, text: str) -> TermCounts:
        with self.reading():
            return TermCounts.of(self._index(), text)

    def notebook(self) -> Notebook:
        with self.reading():
            return self._notebook()

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        with self._turn, explained(self.path):
            self._declarations.obey(self._conn)
            with snapshot(self._conn):
                yield self._conn

    def close(self) -> None:
        with self._turn:
            self._conn.close()

    def _index(self) -> Index:
        version = data_version(self._conn)
        if self._loaded is None or self._loaded[0] != version:
            self._loaded = (version, Index(self._conn))
        return self._loaded[1]

    def _notebook(self) -> Notebook:
        version = data_version(self._conn)
        if self._notes is None or self._notes[0] != version:
            self._notes = (version, Notebook(load_notes(self._conn)))
        return self._notes[1]
