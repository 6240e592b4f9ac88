"""What the site's pages read: threads, signatures, and additions to Datasette's SQL."""

import re
import sqlite3
from collections.abc import Sequence
from typing import NamedTuple

from knownfix.model.fix import Evidence, Fix
from knownfix.store.derived import FIX_COLUMNS, fix_from_row
from knownfix.store.threads import is_no_section

# The rows of the thread `:id`, and then those of its duplicates.
_IN_GROUP = (
    "thread_id IN (SELECT :id UNION ALL SELECT thread_id FROM duplicates WHERE original_id = :id)"
    " ORDER BY thread_id != :id"
)
_HEADINGS = (
    "SELECT threads.id, threads.url, title, name, threads.created_at"
    " FROM threads JOIN sources ON sources.id = source_id"
)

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


class Heading(NamedTuple):
    """A thread without its posts."""

    thread_id: int
    url: str
    title: str
    source: str
    created_at: str


def source_names(conn: sqlite3.Connection) -> list[str]:
    """Of the sources that have threads."""
    rows = conn.execute(
        "SELECT name FROM sources WHERE EXISTS (SELECT 1 FROM threads WHERE source_id = sources.id)"
        " ORDER BY name COLLATE NOCASE"
    )
    return [name for (name,) in rows]


def load_licences(conn: sqlite3.Connection) -> dict[str, str]:
    """The licence of each source that names one."""
    return dict(conn.execute("SELECT name, licence FROM sources WHERE licence != ''"))


def load_heading(conn: sqlite3.Connection, thread_id: int) -> Heading | None:
    row = conn.execute(f"{_HEADINGS} WHERE threads.id = ?", [thread_id]).fetchone()
    return Heading(*row) if row else None


def original_of(conn: sqlite3.Connection, thread_id: int) -> Heading | None:
    """The thread that this one repeats, if it is a duplicate."""
    row = conn.execute(
        f"{_HEADINGS} JOIN duplicates ON original_id = threads.id WHERE thread_id = ?", [thread_id]
    ).fetchone()
    return Heading(*row) if row else None


def duplicates_of(conn: sqlite3.Connection, thread_id: int) -> list[Heading]:
    """Newest first."""
    rows = conn.execute(
        f"{_HEADINGS} JOIN duplicates ON thread_id = threads.id WHERE original_id = ?"
        " ORDER BY threads.created_at DESC",
        [thread_id],
    )
    return [Heading(*row) for row in rows]


def find_fix(conn: sqlite3.Connection, thread_id: int, url: str) -> int | None:
    """The id of the fix with this address, in a thread or else in one of its duplicates."""
    row = conn.execute(
        f"SELECT id FROM fixes WHERE url = :url AND {_IN_GROUP}", {"id": thread_id, "url": url}
    ).fetchone()
    return int(row[0]) if row else None


def load_fix(conn: sqlite3.Connection, thread_id: int, fix_id: int) -> Fix | None:
    """What `find_fix` found, unless it is gone or no longer worth showing."""
    row = conn.execute(
        f"SELECT {', '.join(FIX_COLUMNS)} FROM fixes WHERE id = :fix AND NOT weak AND {_IN_GROUP}",
        {"id": thread_id, "fix": fix_id},
    ).fetchone()
    return fix_from_row(row) if row else None


class Signature(NamedTuple):
    id: int
    text: str
    kind: str
    code: str
    generic: bool
    thread_count: int


class Occurrence(NamedTuple):
    """The error in one thread."""

    thread_id: int
    title: str
    source: str
    post: int
    line: str
    created_at: str
    evidence: Evidence | None  # of its known fix


class Remedy(NamedTuple):
    """A fix or a suggestion, with the thread where it met the error."""

    thread_id: int
    title: str
    source: str
    fix: Fix


def load_signature(conn: sqlite3.Connection, signature_id: int) -> Signature | None:
    row = conn.execute(
        "SELECT id, signature, kind, code, generic, thread_count FROM signatures WHERE id = ?",
        [signature_id],
    ).fetchone()
    return Signature(*row) if row else None


def load_occurrences(conn: sqlite3.Connection, signature_id: int) -> list[Occurrence]:
    """Newest first."""
    rows = conn.execute(
        f"""
        SELECT threads.id, title, name, errors.post, line, errors.created_at, evidence FROM errors
        JOIN threads ON threads.id = errors.thread_id
        JOIN sources ON sources.id = errors.source_id
        LEFT JOIN fixes ON fixes.id = fix_id
        WHERE signature_id = ? AND {is_no_section("errors")} ORDER BY errors.created_at DESC
        """,
        [signature_id],
    )
    return [Occurrence(*row) for row in rows]


def line_in_thread(conn: sqlite3.Connection, signature_id: int, thread_id: int) -> str:
    """As a thread or else one of its duplicates prints the error; `""` if none does."""
    row = conn.execute(
        f"SELECT line FROM errors WHERE signature_id = :signature AND {_IN_GROUP}",
        {"signature": signature_id, "id": thread_id},
    ).fetchone()
    return str(row[0]) if row else ""


def load_remedies(conn: sqlite3.Connection, signature: Signature) -> list[Remedy]:
    """Each once, known fixes first, under its own thread rather than one that borrows it."""
    rows = conn.execute(
        f"""
        SELECT threads.id, title, name, {", ".join(f"fixes.{name}" for name in FIX_COLUMNS)}
        FROM errors
        JOIN threads ON threads.id = errors.thread_id
        JOIN sources ON sources.id = errors.source_id
        JOIN fixes ON fixes.thread_id = errors.thread_id
        WHERE signature_id = ? AND NOT weak
            AND ? IN (SELECT value FROM json_each(fixes.signatures))
        ORDER BY NOT known, evidence != 'moderator', objection != '',
            confidence DESC, via != '', fixes.created_at DESC, fixes.id
        """,
        [signature.id, signature.text],
    )
    remedies: dict[str, Remedy] = {}
    for thread_id, title, source, *columns in rows:
        fix = fix_from_row(columns)
        remedies.setdefault(fix.url, Remedy(thread_id, title, source, fix))
    return list(remedies.values())


def best_answered(conn: sqlite3.Connection, limit: int) -> list[tuple[str, str | None]]:
    """The kind and a short line of some errors, first those with confirmed fixes."""
    return conn.execute(
        """
        SELECT kind, (SELECT line FROM errors WHERE signature_id = often.id
            AND NOT consequence ORDER BY fix_id IS NULL, length(line))
        FROM (SELECT id, kind, thread_count FROM signatures WHERE NOT generic
            ORDER BY fixed_count DESC, thread_count DESC LIMIT ?) AS often
        ORDER BY kind = 'other', (
            SELECT count(*) FROM errors JOIN fixes ON fixes.id = fix_id
            WHERE signature_id = often.id AND +evidence IN ('moderator', 'accepted', 'confirmed')
        ) DESC, thread_count DESC
        """,
        [limit],
    ).fetchall()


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
