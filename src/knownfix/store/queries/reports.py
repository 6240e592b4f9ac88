"""What status, reports, triage and evaluation read: counts and lists of threads."""

import json
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from knownfix.model.dates import END_OF_TIME
from knownfix.model.thread import DOCUMENTATION
from knownfix.model.urls import SECTION_SCHEME
from knownfix.store.threads import is_no_section

# `:sources` is a JSON list of ids, where none means all.
_IN_SOURCES = (
    "(:sources = '[]' OR threads.source_id IN (SELECT value FROM json_each(:sources)))"
    f" AND {is_no_section('threads')}"
)
_THREADS = "threads JOIN sources ON sources.id = source_id"


_MOST_YEARS = 30


class SourceCount(NamedTuple):
    name: str
    kind: str
    threads: int
    posts: int
    with_error: int
    with_fix: int  # a known one
    private: int
    newest: str


class Subject(NamedTuple):
    """A category or a tag of one source."""

    source: str
    name: str
    threads: int
    is_tag: bool = False


def count_sources(
    conn: sqlite3.Connection,
    source_ids: Sequence[int] = (),
    start: str = "",
    end: str = END_OF_TIME,
    *,
    public: bool = False,
) -> list[SourceCount]:
    """Each source, or each of these, that has threads opened between two times. Largest first."""
    rows = conn.execute(
        f"""
        SELECT name, kind, count(*), sum(post_count),
            sum(EXISTS (SELECT 1 FROM errors WHERE thread_id = threads.id)),
            sum(EXISTS (SELECT 1 FROM fixes WHERE thread_id = threads.id AND known)),
            sum(private), max(iif(updated_at <= :end, max(created_at, updated_at), created_at))
        FROM {_THREADS} WHERE +created_at BETWEEN :start AND :end AND {_IN_SOURCES}
            AND NOT (private AND :public)
        GROUP BY sources.id ORDER BY 3 DESC, name
        """,
        {"sources": json.dumps(source_ids), "start": start, "end": end, "public": public},
    )
    return [SourceCount(*row) for row in rows]


def count_categories(conn: sqlite3.Connection) -> list[Subject]:
    """The largest first."""
    rows = conn.execute(
        f"SELECT name, category, count(*) FROM {_THREADS} WHERE category != ''"
        " GROUP BY source_id, category ORDER BY 3 DESC, category"
    )
    return [Subject(*row) for row in rows]


def count_tags(conn: sqlite3.Connection) -> list[Subject]:
    """The commonest first."""
    rows = conn.execute(
        f"""
        SELECT name, value, sum(uses) FROM (
            SELECT name, tags, count(*) AS uses FROM {_THREADS} GROUP BY source_id, tags
        ), json_each(tags)
        GROUP BY name, value ORDER BY 3 DESC, value
        """
    )
    return [Subject(source, tag, threads, is_tag=True) for source, tag, threads in rows]


def count_private_threads(conn: sqlite3.Connection) -> int:
    [(count,)] = conn.execute("SELECT count(*) FROM threads WHERE private")
    return int(count)


def count_rows(conn: sqlite3.Connection, table: str) -> int:
    """Sections of documentation count as no threads, posts or reports."""
    reports = f"SELECT id FROM threads WHERE {is_no_section('threads')}"
    condition = {
        "threads": is_no_section(table),
        "errors": is_no_section(table),
        "posts": f"+thread_id IN ({reports})",
        "signatures": "thread_count",
    }.get(table, "1")
    [(count,)] = conn.execute(f"SELECT count(*) FROM {table} WHERE {condition}")
    return int(count)


def count_sections(conn: sqlite3.Connection) -> dict[str, int]:
    """For each source of documentation, by its name."""
    query = f"SELECT name, count(*) FROM {_THREADS} WHERE kind = ? GROUP BY name"
    return dict(conn.execute(query, [DOCUMENTATION]))


class ProblemThread(NamedTuple):
    """A thread with its main error. If it has none, the fields from `line` to `note` are empty."""

    thread_id: int
    key: str
    url: str
    title: str
    author: str
    source: str
    created_at: str
    replies: int
    is_fixed: bool  # it has a known fix for its error, or else for its question
    is_open: bool
    line: str
    signature: str
    family: str
    kind: str
    post: int  # that has the error
    is_specific: bool  # the error is neither generic nor a consequence
    note: str  # the name of the note that the error belongs to
    fix_url: str  # this and the next two are of the known fix for the error, in this thread
    fixed_at: str
    fixed_in: str
    version_of: str  # the first thing whose version the asker gave with the error
    version: str
    private: bool


def load_problem_threads(
    conn: sqlite3.Connection, source_ids: Sequence[int], *, public: bool = False
) -> list[ProblemThread]:
    """Newest first, from these sources or else from all.

    The main error is the most telling of the first post that has any, or one there that has a
    note. A generic line, or one that only follows from another, is the last resort.
    """
    rows = conn.execute(
        f"""
        SELECT threads.id, threads.key, threads.url, threads.title, threads.author, sources.name,
            threads.created_at, post_count - 1,
            CASE WHEN errors.id IS NULL
                THEN EXISTS (SELECT 1 FROM fixes WHERE thread_id = threads.id AND known)
                ELSE fixes.id IS NOT NULL
            END,
            state = 'open', coalesce(line, ''), coalesce(signature, ''), coalesce(family, ''),
            coalesce(errors.kind, ''), coalesce(errors.post, 0),
            coalesce(NOT (generic OR consequence), 0), coalesce(notes.name, ''),
            coalesce(fixes.url, ''), coalesce(fixes.created_at, ''), coalesce(fixes.fixed_in, ''),
            coalesce(had.name, ''), coalesce(had.version, ''), threads.private
        FROM threads
        CROSS JOIN sources ON sources.id = threads.source_id
        LEFT JOIN errors ON errors.id = (
            SELECT id FROM (
                SELECT errors.id, post, position, note_id,
                    note_id IS NULL AND (generic OR consequence) AS is_weak
                FROM errors
                JOIN signatures ON signatures.id = signature_id
                LEFT JOIN note_errors ON error_id = errors.id
                WHERE errors.thread_id = threads.id
            )
            WHERE post = 1 OR NOT is_weak ORDER BY is_weak, post, note_id IS NULL, position LIMIT 1
        )
        LEFT JOIN signatures ON signatures.id = signature_id
        LEFT JOIN note_errors ON error_id = errors.id
        LEFT JOIN notes ON notes.id = note_id
        LEFT JOIN fixes ON fixes.id = fix_id AND known
        LEFT JOIN thread_versions AS had
            ON had.thread_id = threads.id AND had.position = 1 AND errors.post = 1
        WHERE {_IN_SOURCES} AND NOT (threads.private AND :public)
        ORDER BY threads.created_at DESC, threads.key DESC
        """,
        {"sources": json.dumps(source_ids), "public": public},
    )
    return list(map(ProblemThread._make, rows))


def opening_posts(conn: sqlite3.Connection, thread_ids: Iterable[int]) -> Iterator[tuple[int, str]]:
    """Each thread's id, with its title and the start of its first post as it was written."""
    return conn.execute(
        "SELECT threads.id, title || char(10) || substr(body, 1, 4000)"
        " FROM json_each(?) CROSS JOIN threads ON threads.id = value"
        " CROSS JOIN posts ON thread_id = threads.id AND number = 1",
        [json.dumps(sorted(thread_ids))],
    )


def load_referrals(conn: sqlite3.Connection) -> list[tuple[int, int, bool]]:
    """Each link's thread and target, and whether the one was called a duplicate of the other."""
    return conn.execute(
        "SELECT thread_id, target_id, kind = 'duplicate' FROM referrals WHERE target_id IS NOT NULL"
    ).fetchall()


def load_years(conn: sqlite3.Connection) -> list[str]:
    """The latest years in which a thread was opened, newest first."""
    years = [END_OF_TIME]
    while years[-1] and len(years) <= _MOST_YEARS:
        query = "SELECT substr(max(created_at), 1, 4) FROM threads WHERE created_at < ?"
        years += conn.execute(query, years[-1:]).fetchone()
    return list(filter(None, years[1:]))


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
        f"""
        SELECT id, url, created_at FROM threads
        WHERE id IN (SELECT thread_id FROM fixes WHERE evidence = 'merged' AND via = '')
            AND id IN (SELECT thread_id FROM errors WHERE post = 1)
            AND id NOT IN (
                SELECT thread_id FROM referrals WHERE target_key NOT GLOB '{SECTION_SCHEME}*'
            )
            AND created_at != ''
        ORDER BY created_at DESC LIMIT ?
        """,
        [most],
    )
    return [CaseThread(id_, url, opened, frozenset()) for id_, url, opened in rows]


def threads_with_errors(conn: sqlite3.Connection, most: int) -> list[int]:
    """The newest threads that open with an error."""
    rows = conn.execute(
        f"SELECT DISTINCT thread_id FROM errors WHERE post = 1 AND {is_no_section('errors')}"
        " ORDER BY thread_id DESC LIMIT ?",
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
