"""The threads that changed or went since the derived tables were last brought up to date."""

import sqlite3


def mark_pending(conn: sqlite3.Connection, thread_id: int) -> None:
    """Have the next refresh derive this thread again."""
    conn.execute("INSERT OR IGNORE INTO pending VALUES (?)", [thread_id])


def pending_ids(conn: sqlite3.Connection) -> list[int]:
    return [thread_id for (thread_id,) in conn.execute("SELECT thread_id FROM pending")]


def clear_pending(conn: sqlite3.Connection) -> None:
    conn.execute("DELETE FROM pending")
