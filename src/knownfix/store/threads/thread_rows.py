"""Writing and deleting the rows of threads, just as they are given."""

import json
import sqlite3
from collections.abc import Mapping, Sequence
from operator import attrgetter
from typing import NamedTuple

from knownfix.model.thread import Link, Source, Thread
from knownfix.store.moderation.withheld import is_placeholder
from knownfix.store.pending import mark_pending
from knownfix.store.row_ids import link_id, unused_ids
from knownfix.store.statements import insert_all, json_list
from knownfix.store.threads.loading import LINK_COLUMNS, POST_COLUMNS, load_post_ids
from knownfix.store.threads.pairing import successors
from knownfix.store.threads.sources import set_licence

_THREAD_COLUMNS = (
    "key", "url", "title", "author", "created_at", "updated_at", "state", "category", "milestone",
    "private", "partial",
)  # fmt: skip
_BY_THREAD_ID = ("posts", "withheld_posts", "marks", "marked_errors", "aliases", "moved_threads")
_BY_THREAD_KEY = ("links", "withheld_links")
_thread_values = attrgetter(*_THREAD_COLUMNS)
_source_values = attrgetter("name", "kind", "url", "has_local_name")
_post_values = attrgetter(*POST_COLUMNS)
_link_values = attrgetter(*LINK_COLUMNS)


class _Placed(NamedTuple):
    """A thread, with the ids that it and its posts are to keep. The rest get new ones."""

    thread: Thread
    thread_id: int | None
    post_ids: Mapping[str, int]


def add_threads(conn: sqlite3.Connection, threads: Sequence[Thread]) -> list[int]:
    """Store threads whose keys are new, and return their ids."""
    return _write(conn, [_Placed(thread, None, {}) for thread in threads])


def write_thread(
    conn: sqlite3.Connection, thread: Thread, thread_id: int, post_ids: Mapping[str, int]
) -> None:
    """Store a thread under this free id, and likewise each post that has one, by its key."""
    _write(conn, [_Placed(thread, thread_id, post_ids)])


def overwrite_threads(conn: sqlite3.Connection, stored: Mapping[int, Thread], new: Thread) -> None:
    """Store one thread in place of these, under the first one's id. The others' ids lead to it.

    Each post that is still there keeps its id.
    """
    kept, *absorbed = stored
    ids: dict[str, int] = {}
    for thread_id, old in stored.items():
        old_ids = load_post_ids(conn, thread_id)
        ids |= {post.key: old_ids[key] for key, post in successors(old, new).items()}
    for old_id in absorbed:
        conn.execute("UPDATE moved_threads SET thread_id = ? WHERE thread_id = ?", [kept, old_id])
        conn.execute("INSERT INTO moved_threads VALUES (?, ?)", [old_id, kept])
        delete_rows(conn, old_id)
    conn.execute(
        "DELETE FROM links WHERE thread_key = ? AND from_thread"
        " AND url NOT IN (SELECT value FROM json_each(?))",
        [new.key, json.dumps([link.url for link in new.links])],
    )
    conn.execute("DELETE FROM posts WHERE thread_id = ?", [kept])
    conn.execute("DELETE FROM threads WHERE id = ?", [kept])
    write_thread(conn, new, kept, ids)


def write_link(conn: sqlite3.Connection, link: Link, *, from_thread: bool) -> bool:
    """Returns whether it is new or has changed."""
    written = conn.execute(
        f"""
        INSERT INTO links (id, from_thread, {", ".join(LINK_COLUMNS)})
        VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)
        ON CONFLICT (thread_key, url, from_thread) DO UPDATE
        SET (kind, title, body, author, created_at) = (?4, ?6, ?7, ?8, ?9)
        WHERE (kind, title, body, author, created_at) IS NOT (?4, ?6, ?7, ?8, ?9)
        """,
        [link_id(link, from_thread=from_thread), from_thread, *_link_values(link)],
    )
    return bool(written.rowcount)


def delete_rows(conn: sqlite3.Connection, thread_id: int) -> None:
    for table in _BY_THREAD_KEY:
        conn.execute(
            f"DELETE FROM {table} WHERE thread_key = (SELECT key FROM threads WHERE id = ?)",
            [thread_id],
        )
    for table in _BY_THREAD_ID:
        conn.execute(f"DELETE FROM {table} WHERE thread_id = ?", [thread_id])
    conn.execute("DELETE FROM threads WHERE id = ?", [thread_id])
    mark_pending(conn, thread_id)


def _write(conn: sqlite3.Connection, placed: Sequence[_Placed]) -> list[int]:
    threads = [one.thread for one in placed]
    rows = [
        (thread_id, _source_id(conn, thread.source), *_summary(thread), *_thread_values(thread))
        for thread, thread_id, _ in placed
    ]
    insert_all(conn, "threads", ("id", "source_id", "tags", "post_count", *_THREAD_COLUMNS), rows)
    ids = [
        conn.execute("SELECT id FROM threads WHERE key = ?", [thread.key]).fetchone()[0]
        for thread in threads
    ]
    _write_posts(conn, dict(zip(ids, placed, strict=True)))
    for thread_id, thread in zip(ids, threads, strict=True):
        for link in thread.links:
            write_link(conn, link, from_thread=True)
        aliases = [(alias, thread_id) for alias in thread.aliases]
        insert_all(conn, "aliases", ("alias", "thread_id"), aliases)
        mark_pending(conn, thread_id)
    return ids


def _summary(thread: Thread) -> tuple[str, int]:
    return json_list(thread.tags), sum(not is_placeholder(post) for post in thread.posts)


def _write_posts(conn: sqlite3.Connection, placed: Mapping[int, _Placed]) -> None:
    posts = [
        (post_ids.get(post.key), thread_id, post)
        for thread_id, (thread, _, post_ids) in placed.items()
        for post in thread.posts
    ]
    unused = iter(unused_ids(conn, "posts", sum(post_id is None for post_id, _, _ in posts)))
    rows = [
        (post_id or next(unused), thread_id, *_post_values(post))
        for post_id, thread_id, post in posts
    ]
    insert_all(conn, "posts", ("id", "thread_id", *POST_COLUMNS), rows)


def _source_id(conn: sqlite3.Connection, source: Source) -> int:
    row = conn.execute(
        "SELECT id, url, licence, has_local_name FROM sources WHERE name = ?", [source.name]
    ).fetchone()
    if row is None or (source.url and not row[1]) or (row[3] and not source.has_local_name):
        [row] = conn.execute(
            "INSERT INTO sources (id, name, kind, url, has_local_name) VALUES (?, ?, ?, ?, ?)"
            " ON CONFLICT (name) DO UPDATE SET url = iif(url = '', excluded.url, url),"
            " has_local_name = has_local_name AND excluded.has_local_name"
            " RETURNING id, url, licence",
            [*unused_ids(conn, "sources", 1), *_source_values(source)],
        )
    if source.licence and not row[2]:  # one that was declared for it stands
        set_licence(conn, source.name, source.licence)
    return int(row[0])
