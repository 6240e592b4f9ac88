"""Store and delete threads. Call these inside `db.atomic()`, and `refresh` afterwards."""

import json
import sqlite3
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import count
from operator import attrgetter
from typing import Literal, NamedTuple

from sqlite_utils import Database

from knownfix.model.thread import Link, Post, Record, Source, Thread, group_copies, is_placeholder
from knownfix.model.urls import thread_key
from knownfix.store import decisions
from knownfix.store.hidden import conceal, has_withheld, keep_orphans, reveal
from knownfix.store.marks import carry_marks, hide_returned, losses_on_deletion
from knownfix.store.merge import merge, without_message
from knownfix.store.pending import mark_pending
from knownfix.store.post_identity import successors
from knownfix.store.rows import insert_all, json_list, link_id, unused_ids
from knownfix.store.threads import (
    LINK_COLUMNS,
    POST_COLUMNS,
    load_post_ids,
    load_thread,
    set_licence,
    was_removed,
)

_THREAD_COLUMNS = (
    "key", "url", "title", "author", "created_at", "updated_at", "state", "category", "milestone",
    "private", "partial",
)  # fmt: skip
_BY_THREAD_ID = (
    "dismissals",
    "posts",
    "withheld_posts",
    "marks",
    "marked_errors",
    "aliases",
    "moved_threads",
)
_BY_THREAD_KEY = ("links", "withheld_links")
_thread_values = attrgetter(*_THREAD_COLUMNS)
_source_values = attrgetter("name", "kind", "url", "has_local_name")
_post_values = attrgetter(*POST_COLUMNS)
_link_values = attrgetter(*LINK_COLUMNS)

Outcome = Literal["added", "updated", "unchanged", "removed", "deleted", "link"]


class Outcomes:
    """Each thread counts once, though its mails or pages come in many batches."""

    def __init__(self) -> None:
        self.counts: Counter[Outcome] = Counter()
        # Sentences on marks that were lost, and on copies whose age was unclear.
        self.warnings: list[str] = []
        self._by_thread: dict[int, Outcome] = {}

    def note(self, thread_id: int, outcome: Outcome) -> None:
        if self._by_thread.get(thread_id) not in ("added", "updated"):
            self.forget(thread_id)
            self._by_thread[thread_id] = outcome
            self.counts[outcome] += 1

    def forget(self, thread_id: int) -> None:
        """Stop counting a thread, as when it turns out to be part of another."""
        if outcome := self._by_thread.pop(thread_id, None):
            self.counts -= Counter([outcome])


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
    conn, outcomes = db.conn, outcomes or Outcomes()
    if decisions.has_decisions(conn):
        decisions.note_removals(conn, (key for record in records for key in _keys_of(record)))
    new: list[Thread] = []
    for copies in group_copies(record for record in records if isinstance(record, Thread)):
        names = [name for copy in copies for name in _keys_of(copy)]
        if any(was_removed(conn, name) for name in names):
            outcomes.counts["removed"] += 1
        elif ids := ids_of(conn, names):
            _update(conn, ids, copies, current, outcomes)
        else:
            new.append(_merged([], copies, outcomes, current=current))
            if new[-1].aliases:  # the next mails may name it by the address of one of its pages
                _add(conn, new, outcomes)
                new = []
    _add(conn, new, outcomes)
    outcomes.counts.update(_save_link(conn, link) for link in records if isinstance(link, Link))
    return outcomes.counts


def delete_thread(db: Database, thread_id: int, *, for_good: bool = False) -> None:
    """Delete a thread and, if `for_good`, refuse it from now on."""
    if for_good:
        db.conn.execute(
            "INSERT OR IGNORE INTO removed SELECT key FROM threads WHERE id = :id"
            " UNION SELECT alias FROM aliases WHERE thread_id = :id",
            {"id": thread_id},
        )
    keep_orphans(db.conn, thread_id)
    _delete_rows(db.conn, thread_id)


def withdraw(db: Database, key: str, outcomes: Outcomes) -> None:
    """Delete what a site no longer has: a thread, or one message of a mail thread."""
    for thread_id in ids_of(db.conn, [key]):
        reveal(db.conn, thread_id)
        thread = load_thread(db.conn, thread_id)
        if thread.aliases and (rest := without_message(thread, key)):
            left = _merged([thread], [rest], outcomes, current=True)
            _replace(db.conn, {thread_id: thread}, left, outcomes)
        else:
            outcomes.warnings += losses_on_deletion(db.conn, thread_id, thread)
            conceal(db.conn, thread_id)
            delete_thread(db, thread_id)
            outcomes.counts["deleted"] += 1


def ids_of(conn: sqlite3.Connection, names: Sequence[str]) -> list[int]:
    """The threads that have these keys or aliases, oldest row first."""
    rows = conn.execute(
        "SELECT threads.id FROM json_each(:names) JOIN threads ON threads.key = value"
        " UNION SELECT thread_id FROM json_each(:names) JOIN aliases ON alias = value ORDER BY 1",
        {"names": json.dumps(list(names))},
    )
    return [thread_id for (thread_id,) in rows]


def _keys_of(record: Record) -> tuple[str, ...]:
    return (record.key, *record.aliases) if isinstance(record, Thread) else (record.thread_key,)


def _add(conn: sqlite3.Connection, threads: Sequence[Thread], outcomes: Outcomes) -> None:
    """New threads are written together, which takes half as long as one by one."""
    is_anything_hidden = has_withheld(conn)
    added = dict(zip(_add_threads(conn, threads), threads, strict=True))
    for thread_id, thread in added.items():
        if is_anything_hidden:
            hide_returned(conn, thread_id, thread)
            conceal(conn, thread_id)
        outcomes.note(thread_id, "added")
    if decisions.has_decisions(conn):
        for thread_id, thread in added.items():
            if decisions.is_decided(conn, thread):
                decisions.apply_decisions(conn, thread_id)


def _update(
    conn: sqlite3.Connection,
    ids: Sequence[int],
    copies: Sequence[Thread],
    current: bool,
    outcomes: Outcomes,
) -> None:
    revealed = [thread_id for thread_id in ids if reveal(conn, thread_id)]
    stored = {thread_id: load_thread(conn, thread_id, own_links=True) for thread_id in ids}
    thread = _merged(list(stored.values()), copies, outcomes, current=current)
    if list(stored.values()) == [thread]:
        if revealed:
            conceal(conn, ids[0])
        outcomes.note(ids[0], "unchanged")
    else:
        _replace(conn, stored, thread, outcomes)
        outcomes.note(ids[0], "updated")


def _replace(
    conn: sqlite3.Connection, stored: Mapping[int, Thread], thread: Thread, outcomes: Outcomes
) -> None:
    """Write a thread over revealed ones, with their marks, and conceal it."""
    kept, *absorbed = stored
    outcomes.warnings += carry_marks(conn, stored, thread)
    _overwrite_threads(conn, stored, thread)
    conceal(conn, kept)
    if decisions.is_decided(conn, thread):
        decisions.apply_decisions(conn, kept)
        decisions.record_marks(conn, kept)
    for thread_id in absorbed:
        outcomes.forget(thread_id)


def _merged(
    stored: Sequence[Thread], copies: Sequence[Thread], outcomes: Outcomes, *, current: bool
) -> Thread:
    """One thread of them all, as it will read back, so that an unchanged one compares equal."""
    thread = merge(stored, copies, current=current, warn=outcomes.warnings.append)
    if thread.aliases:  # so that a link to any message's page finds the thread
        pages = {thread_key(post.url) for post in thread.posts}
        thread = replace(thread, aliases=tuple(sorted({*thread.aliases, *pages})))
    if len(thread.links) > 1:
        links = {link.url: link for link in thread.links}
        thread = replace(thread, links=tuple(links[url] for url in sorted(links)))
    return thread


def _save_link(conn: sqlite3.Connection, link: Link) -> Outcome:
    if was_removed(conn, link.thread_key):
        return "removed"
    ids = ids_of(conn, [link.thread_key])
    revealed = [thread_id for thread_id in ids if reveal(conn, thread_id)]
    has_changed = _write_link(conn, link, from_thread=False)
    for thread_id in ids if has_changed else revealed:
        conceal(conn, thread_id)
        mark_pending(conn, thread_id)
        if decisions.is_decided(conn, load_thread(conn, thread_id)):
            decisions.apply_decisions(conn, thread_id)
    return "link"


def as_piece(conn: sqlite3.Connection, key: str, replies: Sequence[Post]) -> Thread | None:
    """A partial copy of the stored thread, in which the replies that it lacks come last."""
    for thread_id in ids_of(conn, [key]):
        rows = conn.execute("SELECT key, number FROM posts WHERE thread_id = ?", [thread_id])
        numbers = dict(rows)
        unused = count(max(numbers.values(), default=1) + 1)
        return replace(
            load_thread(conn, thread_id),
            posts=tuple(replace(p, number=numbers.get(p.key) or next(unused)) for p in replies),
            updated_at=max(post.created_at for post in replies),
            links=(),
            partial=True,
        )
    return None


class PlacedThread(NamedTuple):
    """A thread, with the ids that it and its posts are to keep. The rest get new ones."""

    thread: Thread
    thread_id: int | None
    post_ids: Mapping[str, int]


def _add_threads(conn: sqlite3.Connection, threads: Sequence[Thread]) -> list[int]:
    """Store threads whose keys are new, and return their ids."""
    return write_threads(conn, [PlacedThread(thread, None, {}) for thread in threads])


def _overwrite_threads(conn: sqlite3.Connection, stored: Mapping[int, Thread], new: Thread) -> None:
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
        _delete_rows(conn, old_id)
    conn.execute(
        "DELETE FROM links WHERE thread_key = ? AND from_thread"
        " AND url NOT IN (SELECT value FROM json_each(?))",
        [new.key, json.dumps([link.url for link in new.links])],
    )
    conn.execute("DELETE FROM posts WHERE thread_id = ?", [kept])
    conn.execute("DELETE FROM threads WHERE id = ?", [kept])
    write_threads(conn, [PlacedThread(new, kept, ids)])


def _write_link(conn: sqlite3.Connection, link: Link, *, from_thread: bool) -> bool:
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


def _delete_rows(conn: sqlite3.Connection, thread_id: int) -> None:
    for table in _BY_THREAD_KEY:
        conn.execute(
            f"DELETE FROM {table} WHERE thread_key = (SELECT key FROM threads WHERE id = ?)",
            [thread_id],
        )
    for table in _BY_THREAD_ID:
        conn.execute(f"DELETE FROM {table} WHERE thread_id = ?", [thread_id])
    conn.execute("DELETE FROM threads WHERE id = ?", [thread_id])
    mark_pending(conn, thread_id)


def write_threads(conn: sqlite3.Connection, placed: Sequence[PlacedThread]) -> list[int]:
    """Store threads whose keys and ids are free, and return their ids."""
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
            _write_link(conn, link, from_thread=True)
        aliases = [(alias, thread_id) for alias in thread.aliases]
        insert_all(conn, "aliases", ("alias", "thread_id"), aliases)
        mark_pending(conn, thread_id)
    return ids


def _summary(thread: Thread) -> tuple[str, int]:
    return json_list(thread.tags), sum(not is_placeholder(post) for post in thread.posts)


def _write_posts(conn: sqlite3.Connection, placed: Mapping[int, PlacedThread]) -> None:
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
    if source.licence and not row[2]:  # a declared licence is not overwritten
        set_licence(conn, source.name, source.licence)
    return int(row[0])
