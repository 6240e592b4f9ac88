"""What a lookup reads about its candidate threads, for all of them at once.

Times are spelled as in threads, and `as_of` hides what happened later, unless it is `""`.
"""

import json
import sqlite3
from collections.abc import Sequence
from typing import NamedTuple

from knownfix.model.dates import END_OF_TIME
from knownfix.model.fix import Fix
from knownfix.model.thread import DOCUMENTATION
from knownfix.store.derived import FIX_COLUMNS, fix_from_row


class ThreadLink(NamedTuple):
    """A link from one stored thread to another."""

    place: int  # of the linking thread, among those asked for
    is_original: bool  # the target is the original of which that one is a duplicate
    target_id: int
    target_source: int
    target_opened: int | None  # in seconds


class Candidate(NamedTuple):
    """A thread, and its error that matched the query, if one did."""

    thread_id: int
    url: str
    title: str
    source: str
    created_at: str
    title_terms: bytes
    post_times: bytes
    links_to_it: int
    duplicates: int
    error_count: int
    line: str
    signature: str
    family: str
    frames: str  # a JSON list
    error_post: int
    error_position: int
    is_section: bool  # of documentation


def load_links(conn: sqlite3.Connection, thread_ids: Sequence[int], as_of: str) -> list[ThreadLink]:
    rows = conn.execute(
        """
        SELECT place, is_original, threads.id, source_id,
            0 + strftime('%s', threads.created_at)
        FROM (
            SELECT key AS place, 0 AS is_original, target_id FROM json_each(:ids)
            CROSS JOIN referrals ON thread_id = value AND created_at < :until
            UNION ALL SELECT key, 1, original_id FROM json_each(:ids)
            CROSS JOIN duplicates ON thread_id = value AND created_at < :until
        ) AS link
        CROSS JOIN threads ON threads.id = target_id
        """,
        {"ids": json.dumps(thread_ids), "until": as_of or END_OF_TIME},
    )
    return [*map(ThreadLink._make, rows)]


def load_candidates(
    conn: sqlite3.Connection, signature_ids: dict[int, int], as_of: str
) -> list[Candidate]:
    """Each of these threads that is still stored, with its error of that signature."""
    rows = conn.execute(
        """
        SELECT threads.id, threads.url, title, sources.name, threads.created_at,
            title_terms, post_times,
            (SELECT count(*) FROM referrals WHERE target_id = threads.id AND created_at < :until),
            (
                SELECT count(*) FROM duplicates
                WHERE original_id = threads.id AND created_at < :until
            ),
            error_count, coalesce(line, ''), coalesce(signature, ''), coalesce(family, ''),
            coalesce(frames, '[]'), coalesce(post, 0), coalesce(position, 0), sources.kind = :docs
        FROM json_each(:wanted) AS wanted
        CROSS JOIN threads ON threads.id = 0 + wanted.key
        CROSS JOIN summaries ON summaries.thread_id = threads.id
        CROSS JOIN sources ON sources.id = threads.source_id
        LEFT JOIN errors ON errors.thread_id = threads.id AND signature_id = wanted.value
        LEFT JOIN signatures ON signatures.id = signature_id
        """,
        {"wanted": json.dumps(signature_ids), "docs": DOCUMENTATION, "until": as_of or END_OF_TIME},
    )
    return [*map(Candidate._make, rows)]


def have_known_fix(conn: sqlite3.Connection, candidates: Sequence[tuple[int, int]]) -> list[bool]:
    """For pairs of ids: whether the thread has a known fix for the signature, or for 0 any."""
    rows = conn.execute(
        """
        SELECT CASE value WHEN 0
            THEN EXISTS (SELECT 1 FROM fixes WHERE thread_id = 0 + key AND known)
            ELSE EXISTS (
                SELECT 1 FROM errors
                WHERE thread_id = 0 + key AND signature_id = value AND +fix_id IS NOT NULL
            )
        END FROM json_each(?)
        """,
        [json.dumps(dict(candidates))],
    )
    return [bool(found) for (found,) in rows]


def load_reply(conn: sqlite3.Connection, thread_id: int, signature: str) -> Fix | None:
    """A thread's best known fix, or else its best suggestion: for this error, if one is given."""
    rows = conn.execute(
        f"SELECT {', '.join(FIX_COLUMNS)} FROM fixes WHERE thread_id = :id AND NOT weak AND ("
        " :signature = '' OR EXISTS (SELECT 1 FROM json_each(signatures) WHERE value = :signature)"
        ") ORDER BY NOT known, position LIMIT 1",
        {"id": thread_id, "signature": signature},
    ).fetchall()
    return fix_from_row(rows[0]) if rows else None


def load_duplicates(conn: sqlite3.Connection, thread_id: int, as_of: str) -> tuple[str, ...]:
    """The addresses of a thread's duplicates, oldest first."""
    rows = conn.execute(
        "SELECT url FROM duplicates JOIN threads ON threads.id = thread_id"
        " WHERE original_id = ? AND duplicates.created_at < ? ORDER BY threads.created_at, url",
        [thread_id, as_of or END_OF_TIME],
    )
    return tuple(url for (url,) in rows)


def load_source_names(conn: sqlite3.Connection) -> list[tuple[int, str, str, str]]:
    """Each source's id, name, address and kind."""
    return conn.execute("SELECT id, name, url, kind FROM sources ORDER BY name").fetchall()


def load_signature(conn: sqlite3.Connection, signature_id: int) -> tuple[str, str, int, str] | None:
    """Its kind, its code, whether it is generic, and its family."""
    rows = conn.execute(
        "SELECT kind, code, generic, family FROM signatures WHERE id = ?", [signature_id]
    ).fetchall()
    return rows[0] if rows else None
