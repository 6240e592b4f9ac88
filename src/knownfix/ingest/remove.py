"""Remove a thread, an address or a whole source, so that no later sync brings it back."""

import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass, field

from sqlite_utils import Database

from knownfix.exceptions import InputError
from knownfix.http.urls import without_login
from knownfix.ingest.config import SourceConfig, subscription_at, tidy_address
from knownfix.ingest.derive import refresh
from knownfix.ingest.notes import remove_note
from knownfix.model.note import NOTE_SCHEME
from knownfix.model.progress import Progress
from knownfix.model.urls import is_github_shorthand, is_web_address, thread_key
from knownfix.sources.sites import locate
from knownfix.store import subscriptions
from knownfix.store.connection import file_of
from knownfix.store.files import exclusive
from knownfix.store.save import delete_thread
from knownfix.store.subscriptions import Subscription, give_up, record_withdrawn
from knownfix.store.threads import (
    delete_if_empty,
    find_thread,
    source_urls,
    threads_in,
    was_removed,
)


@dataclass(slots=True)
class Removal:
    threads: int = 0
    given_up: int = 0  # items that a sync could not fetch
    notes: int = 0
    sources: set[str] = field(default_factory=set)  # that lost threads or addresses


def remove_all(db: Database, names: Sequence[str], progress: Progress) -> Removal:
    """Remove what these names stand for, or nothing if one is unknown.

    Each name stays known until the index is up to date, so that a killed run can be repeated.
    """
    removal = Removal()
    with db.atomic():
        for name in dict.fromkeys(names):
            if give_up(db.conn, name):
                removal.given_up += 1
            elif name.startswith(NOTE_SCHEME):
                remove_note(db.conn, name)
                removal.notes += 1
            else:
                _remove(db, _as_stored(name), removal)
    refresh(db, progress)
    with db.atomic():
        for source in removal.sources:
            delete_if_empty(db.conn, source)
    return removal


def forget_abandoned(db: Database, declared: Sequence[SourceConfig]) -> None:
    """Forget what never worked and is no longer declared, such as a misspelt address."""
    with db.atomic():
        followed = subscriptions.subscriptions(db.conn)
        wanted = {subscription_at(config.url, followed) for config in declared}
        for subscription in followed:
            if not (subscription.added or subscription in wanted):
                forget_if_never_worked(db, subscription)


def forget_if_never_worked(db: Database, subscription: Subscription) -> bool:
    if subscription.last_sync or subscriptions.threads_only_from(db.conn, subscription):
        return False
    with db.atomic():
        subscriptions.unsubscribe(db.conn, subscription, for_good=False)
    return True


def _as_stored(name: str) -> str:
    if is_web_address(name):
        return tidy_address(name)
    located = locate(tidy_address(name)) if is_github_shorthand(name) else None
    return located[1].address if located else name


def _remove(db: Database, name: str, removal: Removal) -> None:
    conn = db.conn
    known = subscriptions.subscriptions(conn, removed=True)
    subscription = subscription_at(name, known)
    # The address of a manual is also that of its first section.
    if not _source_called(conn, name, []) and (thread_id := find_thread(conn, name)) is not None:
        delete_thread(db, thread_id, for_good=True)
        removal.threads += 1
        _unsubscribe(conn, [subscription] if subscription else [])
        return
    if source := _source_called(conn, subscription.address if subscription else name, known):
        thread_ids = threads_in(conn, source)
        _unsubscribe(conn, [s for s in known if s.source == source])
    elif subscription:
        source, thread_ids = (
            subscription.source,
            subscriptions.threads_only_from(conn, subscription),
        )
        _unsubscribe(conn, [subscription])
    elif was_removed(conn, thread_key(name)):
        return
    else:
        shown = name if name.startswith("mid:") else without_login(name)
        raise InputError(
            f"There is no source or thread {shown}: `knownfix status` lists the sources."
        )
    record_withdrawn(conn, thread_ids, "deleted")
    for thread_id in thread_ids:
        delete_thread(db, thread_id)
    removal.threads += len(thread_ids)
    removal.sources.add(source)


def _unsubscribe(conn: sqlite3.Connection, followed: Sequence[Subscription]) -> None:
    for subscription in followed:
        with exclusive(file_of(conn), "sync"):  # a running sync would bring its threads back
            subscriptions.unsubscribe(conn, subscription, for_good=True)


def _source_called(conn: sqlite3.Connection, name: str, followed: list[Subscription]) -> str | None:
    wanted = name.rstrip("/").lower()
    stored = source_urls(conn).items()
    for source, url in (*stored, *((s.source, s.source) for s in followed)):
        if wanted in (source.lower(), url.rstrip("/").lower() or None):
            return source
    return None
