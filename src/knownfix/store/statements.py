"""Bulk writes, handed straight to sqlite3: sqlite-utils takes four times as long a row."""

import json
import sqlite3
from collections.abc import Sequence
from typing import Any

Row = tuple[Any, ...]

_ROWS_PER_STATEMENT = 500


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
