"""Dropping a thread, an address or a whole source, so that no later sync brings it back."""

import sqlite3
from collections.abc import Sequence

from sqlite_utils import Database

from knownfix.exceptions import InputError
from knownfix.ingest.sync.choosing import subscription_at
from knownfix.ingest.sync.config import SourceConfig, tidy_address
from knownfix.model.urls import is_web_address
from knownfix.sources.fetchers import locate
from knownfix.store import sources, subscriptions
from knownfix.store.loading import find_thread
from knownfix.store.saving import delete_thread
from knownfix.store.subscriptions import Subscription


def remove_named(db: Database, name: str) -> int:
    """Remove what this name or address stands for. Returns the number of threads that went."""
    conn = db.conn
    if is_web_address(name):
        name = tidy_address(name)
    elif name.lower().startswith("github:") and (located := locate(tidy_address(name))):
        name = located[1].address
    followed = subscriptions.subscriptions(conn)
    subscription = subscription_at(name, followed)
    if (thread_id := find_thread(conn, name)) is not None:
        delete_thread(db, thread_id, for_good=True)
        if subscription:
            subscriptions.unsubscribe(conn, subscription, for_good=True)
        return 1
    if source := _source_called(conn, subscription.address if subscription else name, followed):
        return _remove_source(db, source, [s for s in followed if s.source == source])
    if subscription:
        return _remove_subscription(db, subscription)
    raise InputError(f"There is no source or thread {name}: `knownfix status` lists the sources.")


def forget_abandoned(db: Database, declared: Sequence[SourceConfig]) -> None:
    """Forget what never worked and is no longer declared, such as a misspelt address."""
    with db.atomic():
        followed = subscriptions.subscriptions(db.conn)
        wanted = {subscription_at(config.url, followed) for config in declared}
        for subscription in followed:
            if not (subscription.added or subscription in wanted):
                forget_if_barren(db, subscription)


def forget_if_barren(db: Database, subscription: Subscription) -> bool:
    if subscription.last_sync or subscriptions.threads_only_from(db.conn, subscription):
        return False
    with db.atomic():
        subscriptions.unsubscribe(db.conn, subscription, for_good=False)
    return True


def _source_called(conn: sqlite3.Connection, name: str, followed: list[Subscription]) -> str | None:
    wanted = name.rstrip("/").lower()
    stored = sources.source_urls(conn).items()
    for source, url in (*stored, *((s.source, s.source) for s in followed)):
        if wanted in (source.lower(), url.rstrip("/").lower() or None):
            return source
    return None


def _remove_source(db: Database, source: str, followed: list[Subscription]) -> int:
    for subscription in followed:
        subscriptions.unsubscribe(db.conn, subscription, for_good=True)
    return _delete(db, sources.threads_in(db.conn, source), source)


def _remove_subscription(db: Database, subscription: Subscription) -> int:
    thread_ids = subscriptions.threads_only_from(db.conn, subscription)
    subscriptions.unsubscribe(db.conn, subscription, for_good=True)
    return _delete(db, thread_ids, subscription.source)


def _delete(db: Database, thread_ids: list[int], source: str) -> int:
    for thread_id in thread_ids:
        delete_thread(db, thread_id)
    sources.delete_if_empty(db.conn, source)
    return len(thread_ids)
