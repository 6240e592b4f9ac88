"""The threads that changed or went since the derived tables were last brought up to date."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager


def mark_pending(conn: sqlite3.Connection, thread_id: int) -> None:
    """Have the next refresh derive this thread again."""
    conn.execute("INSERT OR IGNORE INTO pending VALUES (?)", [thread_id])


def count_pending(conn: sqlite3.Connection) -> int:
    [(count,)] = conn.execute("SELECT count(*) FROM pending")
    return int(count)


def next_pending(conn: sqlite3.Connection, most: int) -> list[int]:
    """The threads that `taking_pending` will take next."""
    rows = conn.execute("SELECT thread_id FROM main.pending ORDER BY 1 LIMIT ?", [most])
    return [thread_id for (thread_id,) in rows]


@contextmanager
def noting_changes(conn: sqlite3.Connection) -> Iterator[set[int]]:
    """A set that gains each pending thread which this connection marks again."""
    changed: set[int] = set()
    conn.create_function("note_change", 1, changed.add)
    conn.execute(
        "CREATE TEMP TRIGGER IF NOT EXISTS on_change BEFORE INSERT ON main.pending"
        " WHEN new.thread_id IN main.pending BEGIN SELECT note_change(new.thread_id); END"
    )
    yield changed
    conn.execute("DROP TRIGGER on_change")


@contextmanager
def taking_pending(conn: sqlite3.Connection, most: int) -> Iterator[list[int]]:
    """Take the next pending threads off the list, inside a transaction.

    Meanwhile a temporary table hides the list, so that `IN pending` means just those taken.
    """
    conn.execute("CREATE TEMP TABLE pending (thread_id INTEGER PRIMARY KEY)")
    conn.execute("INSERT INTO temp.pending SELECT * FROM main.pending ORDER BY 1 LIMIT ?", [most])
    conn.execute("DELETE FROM main.pending WHERE thread_id IN temp.pending")
    yield [thread_id for (thread_id,) in conn.execute("SELECT thread_id FROM temp.pending")]
    conn.execute("DROP TABLE temp.pending")


def begin_rebuild(conn: sqlite3.Connection) -> None:
    """Make every thread pending, and note that the derived tables are being filled from empty."""
    conn.execute("INSERT OR IGNORE INTO pending SELECT id FROM threads")
    conn.execute("INSERT OR REPLACE INTO versions VALUES ('rebuilding', 1)")


def is_rebuilding(conn: sqlite3.Connection) -> bool:
    return bool(conn.execute("SELECT 1 FROM versions WHERE name = 'rebuilding'").fetchall())


def end_rebuild(conn: sqlite3.Connection) -> None:
    conn.execute("DELETE FROM versions WHERE name = 'rebuilding'")
