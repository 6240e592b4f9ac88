"""What a database holds, counted by source."""

import sqlite3
from typing import NamedTuple


class SourceCount(NamedTuple):
    name: str
    kind: str
    threads: int
    posts: int
    with_error: int
    with_fix: int
    private: int
    newest: str


def count_sources(conn: sqlite3.Connection) -> list[SourceCount]:
    """Each source that has threads, largest first."""
    rows = conn.execute(
        """
        SELECT name, kind, count(*), sum(post_count),
            sum(EXISTS (SELECT 1 FROM errors WHERE thread_id = threads.id)),
            sum(EXISTS (SELECT 1 FROM fixes WHERE thread_id = threads.id)),
            sum(private), max(max(created_at, updated_at))
        FROM threads JOIN sources ON sources.id = source_id
        GROUP BY sources.id ORDER BY 3 DESC, name
        """
    )
    return [SourceCount(*row) for row in rows]


def count_rows(conn: sqlite3.Connection, table: str) -> int:
    [(count,)] = conn.execute(f"SELECT count(*) FROM {table}")
    return int(count)
