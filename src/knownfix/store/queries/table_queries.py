"""The SQL that the site adds to Datasette's own, for its table pages."""

import re
import sqlite3
from collections.abc import Sequence

# Datasette's own condition unpacks each thread's list, and makes the facets run out of time.
# This one says the same, and the index answers it.
HAS_TAG = (
    "tags IN (SELECT list FROM (SELECT DISTINCT tags AS list FROM threads)"
    " WHERE :tag IN (SELECT value FROM json_each(list)))"
)
# For each column that points to a row: that row's table, and the column that stands for it.
LABELS = {
    "source_id": ("sources", "name"),
    "thread_id": ("threads", "title"),
    "original_id": ("threads", "title"),
    "signature_id": ("signatures", "signature"),
}
_ONE_SORT_KEY = re.compile(r"( order by [^\s,()]+(?: desc)?)( limit \d+)$")


def application_id(conn: sqlite3.Connection) -> int:
    return int(conn.execute("PRAGMA application_id").fetchone()[0])


def table_names(conn: sqlite3.Connection) -> list[str]:
    return [name for (name,) in conn.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]


def rows_labelled(conn: sqlite3.Connection, column: str, pattern: str, limit: int) -> list[int]:
    """The ids that a column of `LABELS` shows as this `LIKE` pattern, escaped by backslashes."""
    table, labels = LABELS[column]
    query = rf"SELECT id FROM {table} WHERE {labels} LIKE ? ESCAPE '\' LIMIT ?"
    return [row_id for (row_id,) in conn.execute(query, [pattern, limit])]


def with_ties_ordered(query: str, keys: Sequence[str]) -> str:
    """The query for a table's first page, in the order that the later pages count on."""
    columns = ", ".join(map(_quoted, keys)) or "rowid"
    return _ONE_SORT_KEY.sub(lambda end: f"{end[1]}, {columns}{end[2]}", query)


def tag_counts_query(rows: str, column: str, limit: int) -> str:
    """The commonest tags of a query's rows. They share few lists, so those are counted first."""
    return f"""
        SELECT value, sum(uses) FROM (
            SELECT {_quoted(column)} AS list, count(*) AS uses FROM ({rows}) GROUP BY 1
        ), json_each(list)
        GROUP BY value ORDER BY 2 DESC, value LIMIT {limit}
    """


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
