"""What a lookup reads about its candidates, for all of them at once.

A candidate is a thread's id, with the id of its signature that matched, or 0.
Times are spelled as in threads, and `as_of` hides what happened later, unless it is `""`.
"""

import json
import sqlite3
from collections.abc import Sequence
from typing import NamedTuple

from knownfix.model.fix import Fix
from knownfix.store.fixes import FIX_COLUMNS, fix_from_row

_END_OF_TIME = "9999-12-31"


class Activity(NamedTuple):
    """What the community had done with a thread."""

    last_post: int | None  # by a person, in seconds
    pointers: int  # the threads that were sent to it
    original_id: int  # of a duplicate, or else 0
    original_source: int
    original_opened: int | None


class Details(NamedTuple):
    """A thread as a result shows it, and the error of the thread or duplicate that matched."""

    url: str
    title: str
    source: str
    created_at: str
    duplicates: tuple[str, ...]
    matched_title: str
    error_count: int
    line: str
    signature: str
    family: str
    reports: int  # how many threads have that signature
    frames: str  # a JSON list
    reply: Fix | None  # the best known fix, or else the best that was suggested or explained


class Wanted(NamedTuple):
    thread_id: int
    matched_id: int  # the thread itself, or one of its duplicates
    signature_id: int
    is_alike: bool  # then only a reply for that very error will do


def load_activity(
    conn: sqlite3.Connection, thread_ids: Sequence[int], as_of: str
) -> list[Activity]:
    rows = conn.execute(
        """
        SELECT
            (
                SELECT 0 + strftime('%s', created_at) FROM posts
                WHERE thread_id = value AND created_at < :until AND role != 'bot'
                ORDER BY created_at DESC LIMIT 1
            ),
            (SELECT count(*) FROM referrals WHERE target_id = value AND created_at < :until),
            coalesce(original.id, 0), coalesce(original.source_id, 0),
            0 + strftime('%s', original.created_at)
        FROM json_each(:ids)
        LEFT JOIN duplicates ON thread_id = value AND duplicates.created_at < :until
        LEFT JOIN threads AS original ON original.id = original_id
        """,
        {"ids": json.dumps(thread_ids), "until": as_of or _END_OF_TIME},
    )
    return list(map(Activity._make, rows))


def have_known_fix(conn: sqlite3.Connection, candidates: Sequence[tuple[int, int]]) -> list[bool]:
    """Whether each has a known fix for its signature or, if that is 0, any at all."""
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


_DETAILS = f"""
    WITH wanted (place, thread_id, matched_id, signature_id, is_alike) AS (
        SELECT key, json_extract(value, '$[0]'), json_extract(value, '$[1]'),
            json_extract(value, '$[2]'), json_extract(value, '$[3]')
        FROM json_each(:wanted) LIMIT -1
    )
    SELECT place, threads.url, threads.title, sources.name, threads.created_at,
        (
            SELECT group_concat(url, char(10)) FROM (
                SELECT url FROM duplicates JOIN threads AS later ON later.id = duplicates.thread_id
                WHERE original_id = threads.id AND duplicates.created_at < :until
                ORDER BY later.created_at
            )
        ),
        matched.title, (SELECT count(*) FROM errors WHERE errors.thread_id = matched.id),
        coalesce(line, ''), coalesce(signature, ''), coalesce(family, ''),
        coalesce(thread_count, 0), coalesce(frames, '[]'),
        {", ".join(f"fixes.{column}" for column in FIX_COLUMNS)}
    FROM wanted
    CROSS JOIN threads ON threads.id = wanted.thread_id
    CROSS JOIN threads AS matched ON matched.id = matched_id
    CROSS JOIN sources ON sources.id = threads.source_id
    LEFT JOIN errors ON errors.thread_id = matched_id AND errors.signature_id = wanted.signature_id
    LEFT JOIN signatures ON signatures.id = errors.signature_id
    LEFT JOIN fixes ON fixes.id = (
        SELECT id FROM fixes AS reply
        WHERE reply.thread_id = iif(is_alike, matched_id, threads.id) AND NOT weak
            AND (NOT is_alike OR signature IN (SELECT value FROM json_each(reply.signatures)))
        ORDER BY known DESC, position LIMIT 1
    )
"""


def load_details(
    conn: sqlite3.Connection, wanted: Sequence[Wanted], as_of: str
) -> dict[int, Details]:
    """By their places among the wanted. A thread that was deleted since indexing has none."""
    rows = conn.execute(_DETAILS, {"wanted": json.dumps(wanted), "until": as_of or _END_OF_TIME})
    found = {}
    for place, url, title, source, created_at, duplicates, *rest in rows:
        matched, reply = rest[: -len(FIX_COLUMNS)], rest[-len(FIX_COLUMNS) :]
        later = tuple(duplicates.split("\n")) if duplicates else ()
        fix = None if reply[0] is None else fix_from_row(reply)
        found[place] = Details._make([url, title, source, created_at, later, *matched, fix])
    return found


def load_source_names(conn: sqlite3.Connection) -> list[tuple[int, str, str, str]]:
    """Each source's id, name, address and kind."""
    return conn.execute("SELECT id, name, url, kind FROM sources ORDER BY name").fetchall()


def load_signature(conn: sqlite3.Connection, signature_id: int) -> tuple[str, str, int, str] | None:
    """Its kind, its code, whether it is generic, and its family."""
    rows = conn.execute(
        "SELECT kind, code, generic, family FROM signatures WHERE id = ?", [signature_id]
    ).fetchall()
    return rows[0] if rows else None
