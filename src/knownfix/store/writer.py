"""The connection for writing. It migrates the file, and waits for other writers."""

import sqlite3
import time
from collections.abc import Callable, Generator
from contextlib import contextmanager

from sqlite_utils import Database, Migrations

from knownfix.store import schema, stamps
from knownfix.store.hidden import apply_all_hiding
from knownfix.store.pending import begin_rebuild
from knownfix.store.redirects import remember_errors

_PAUSE_SECONDS = 0.05


class Writer(Database):
    """A database whose transactions queue for the write lock."""

    def __init__(self, conn: sqlite3.Connection, wait_seconds: float, *, is_migrated: bool) -> None:
        super().__init__(conn, execute_plugins=False)
        self._wait_seconds = wait_seconds
        # SQLite ignores Ctrl-C while it waits, so it waits briefly and we retry.
        conn.execute("PRAGMA busy_timeout = 500")
        # With the log, lookups go on during a write, and see the state before it.
        self._when_free("PRAGMA journal_mode = WAL")
        conn.execute("PRAGMA synchronous = NORMAL")
        if not is_migrated:
            _migrate(self)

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


def _migrate(db: Database) -> None:
    """Bring the kept tables to today's format, all at once or not at all."""
    migrations = Migrations("knownfix")
    scripts = {"create_kept_tables": schema.first_format(), **schema.later_migrations()}
    for name, script in scripts.items():
        migrations(name=name)(_migration(script))
    with db.atomic():
        is_new = not db.table_names()
        migrations.apply(db)
        db.execute(f"PRAGMA application_id = {stamps.APPLICATION_ID}")
        db.execute(f"PRAGMA user_version = {stamps.FORMAT}")
        if is_new:
            reset_derived(db)
        else:
            apply_all_hiding(db.conn)


def reset_derived(db: Database) -> None:
    """Empty the derived tables, and have the next refresh fill them for every thread."""
    remember_errors(db.conn)
    for name in schema.derived_tables():
        db[name].drop(ignore=True)
    db.executescript(schema.derived())
    begin_rebuild(db.conn)
    db.execute("INSERT OR REPLACE INTO versions VALUES ('derived', ?)", [stamps.DERIVED])


def _migration(script: str) -> Callable[[Database], None]:
    def run(db: Database) -> None:
        db.executescript(script)

    return run
