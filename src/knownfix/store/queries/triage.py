"""The threads that wait for an answer."""

import json
import sqlite3
from collections.abc import Sequence
from typing import NamedTuple

# Few sources name their staff, so whoever has fixed so many threads of others counts as staff.
_FIXES_OF_A_HELPER = 5


class WaitingThread(NamedTuple):
    thread_id: int
    url: str
    title: str
    source: str
    category: str
    created_at: str
    replies: int
    private: bool
    is_dismissed: bool


def load_waiting_threads(
    conn: sqlite3.Connection, source_ids: Sequence[int], start: str, end: str
) -> list[WaitingThread]:
    """Open threads with no answer, newest first, from these sources or else from all.

    A reply from staff is an answer, as is anything that reads as a fix, a suggestion or an
    explanation, or that the asker has replied to. Staff and bots do not wait for one.
    """
    rows = conn.execute(
        """
        WITH helpers AS MATERIALIZED (
            SELECT threads.source_id, fixes.author FROM fixes JOIN threads ON threads.id = thread_id
            WHERE known AND via = '' AND fixes.author NOT IN ('', threads.author)
            GROUP BY 1, 2 HAVING count(DISTINCT thread_id) >= :fixes
        )
        SELECT threads.id, threads.url, title, name, category, threads.created_at, post_count - 1,
            private, threads.id IN dismissals
        FROM threads JOIN sources ON sources.id = source_id
        WHERE threads.created_at BETWEEN :start AND :end AND +state = 'open'
            AND (:sources = '[]' OR source_id IN (SELECT value FROM json_each(:sources)))
            AND NOT EXISTS (SELECT 1 FROM fixes WHERE thread_id = threads.id AND NOT weak)
            AND NOT EXISTS (SELECT 1 FROM duplicates WHERE thread_id = threads.id)
            AND NOT EXISTS (
                SELECT 1 FROM posts WHERE thread_id = threads.id AND (
                    accepted OR role = 'staff' OR role = 'bot' AND number = 1
                    OR (threads.source_id, posts.author) IN helpers
                )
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
        {
            "sources": json.dumps(source_ids),
            "start": start,
            "end": end,
            "fixes": _FIXES_OF_A_HELPER,
        },
    )
    return list(map(WaitingThread._make, rows))


def has_reply_saying(conn: sqlite3.Connection, thread_id: int, words: str) -> bool:
    query = "SELECT 1 FROM posts WHERE thread_id = ? AND number > 1 AND instr(body, ?)"
    return bool(conn.execute(query, [thread_id, words]).fetchall())
