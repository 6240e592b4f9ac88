"""Storing what was read. Call these inside `db.atomic()`, and `refresh` afterwards."""

import json
import sqlite3
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

from sqlite_utils import Database

from knownfix.model.thread import Link, Record, Thread, group_copies
from knownfix.model.urls import thread_key
from knownfix.store.moderation import decisions
from knownfix.store.moderation.hiding import conceal, keep_orphans, reveal
from knownfix.store.moderation.mark_carrying import carry_marks, hide_returned, losses_on_deletion
from knownfix.store.moderation.withheld import has_withheld
from knownfix.store.pending import mark_pending
from knownfix.store.threads.loading import load_thread
from knownfix.store.threads.merging import merge, without_message
from knownfix.store.threads.outcomes import Outcome, Outcomes
from knownfix.store.threads.sources import was_removed
from knownfix.store.threads.thread_rows import (
    add_threads,
    delete_rows,
    overwrite_threads,
    write_link,
)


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
    delete_rows(db.conn, thread_id)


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
    added = dict(zip(add_threads(conn, threads), threads, strict=True))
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
    overwrite_threads(conn, stored, thread)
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
    has_changed = write_link(conn, link, from_thread=False)
    for thread_id in ids if has_changed else revealed:
        conceal(conn, thread_id)
        mark_pending(conn, thread_id)
        if decisions.is_decided(conn, load_thread(conn, thread_id)):
            decisions.apply_decisions(conn, thread_id)
    return "link"
