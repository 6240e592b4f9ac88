"""What the database knows of one signature, across its threads."""

import sqlite3
from typing import NamedTuple

from knownfix.model.fix import Evidence, Fix
from knownfix.store.derived.fixes import FIX_COLUMNS, fix_from_row
from knownfix.store.queries.listings import IN_GROUP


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
        """
        SELECT threads.id, title, name, errors.post, line, errors.created_at, evidence FROM errors
        JOIN threads ON threads.id = errors.thread_id
        JOIN sources ON sources.id = errors.source_id
        LEFT JOIN fixes ON fixes.id = fix_id
        WHERE signature_id = ? ORDER BY errors.created_at DESC
        """,
        [signature_id],
    )
    return [Occurrence(*row) for row in rows]


def line_in_thread(conn: sqlite3.Connection, signature_id: int, thread_id: int) -> str:
    """As a thread or else one of its duplicates prints the error; `""` if none does."""
    row = conn.execute(
        f"SELECT line FROM errors WHERE signature_id = :signature AND {IN_GROUP}",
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
    """The kind and a short line of some errors, first those whose fixes people vouched for."""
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
