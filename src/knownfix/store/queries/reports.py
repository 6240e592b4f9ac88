"""Each thread under its main error, and the threads that wait for an answer."""

import json
import sqlite3
from collections.abc import Sequence
from typing import NamedTuple

from knownfix.model.dates import END_OF_TIME
from knownfix.store.queries.counts import IN_SOURCES

_MOST_YEARS = 30


class ErrorThread(NamedTuple):
    """A thread with its main error."""

    thread_id: int
    url: str
    title: str
    source: str
    created_at: str
    is_fixed: bool  # it has a known fix
    is_open: bool
    line: str
    signature: str
    family: str
    kind: str
    note: str  # the name of the note that the error belongs to
    fix_url: str  # this and the next two are of the known fix for the error, in this thread
    fixed_at: str
    fixed_in: str
    version_of: str  # the first thing whose version the asker gave with the error
    version: str
    private: bool


class WaitingThread(NamedTuple):
    thread_id: int
    url: str
    title: str
    source: str
    created_at: str
    replies: int
    private: bool


def load_error_threads(conn: sqlite3.Connection, source_ids: Sequence[int]) -> list[ErrorThread]:
    """Newest first, from these sources or else from all.

    The main error is the most telling of the first post that has any, or one there that has a
    note. A generic line, or one that only follows from another, needs a note to count.
    """
    rows = conn.execute(
        f"""
        SELECT threads.id, threads.url, threads.title, sources.name, threads.created_at,
            EXISTS (SELECT 1 FROM fixes WHERE thread_id = threads.id AND known), state = 'open',
            line, signature, family, errors.kind, coalesce(notes.name, ''),
            coalesce(fixes.url, ''), coalesce(fixes.created_at, ''), coalesce(fixes.fixed_in, ''),
            coalesce(had.name, ''), coalesce(had.version, ''), threads.private
        FROM threads
        CROSS JOIN errors ON errors.id = (
            SELECT errors.id FROM errors
            JOIN signatures ON signatures.id = signature_id
            LEFT JOIN note_errors ON error_id = errors.id
            WHERE errors.thread_id = threads.id
                AND (note_id IS NOT NULL OR NOT (generic OR consequence))
            ORDER BY post, note_id IS NULL, position LIMIT 1
        )
        JOIN sources ON sources.id = threads.source_id
        JOIN signatures ON signatures.id = signature_id
        LEFT JOIN note_errors ON error_id = errors.id
        LEFT JOIN notes ON notes.id = note_id
        LEFT JOIN fixes ON fixes.id = fix_id
        LEFT JOIN thread_versions AS had
            ON had.thread_id = threads.id AND had.position = 1 AND errors.post = 1
        WHERE {IN_SOURCES} ORDER BY threads.created_at DESC, threads.id
        """,
        {"sources": json.dumps(source_ids)},
    )
    return list(map(ErrorThread._make, rows))


def load_waiting_threads(
    conn: sqlite3.Connection, source_ids: Sequence[int], start: str, end: str
) -> list[WaitingThread]:
    """Open threads that begin with an error and have no answer, newest first.

    A reply from staff is an answer, as is anything that reads as a fix, a suggestion or an
    explanation, or that the asker has replied to. Staff and bots do not wait for one.
    """
    rows = conn.execute(
        f"""
        SELECT threads.id, threads.url, title, name, threads.created_at, post_count - 1, private
        FROM threads JOIN sources ON sources.id = source_id
        WHERE threads.created_at BETWEEN :start AND :end AND {IN_SOURCES} AND +state = 'open'
            AND EXISTS (SELECT 1 FROM errors WHERE thread_id = threads.id AND post = 1)
            AND NOT EXISTS (SELECT 1 FROM fixes WHERE thread_id = threads.id AND NOT weak)
            AND NOT EXISTS (SELECT 1 FROM duplicates WHERE thread_id = threads.id)
            AND NOT EXISTS (
                SELECT 1 FROM posts
                WHERE thread_id = threads.id AND (role = 'staff' OR role = 'bot' AND number = 1)
            )
            AND NOT EXISTS (
                SELECT 1 FROM posts WHERE thread_id = threads.id AND author = threads.author
                    AND number > (
                        SELECT min(number) FROM posts
                        WHERE thread_id = threads.id AND author != threads.author AND role != 'bot'
                    )
            )
        ORDER BY threads.created_at DESC, threads.id
        """,
        {"sources": json.dumps(source_ids), "start": start, "end": end},
    )
    return list(map(WaitingThread._make, rows))


def has_post_saying(conn: sqlite3.Connection, thread_id: int, words: str) -> bool:
    query = "SELECT 1 FROM posts WHERE thread_id = ? AND instr(body, ?)"
    return bool(conn.execute(query, [thread_id, words]).fetchall())


def load_years(conn: sqlite3.Connection) -> list[str]:
    """The latest years in which a thread was opened, newest first."""
    years = [END_OF_TIME]
    while years[-1] and len(years) <= _MOST_YEARS:
        query = "SELECT substr(max(created_at), 1, 4) FROM threads WHERE created_at < ?"
        years += conn.execute(query, years[-1:]).fetchone()
    return list(filter(None, years[1:]))
