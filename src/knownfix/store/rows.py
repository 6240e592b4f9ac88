"""Insert rows in bulk, and give them ids that outlast indexing and publishing.

A row's id is in its address on the site, so it must never come to mean another row.
"""

import json
import sqlite3
from collections.abc import Iterable, Sequence
from hashlib import blake2b
from typing import Any
from zlib import crc32

from knownfix.model.thread import Link

Row = tuple[Any, ...]

_ROWS_PER_STATEMENT = 500

# The thread's id stands above these, so that its rows lie together. JavaScript holds 53 bits.
_NAME_BITS = 24


def insert_all(
    conn: sqlite3.Connection, table: str, columns: Sequence[str], rows: Sequence[Sequence[Any]]
) -> None:
    """Insert the rows that are not there yet, many to a statement.

    A full-text index is written out after each statement, so one row at a time is slow.
    """
    row = f"({', '.join('?' * len(columns))})"
    for start in range(0, len(rows), _ROWS_PER_STATEMENT):
        some = rows[start : start + _ROWS_PER_STATEMENT]
        conn.execute(
            f"INSERT INTO {table} ({', '.join(columns)}) VALUES {', '.join([row] * len(some))}"
            " ON CONFLICT DO NOTHING",
            [value for values in some for value in values],
        )


def json_list(texts: Sequence[str]) -> str:
    return json.dumps(texts, ensure_ascii=False) if texts else "[]"


def row_ids(thread_id: int, names: Iterable[str]) -> list[int]:
    """An id for each name, where a name is what tells a row from the others of its thread."""
    taken: dict[int, None] = {}
    for name in names:
        low = crc32(name.encode(errors="replace"))
        while (row_id := thread_id << _NAME_BITS | low % (1 << _NAME_BITS)) in taken:
            low += 1
        taken[row_id] = None
    return list(taken)


def unused_ids(conn: sqlite3.Connection, table: str, count: int) -> range:
    """Rising ids that no row of `posts`, or of `sources`, has ever had."""
    [(last,)] = conn.execute(
        f"UPDATE last_ids SET id = max(id, (SELECT coalesce(max(id), 0) FROM {table})) + ?"
        " WHERE table_name = ? RETURNING id",
        [count, table],
    )
    return range(last - count + 1, last + 1)


def link_id(link: Link, *, from_thread: bool) -> int:
    """A hash, since a link can be stored before its thread has an id."""
    name = f"{link.thread_key} {link.url} {from_thread}".encode(errors="replace")
    return int.from_bytes(blake2b(name, digest_size=8).digest()) >> 11
