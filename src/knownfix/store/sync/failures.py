"""The single items that a sync could not fetch, from their first failure until they succeed."""

import sqlite3
from collections.abc import Iterable
from typing import NamedTuple

from knownfix.store.sync.subscriptions import NOW, Subscription


class FailedItem(NamedTuple):
    item: str
    reason: str
    first_failed_at: str
    given_up: bool

    def __str__(self) -> str:
        return f"{self.item}: {self.reason}"


def failed_items(
    conn: sqlite3.Connection, subscription: Subscription, *, given_up: bool = False
) -> list[FailedItem]:
    """What is missing, oldest first; with `given_up`, also what nobody waits for."""
    rows = conn.execute(
        f"SELECT {', '.join(FailedItem._fields)} FROM sync_failures"
        " WHERE subscription_id = ? AND given_up <= ? ORDER BY first_failed_at, item",
        [subscription.id, given_up],
    )
    return [FailedItem(*row) for row in rows]


def record_failed(
    conn: sqlite3.Connection, subscription: Subscription, item: str, reason: str
) -> None:
    conn.execute(
        "INSERT INTO sync_failures (subscription_id, item, reason, first_failed_at)"
        f" VALUES (?, ?, ?, {NOW})"
        " ON CONFLICT (subscription_id, item) DO UPDATE SET reason = excluded.reason",
        [subscription.id, item, reason],
    )


def record_recovered(
    conn: sqlite3.Connection, subscription: Subscription, items: Iterable[str]
) -> None:
    conn.executemany(
        "DELETE FROM sync_failures WHERE subscription_id = ? AND item = ?",
        [(subscription.id, item) for item in items],
    )


def give_up(conn: sqlite3.Connection, item: str) -> bool:
    """Stop reporting this item. Returns whether it was failing."""
    return conn.execute("UPDATE sync_failures SET given_up = 1 WHERE item = ?", [item]).rowcount > 0
