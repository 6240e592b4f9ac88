"""Redirect an error's old address to its new one.

The address holds a hash of the signature, and signatures change as extraction improves. So
the errors are noted before all are derived again, and afterwards each signature that has gone
is traced, through its lines, to the one that its threads now have for them.
"""

import re
import sqlite3
from collections import Counter
from contextlib import suppress
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

_REMEMBER = "INSERT OR IGNORE INTO former_errors SELECT signature_id, thread_id, line FROM errors"
_MOST_THREADS_TRACED = 9
# The share of the shorter line's words that the other must have, to be the same line.
_LEAST_OVERLAP = 0.6


class Redirect(NamedTuple):
    new_id: int | None  # None if no thread has it as an error any more
    thread_id: int | None  # a thread that had it, if that is still here


def redirect_of(conn: sqlite3.Connection, old_id: int) -> Redirect | None:
    """What became of a signature that is not here, if it ever was."""
    row = conn.execute(
        """
        SELECT signatures.id, threads.id FROM moved_errors
        LEFT JOIN signatures ON signatures.id = new_id
        LEFT JOIN threads ON threads.id = thread_id
        WHERE old_id = ?
        """,
        [old_id],
    ).fetchone()
    return Redirect(*row) if row else None


def remember_errors(conn: sqlite3.Connection) -> None:
    """Call before emptying the derived tables."""
    tables = conn.execute("SELECT 1 FROM sqlite_master WHERE name = 'errors' AND type = 'table'")
    if tables.fetchall():
        with suppress(sqlite3.OperationalError):  # a damaged table must not stop its own mending
            conn.execute(_REMEMBER)


def remember_errors_of(conn: sqlite3.Connection, thread_id: int) -> None:
    """Call when a note changes how one thread's errors are read."""
    conn.execute(f"{_REMEMBER} WHERE thread_id = ?", [thread_id])


def redirect_former_errors(conn: sqlite3.Connection) -> None:
    """Call once every thread has been derived."""
    gone = conn.execute(
        "SELECT signature_id, thread_id, CAST(line AS BLOB) FROM former_errors"
        " WHERE signature_id NOT IN (SELECT id FROM signatures) ORDER BY signature_id, thread_id"
    )
    moves = []
    for old_id, rows in groupby(gone, itemgetter(0)):
        reports = list(rows)[:_MOST_THREADS_TRACED]
        successors = (_successor(conn, thread_id, line) for _, thread_id, line in reports)
        votes = Counter(filter(None, successors))
        moves.append((old_id, max(votes, key=votes.__getitem__, default=None), reports[0][1]))
    if moves:
        conn.executemany("INSERT OR REPLACE INTO moved_errors VALUES (?, ?, ?)", moves)
        conn.execute(
            "UPDATE moved_errors SET new_id = later.new_id FROM moved_errors AS later"
            " WHERE later.old_id = moved_errors.new_id"
            " AND later.old_id NOT IN (SELECT id FROM signatures)"
        )
    conn.execute("DELETE FROM former_errors")


def _successor(conn: sqlite3.Connection, thread_id: int, old_line: bytes) -> int | None:
    """The signature that the thread now has for this line, which may be cut differently."""
    old = _words(old_line.decode(errors="replace"))
    likeness = {}
    rows = conn.execute("SELECT signature_id, line FROM errors WHERE thread_id = ?", [thread_id])
    for signature_id, line in rows:
        new = _words(line)
        if (shared := len(old & new)) and shared >= _LEAST_OVERLAP * min(len(old), len(new)):
            likeness[signature_id] = shared / len(old | new)
    return max(likeness, key=likeness.__getitem__, default=None)


def _words(line: str) -> set[str]:
    return set(re.findall(r"\w+", line.lower()))
