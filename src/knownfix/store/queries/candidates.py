"""What a lookup reads about its candidates, for all of them at once.

Times are spelled as in threads, and `as_of` hides what happened later, unless it is `""`.
"""

import json
import sqlite3
from collections.abc import Sequence
from typing import NamedTuple

from knownfix.model.dates import END_OF_TIME
from knownfix.model.fix import Fix
from knownfix.store.derived.fixes import FIX_COLUMNS, fix_from_row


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
    needs_own_reply: bool  # one for that very error; if not, the thread's best will do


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
        {"ids": json.dumps(thread_ids), "until": as_of or END_OF_TIME},
    )
    return list(map(Activity._make, rows))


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


# Its parts are spelled so that SQLite needs no temporary table, which would cost more than they do.
_FIRST_REPLY = """(
    SELECT id FROM fixes AS reply
    WHERE reply.thread_id = iif(needs_own, matched.id, threads.id) AND {} AND (
        NOT needs_own OR EXISTS (SELECT 1 FROM json_each(reply.signatures) WHERE value = signature)
    )
    ORDER BY position LIMIT 1
)"""
_DETAILS = f"""
    SELECT place, threads.url, threads.title, sources.name, threads.created_at,
        (
            SELECT group_concat(later.created_at || ' ' || url, char(10))
            FROM duplicates JOIN threads AS later ON later.id = duplicates.thread_id
            WHERE original_id = threads.id AND duplicates.created_at < :until
        ),
        matched.title, (SELECT count(*) FROM errors WHERE errors.thread_id = matched.id),
        coalesce(line, ''), coalesce(signature, ''), coalesce(family, ''),
        coalesce(thread_count, 0), coalesce(frames, '[]'),
        {", ".join(f"fixes.{column}" for column in FIX_COLUMNS)}
    FROM (
        SELECT key AS place, value AS wanted, json_extract(value, '$[3]') AS needs_own
        FROM json_each(:wanted)
    )
    CROSS JOIN threads ON threads.id = json_extract(wanted, '$[0]')
    CROSS JOIN threads AS matched ON matched.id = json_extract(wanted, '$[1]')
    CROSS JOIN sources ON sources.id = threads.source_id
    LEFT JOIN errors
        ON errors.thread_id = matched.id AND signature_id = json_extract(wanted, '$[2]')
    LEFT JOIN signatures ON signatures.id = signature_id
    LEFT JOIN fixes ON fixes.id = coalesce(
        {_FIRST_REPLY.format("+known")}, {_FIRST_REPLY.format("NOT weak")}
    )
"""


def load_details(
    conn: sqlite3.Connection, wanted: Sequence[Wanted], as_of: str
) -> dict[int, Details]:
    """By their places among the wanted. A thread that was deleted since indexing has none."""
    rows = conn.execute(_DETAILS, {"wanted": json.dumps(wanted), "until": as_of or END_OF_TIME})
    found = {}
    for place, url, title, source, created_at, duplicates, *rest in rows:
        matched, reply = rest[: -len(FIX_COLUMNS)], rest[-len(FIX_COLUMNS) :]
        dated = sorted(duplicates.split("\n")) if duplicates else []
        later = tuple([line.partition(" ")[2] for line in dated])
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
