"""Whole sources: their names, their licences, and who may see their threads."""

import json
import sqlite3
from collections.abc import Sequence


def source_urls(conn: sqlite3.Connection) -> dict[str, str]:
    """Each source's address, by its name."""
    return dict(conn.execute("SELECT name, url FROM sources"))


def threads_in(conn: sqlite3.Connection, source: str) -> list[int]:
    rows = conn.execute(
        "SELECT threads.id FROM threads JOIN sources ON sources.id = source_id WHERE name = ?",
        [source],
    )
    return [thread_id for (thread_id,) in rows]


def was_removed(conn: sqlite3.Connection, key: str) -> bool:
    return bool(conn.execute("SELECT 1 FROM removed WHERE key = ?", [key]).fetchall())


def set_licence(conn: sqlite3.Connection, source: str, licence: str) -> None:
    conn.execute("UPDATE sources SET licence = ? WHERE name = ?", [licence, source])


def make_private(conn: sqlite3.Connection, thread_ids: Sequence[int]) -> None:
    conn.execute(
        "UPDATE threads SET private = 1"
        " WHERE NOT private AND id IN (SELECT value FROM json_each(?))",
        [json.dumps(thread_ids)],
    )


def delete_if_empty(conn: sqlite3.Connection, source: str) -> None:
    conn.execute(
        "DELETE FROM sources WHERE name = ?"
        " AND NOT EXISTS (SELECT 1 FROM threads WHERE source_id = sources.id)",
        [source],
    )
