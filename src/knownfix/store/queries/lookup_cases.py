"""The threads whose outcome says what a lookup should have found on the day they were opened."""

import sqlite3
from collections.abc import Iterator
from typing import NamedTuple


class CaseThread(NamedTuple):
    thread_id: int
    url: str
    opened: str
    originals: frozenset[str]  # the addresses of the older threads that it was sent to


def repeated_reports(conn: sqlite3.Connection, most: int) -> list[CaseThread]:
    """The newest threads that were called a duplicate of an older one, or were sent to one.

    In an issue tracker, a mere link is as often to another problem.
    """
    rows = conn.execute(
        """
        SELECT later.id, later.url, later.created_at, group_concat(earlier.url, char(10))
        FROM referrals
        JOIN threads AS later ON later.id = thread_id
        JOIN threads AS earlier ON earlier.id = target_id
        WHERE earlier.created_at < later.created_at AND earlier.created_at != ''
            AND (kind != 'link' OR later.url NOT LIKE '%/issues/%')
        GROUP BY later.id ORDER BY later.created_at DESC LIMIT ?
        """,
        [most],
    )
    return [CaseThread(id_, url, day, frozenset(urls.split("\n"))) for id_, url, day, urls in rows]


def first_reports(conn: sqlite3.Connection, most: int) -> list[CaseThread]:
    """The newest threads that open with an error, that a change fixed, and that name no other."""
    rows = conn.execute(
        """
        SELECT id, url, created_at FROM threads
        WHERE id IN (SELECT thread_id FROM fixes WHERE evidence = 'merged' AND via = '')
            AND id IN (SELECT thread_id FROM errors WHERE post = 1)
            AND id NOT IN (SELECT thread_id FROM referrals)
            AND created_at != ''
        ORDER BY created_at DESC LIMIT ?
        """,
        [most],
    )
    return [CaseThread(id_, url, opened, frozenset()) for id_, url, opened in rows]


def threads_with_errors(conn: sqlite3.Connection, most: int) -> list[int]:
    """The newest threads that open with an error."""
    rows = conn.execute(
        "SELECT DISTINCT thread_id FROM errors WHERE post = 1 ORDER BY thread_id DESC LIMIT ?",
        [most],
    )
    return [thread_id for (thread_id,) in rows]


def threads_by_age(conn: sqlite3.Connection) -> list[tuple[int, str, str]]:
    """Each thread's id, address and time, oldest first."""
    return conn.execute("SELECT id, url, created_at FROM threads ORDER BY created_at").fetchall()


def titles_and_signatures(conn: sqlite3.Connection) -> Iterator[str]:
    rows = conn.execute("SELECT title FROM threads UNION ALL SELECT signature FROM signatures")
    return (line for (line,) in rows)


def thread_keys(conn: sqlite3.Connection) -> dict[int, str]:
    return dict(conn.execute("SELECT id, key FROM threads ORDER BY key"))
