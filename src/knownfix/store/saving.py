"""Writing to the kept tables. Call these inside `db.atomic()`, and `refresh` afterwards."""

import json
import sqlite3
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from operator import attrgetter

from sqlite_utils import Database

from knownfix.model.thread import Link, Record, Source, Thread
from knownfix.model.urls import thread_key
from knownfix.store.loading import LINK_COLUMNS, POST_COLUMNS, load_thread
from knownfix.store.merging import group_copies, merge
from knownfix.store.outcomes import Outcome, Outcomes
from knownfix.store.pending import mark_pending
from knownfix.store.statements import upsert

_THREAD_COLUMNS = (
    "key", "url", "title", "author", "created_at", "updated_at", "state", "category", "milestone",
    "private", "partial",
)  # fmt: skip
_SAVE_THREAD = upsert("threads", ["id"], ["source_id", "tags", "post_count", *_THREAD_COLUMNS])
_SAVE_POST = upsert("posts", ["thread_id", "key"], POST_COLUMNS[1:])
_SAVE_LINK = upsert("links", ["from_thread", "thread_key", "url"], ["kind", *LINK_COLUMNS[3:]])
_thread_values = attrgetter(*_THREAD_COLUMNS)
_post_values = attrgetter(*POST_COLUMNS)
_link_values = attrgetter("thread_key", "url", "kind", *LINK_COLUMNS[3:])


def save_all(
    db: Database,
    records: Sequence[Record],
    *,
    current: bool = False,
    outcomes: Outcomes | None = None,
) -> Counter[Outcome]:
    """Store records, writing each thread once however many pieces it comes in.

    An older copy loses to a stored one, unless it is `current` at the site.
    """
    outcomes = outcomes or Outcomes()
    for copies in group_copies(record for record in records if isinstance(record, Thread)):
        _save_thread(db.conn, copies, current, outcomes)
    outcomes.counts.update(_save_link(db.conn, link) for link in records if isinstance(link, Link))
    return outcomes.counts


def delete_thread(db: Database, thread_id: int, *, for_good: bool = False) -> None:
    """Delete a thread and, if `for_good`, refuse it from now on."""
    if for_good:
        db.conn.execute(
            "INSERT OR IGNORE INTO removed SELECT key FROM threads WHERE id = :id"
            " UNION SELECT alias FROM aliases WHERE thread_id = :id",
            {"id": thread_id},
        )
    _delete(db.conn, thread_id)


def ids_of(conn: sqlite3.Connection, names: Sequence[str]) -> list[int]:
    """The threads that have these keys or aliases, oldest row first."""
    rows = conn.execute(
        "SELECT threads.id FROM json_each(:names) JOIN threads ON threads.key = value"
        " UNION SELECT thread_id FROM json_each(:names) JOIN aliases ON alias = value ORDER BY 1",
        {"names": json.dumps(list(names))},
    )
    return [thread_id for (thread_id,) in rows]


def _save_thread(
    conn: sqlite3.Connection, copies: Sequence[Thread], current: bool, outcomes: Outcomes
) -> None:
    names = [name for copy in copies for name in (copy.key, *copy.aliases)]
    if any(_was_removed(conn, name) for name in names):
        outcomes.counts["removed"] += 1
        return
    ids = ids_of(conn, names)
    stored = [load_thread(conn, thread_id, own_links=True) for thread_id in ids]
    thread = _as_stored(merge(stored, copies, current=current))
    if stored == [thread]:
        outcomes.note(ids[0], "unchanged")
        return
    for absorbed in ids[1:]:
        conn.execute(
            "UPDATE OR IGNORE marks SET thread_id = ? WHERE thread_id = ?", [ids[0], absorbed]
        )
        _delete(conn, absorbed)
        outcomes.forget(absorbed)
    thread_id = write_thread(conn, thread, ids[0] if ids else None)
    outcomes.note(thread_id, "updated" if ids else "added")


def _was_removed(conn: sqlite3.Connection, name: str) -> bool:
    return bool(conn.execute("SELECT 1 FROM removed WHERE key = ?", [name]).fetchall())


def _as_stored(thread: Thread) -> Thread:
    """The thread as it will read back, so that an unchanged one compares equal."""
    if thread.aliases:  # so that a link to any message's page finds the thread
        pages = {thread_key(post.url) for post in thread.posts}
        thread = replace(thread, aliases=tuple(sorted({*thread.aliases, *pages})))
    if len(thread.links) > 1:
        links = {link.url: link for link in thread.links}
        thread = replace(thread, links=tuple(links[url] for url in sorted(links)))
    return thread


def write_thread(conn: sqlite3.Connection, thread: Thread, stored_id: int | None) -> int:
    """Store a thread just as it is, under this id or a new one."""
    source_id = _source_id(conn, thread.source)
    tags = json.dumps(thread.tags, ensure_ascii=False)
    values = [stored_id, source_id, tags, len(thread.posts), *_thread_values(thread)]
    inserted = conn.execute(_SAVE_THREAD, values)
    thread_id = stored_id or inserted.lastrowid
    assert thread_id is not None
    if stored_id:
        conn.execute(
            "DELETE FROM posts WHERE thread_id = ? AND key NOT IN (SELECT value FROM json_each(?))",
            [thread_id, json.dumps([post.key for post in thread.posts])],
        )
        conn.execute("DELETE FROM links WHERE thread_key = ? AND from_thread", [thread.key])
    conn.executemany(_SAVE_POST, [(thread_id, *_post_values(post)) for post in thread.posts])
    conn.executemany(_SAVE_LINK, [(True, *_link_values(link)) for link in thread.links])
    conn.executemany(
        "INSERT OR IGNORE INTO aliases VALUES (?, ?)",
        [(alias, thread_id) for alias in thread.aliases],
    )
    mark_pending(conn, thread_id)
    return thread_id


def _source_id(conn: sqlite3.Connection, source: Source) -> int:
    row = conn.execute("SELECT id, url FROM sources WHERE name = ?", [source.name]).fetchone()
    if row is None or (source.url and not row[1]):
        row = conn.execute(
            "INSERT INTO sources (name, kind, url) VALUES (?, ?, ?)"
            " ON CONFLICT (name) DO UPDATE SET url = excluded.url RETURNING id",
            [source.name, source.kind, source.url],
        ).fetchall()[0]
    return int(row[0])


def _save_link(conn: sqlite3.Connection, link: Link) -> Outcome:
    if _was_removed(conn, link.thread_key):
        return "removed"
    if conn.execute(_SAVE_LINK, [False, *_link_values(link)]).rowcount:
        conn.execute(
            "INSERT OR IGNORE INTO pending SELECT id FROM threads WHERE key = ?", [link.thread_key]
        )
    return "link"


def _delete(conn: sqlite3.Connection, thread_id: int) -> None:
    conn.execute(
        "DELETE FROM links WHERE thread_key = (SELECT key FROM threads WHERE id = ?)", [thread_id]
    )
    for table in ("posts", "marks", "aliases"):
        conn.execute(f"DELETE FROM {table} WHERE thread_id = ?", [thread_id])
    conn.execute("DELETE FROM threads WHERE id = ?", [thread_id])
    mark_pending(conn, thread_id)
