"""The threads that have one error, with the known fix of each."""

import sqlite3

from knownfix.model.answer import Json, fix_json
from knownfix.store.derived.errors import signature_id
from knownfix.store.derived.fixes import FIX_COLUMNS, fix_from_row

_KEYS = ("url", "title", "source", "created_at", "line", "private")


def threads_with_error(conn: sqlite3.Connection, signature: str) -> list[Json]:
    rows = conn.execute(
        f"""
        SELECT threads.url, title, sources.name, errors.created_at, line, private, fix_id,
            {", ".join(f"fixes.{column}" for column in FIX_COLUMNS)}
        FROM errors
        JOIN threads ON threads.id = errors.thread_id
        JOIN sources ON sources.id = errors.source_id
        LEFT JOIN fixes ON fixes.id = fix_id
        WHERE signature_id = ?
        """,
        [signature_id(signature)],
    )
    threads = []
    for row in rows:
        fix_id, *fix = row[len(_KEYS) :]
        known = None if fix_id is None else fix_json(fix_from_row(fix))
        thread = dict(zip(_KEYS, row, strict=False), fix=known)
        threads.append(thread | {"private": bool(thread["private"])})
    return threads
