"""A temporary file for records that wait for others, and may be too many for memory."""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from knownfix.exceptions import DatabaseError

Key = str | int


class Spool:
    """Lists of JSON values, each under a table's name and a key. Add all before reading any."""

    def __init__(self) -> None:
        # SQLite deletes a file with no name when it is closed, and when the process is killed.
        self._conn = sqlite3.connect("")
        self._conn.execute("PRAGMA journal_mode = OFF")
        self._conn.execute("CREATE TABLE rows (table_id INTEGER, key, value TEXT)")
        self._table_ids: dict[str, int] = {}
        self._is_indexed = False

    def close(self) -> None:
        self._conn.close()

    def add(self, table: str, rows: Iterable[tuple[Key, Any]]) -> None:
        table_id = self._table_ids.setdefault(table, len(self._table_ids))
        with _room_explained():
            self._conn.executemany(
                "INSERT INTO rows VALUES (?, ?, ?)",
                ((table_id, key, json.dumps(value)) for key, value in rows),
            )

    def keys(self, table: str) -> Iterator[Key]:
        rows = self._select("SELECT DISTINCT key FROM rows WHERE table_id = ? ORDER BY key", table)
        return (key for (key,) in rows)

    def values(self, table: str, key: Key) -> list[Any]:
        """In the order in which they were added."""
        query = "SELECT value FROM rows WHERE table_id = ? AND key = ? ORDER BY rowid"
        return [json.loads(value) for (value,) in self._select(query, table, key)]

    def _select(self, query: str, table: str, *parameters: Key) -> sqlite3.Cursor:
        if not self._is_indexed:
            with _room_explained():
                self._conn.execute("CREATE INDEX rows_by_key ON rows (table_id, key)")
            self._is_indexed = True
        return self._conn.execute(query, [self._table_ids.get(table), *parameters])


@contextmanager
def _room_explained() -> Iterator[None]:
    try:
        yield
    except sqlite3.OperationalError as error:
        raise DatabaseError(
            f"Cannot write a temporary file ({error}): set TMPDIR to a folder with more room."
        ) from error
