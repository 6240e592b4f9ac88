"""Whole sources: their names, their licences and their threads."""

import sqlite3


def source_urls(conn: sqlite3.Connection) -> dict[str, str]:
    """Each source's address, by its name."""
    return dict(conn.execute("SELECT name, url FROM sources"))


def threads_in(conn: sqlite3.Connection, source: str, *, public_only: bool = False) -> list[int]:
    rows = conn.execute(
        "SELECT threads.id FROM threads JOIN sources ON sources.id = source_id"
        " WHERE name = ? COLLATE NOCASE AND NOT (private AND ?)",
        [source, public_only],
    )
    return [thread_id for (thread_id,) in rows]


def was_removed(conn: sqlite3.Connection, key: str) -> bool:
    return bool(conn.execute("SELECT 1 FROM removed WHERE key = ?", [key]).fetchall())


def set_licence(conn: sqlite3.Connection, source: str, licence: str) -> None:
    conn.execute("UPDATE sources SET licence = ? WHERE name = ?", [licence, source])


def delete_if_empty(conn: sqlite3.Connection, source: str) -> None:
    conn.execute(
        "DELETE FROM sources WHERE name = ?"
        " AND NOT EXISTS (SELECT 1 FROM threads WHERE source_id = sources.id)",
        [source],
    )
