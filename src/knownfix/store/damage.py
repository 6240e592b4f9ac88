"""Looking for damage after a failure, to tell a damaged file from a bug of ours."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from knownfix.search.index.checking import is_consistent
from knownfix.store import schema, vetting
from knownfix.store.connection import is_intact, is_up_to_date, snapshot

# Somebody is waiting for the message, so a very large file is not read to its end.
_SECONDS = 5
_STEPS_BETWEEN_CLOCKS = 10_000


class Damage(NamedTuple):
    fault: str
    is_derived: bool = False  # so indexing again mends it


_UNREADABLE = Damage("SQLite cannot read all of it")


def find_damage(path: Path) -> Damage | None:
    """The first fault that a few seconds of reading can show."""
    deadline = time.monotonic() + _SECONDS
    try:
        with closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)) as conn:
            conn.set_progress_handler(lambda: time.monotonic() > deadline, _STEPS_BETWEEN_CLOCKS)
            with snapshot(conn):
                return next(_faults(conn), None)
    except sqlite3.OperationalError:  # out of time, or it cannot be opened now
        return None
    except (sqlite3.DatabaseError, UnicodeDecodeError):
        return _UNREADABLE


def _faults(conn: sqlite3.Connection) -> Iterator[Damage]:
    is_current = is_up_to_date(conn)
    if is_current and (fault := vetting.derived_fault(conn)):
        yield Damage(fault, is_derived=True)
    derived = schema.derived_tables()
    for table in (*derived, *schema.kept_tables()):
        is_bad = " OR ".join(_bad_values(conn, table))
        if is_bad and conn.execute(f"SELECT 1 FROM {table} WHERE {is_bad}").fetchone():
            yield Damage(f"the table {table} has a bad value", table in derived)
    if is_current and not is_consistent(conn):
        yield Damage("its index has a bad value", is_derived=True)
    if not is_intact(conn):
        yield _UNREADABLE


def _bad_values(conn: sqlite3.Connection, table: str) -> Iterator[str]:
    """The conditions that no row of this table meets as knownfix wrote it."""
    columns = conn.execute(
        "SELECT name, lower(type) FROM pragma_table_info(?) WHERE type != ''", [table]
    )
    for name, declared in columns:
        yield f"typeof(\"{name}\") NOT IN ('{declared}', 'null')"
        if name in schema.JSON_LIST_COLUMNS and declared == "text":
            yield f"NOT json_valid({name})"
