"""Sources and threads, as the site names them in its lists."""

import sqlite3
from typing import NamedTuple

from knownfix.model.fix import Fix
from knownfix.store.derived.fixes import FIX_COLUMNS, fix_from_row

# The rows of the thread `:id`, and then those of its duplicates.
IN_GROUP = (
    "thread_id IN (SELECT :id UNION ALL SELECT thread_id FROM duplicates WHERE original_id = :id)"
    " ORDER BY thread_id != :id"
)
_HEADINGS = (
    "SELECT threads.id, threads.url, title, name, threads.created_at"
    " FROM threads JOIN sources ON sources.id = source_id"
)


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
        f"SELECT id FROM fixes WHERE url = :url AND {IN_GROUP}", {"id": thread_id, "url": url}
    ).fetchone()
    return int(row[0]) if row else None


def load_fix(conn: sqlite3.Connection, thread_id: int, fix_id: int) -> Fix | None:
    """What `find_fix` found, unless it is gone or no longer worth showing."""
    row = conn.execute(
        f"SELECT {', '.join(FIX_COLUMNS)} FROM fixes WHERE id = :fix AND NOT weak AND {IN_GROUP}",
        {"id": thread_id, "fix": fix_id},
    ).fetchone()
    return fix_from_row(row) if row else None
