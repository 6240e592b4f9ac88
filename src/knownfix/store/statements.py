"""SQL for bulk writes, handed straight to sqlite3."""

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
    for start in range(0, len(rows), _ROWS_PER_STATEMENT):
        some = rows[start : start + _ROWS_PER_STATEMENT]
        statement = f"{_insert(table, columns, len(some))} ON CONFLICT DO NOTHING"
        conn.execute(statement, [value for row in some for value in row])


def json_list(texts: Sequence[str]) -> str:
    return json.dumps(texts, ensure_ascii=False) if texts else "[]"


def upsert(table: str, key: Sequence[str], columns: Sequence[str]) -> str:
    """Insert a row, or update it if it differs. The values are the key's, then the columns'."""
    old, new = ", ".join(columns), ", ".join(f"excluded.{column}" for column in columns)
    return (
        f"{_insert(table, [*key, *columns])} ON CONFLICT ({', '.join(key)})"
        f" DO UPDATE SET ({old}) = ({new}) WHERE ({old}) IS NOT ({new})"
    )


def _insert(table: str, columns: Sequence[str], row_count: int = 1) -> str:
    row = f"({', '.join('?' * len(columns))})"
    return f"INSERT INTO {table} ({', '.join(columns)}) VALUES {', '.join([row] * row_count)}"
