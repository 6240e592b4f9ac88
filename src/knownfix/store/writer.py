"""A connection for writing, made to share its file with readers and other writers."""

import sqlite3
import time
from collections.abc import Generator
from contextlib import contextmanager

from sqlite_utils import Database

from knownfix.store.migrations import migrate

_LOG_ATTEMPTS = 50


class Writer(Database):
    """A database whose transactions queue for the write lock."""

    def __init__(self, conn: sqlite3.Connection, *, is_current: bool) -> None:
        super().__init__(conn, execute_plugins=False)
        _use_write_ahead_log(conn)
        conn.execute("PRAGMA synchronous = NORMAL")
        if not is_current:
            migrate(self)

    @contextmanager
    def atomic(self) -> Generator[Database, None, None]:
        if self.conn.in_transaction:
            with super().atomic():
                yield self
            return
        # After a plain BEGIN, a writer that has read fails at once if another one wrote.
        self.conn.execute("BEGIN IMMEDIATE")
        try:
            yield self
            self.commit()
        finally:
            self.rollback()


def _use_write_ahead_log(conn: sqlite3.Connection) -> None:
    """With the log, lookups go on during a write, and see the state before it."""
    for attempts_left in reversed(range(_LOG_ATTEMPTS)):
        try:
            conn.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            # When two processes switch a new file at once, SQLite refuses one without waiting.
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or not attempts_left:
                raise
            time.sleep(0.1)
