"""A connection for writing, made to share its file with readers and other writers."""

import sqlite3
import time
from collections.abc import Generator
from contextlib import contextmanager

from sqlite_utils import Database

from knownfix.store.migrations import migrate

_PAUSE_SECONDS = 0.05


class Writer(Database):
    """A database whose transactions queue for the write lock."""

    def __init__(self, conn: sqlite3.Connection, wait_seconds: float, *, is_migrated: bool) -> None:
        super().__init__(conn, execute_plugins=False)
        self._wait_seconds = wait_seconds
        # SQLite's own waiting is deaf to Ctrl-C, so it gets only a moment at a time.
        conn.execute("PRAGMA busy_timeout = 500")
        # With the log, lookups go on during a write, and see the state before it.
        self._when_free("PRAGMA journal_mode = WAL")
        conn.execute("PRAGMA synchronous = NORMAL")
        if not is_migrated:
            migrate(self)

    @contextmanager
    def atomic(self) -> Generator[Database, None, None]:
        if self.conn.in_transaction:
            with super().atomic():
                yield self
            return
        # After a plain BEGIN, a writer that has read fails at once if another one wrote.
        self._when_free("BEGIN IMMEDIATE")
        try:
            yield self
            self.commit()
        finally:
            self.rollback()

    def _when_free(self, statement: str) -> None:
        deadline = time.monotonic() + self._wait_seconds
        while True:
            try:
                self.conn.execute(statement)
                return
            except sqlite3.OperationalError as error:
                if "BUSY" not in error.sqlite_errorname or time.monotonic() > deadline:
                    raise
            time.sleep(_PAUSE_SECONDS)
