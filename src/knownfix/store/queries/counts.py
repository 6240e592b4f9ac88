"""What a database holds, counted by source."""

import json
import sqlite3
from collections.abc import Sequence
from typing import NamedTuple

from knownfix.model.dates import END_OF_TIME

# `:sources` is a JSON list of ids, where none means all.
IN_SOURCES = "(:sources = '[]' OR threads.source_id IN (SELECT value FROM json_each(:sources)))"
_THREADS = "threads JOIN sources ON sources.id = source_id"


class SourceCount(NamedTuple):
    name: str
    kind: str
    threads: int
    posts: int
    with_error: int
    with_fix: int  # a known one
    private: int
    newest: str


class Subject(NamedTuple):
    """A category or a tag of one source."""

    source: str
    name: str
    threads: int
    is_tag: bool = False


def count_sources(
    conn: sqlite3.Connection,
    source_ids: Sequence[int] = (),
    start: str = "",
    end: str = END_OF_TIME,
    *,
    public: bool = False,
) -> list[SourceCount]:
    """Each source, or each of these, that has threads opened between two times. Largest first."""
    rows = conn.execute(
        f"""
        SELECT name, kind, count(*), sum(post_count),
            sum(EXISTS (SELECT 1 FROM errors WHERE thread_id = threads.id)),
            sum(EXISTS (SELECT 1 FROM fixes WHERE thread_id = threads.id AND known)),
            sum(private), max(max(created_at, updated_at))
        FROM {_THREADS} WHERE +created_at BETWEEN :start AND :end AND {IN_SOURCES}
            AND NOT (private AND :public)
        GROUP BY sources.id ORDER BY 3 DESC, name
        """,
        {"sources": json.dumps(source_ids), "start": start, "end": end, "public": public},
    )
    return [SourceCount(*row) for row in rows]


def count_categories(conn: sqlite3.Connection) -> list[Subject]:
    """The largest first."""
    rows = conn.execute(
        f"SELECT name, category, count(*) FROM {_THREADS} WHERE category != ''"
        " GROUP BY source_id, category ORDER BY 3 DESC, category"
    )
    return [Subject(*row) for row in rows]


def count_tags(conn: sqlite3.Connection) -> list[Subject]:
    """The commonest first."""
    rows = conn.execute(
        f"""
        SELECT name, value, sum(uses) FROM (
            SELECT name, tags, count(*) AS uses FROM {_THREADS} GROUP BY source_id, tags
        ), json_each(tags)
        GROUP BY name, value ORDER BY 3 DESC, value
        """
    )
    return [Subject(source, tag, threads, is_tag=True) for source, tag, threads in rows]


def count_private_threads(conn: sqlite3.Connection) -> int:
    [(count,)] = conn.execute("SELECT count(*) FROM threads WHERE private")
    return int(count)


def count_rows(conn: sqlite3.Connection, table: str) -> int:
    [(count,)] = conn.execute(f"SELECT count(*) FROM {table}")
    return int(count)
