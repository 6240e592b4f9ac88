"""What a sync records: followed addresses, progress, failures and withdrawn threads."""

import json
import sqlite3
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple

_NOW = "strftime('%Y-%m-%dT%H:%M:%SZ', 'now')"


WithdrawalReason = Literal["deleted", "private", "closed"]

_AMONG = "IN (SELECT value FROM json_each(?))"


class Subscription(NamedTuple):
    id: int
    address: str
    spelling: str
    kind: str  # `""` while the site has never answered
    source: str
    added: bool
    private: bool
    removed: bool
    last_sync: str  # when a run last reached its end; `""` if none has
    failed_at: str
    last_failure: str  # cleared by the next run that ends well


def subscriptions(conn: sqlite3.Connection, *, removed: bool = False) -> list[Subscription]:
    """What is followed, oldest first; with `removed`, also what no longer is."""
    rows = conn.execute(
        f"SELECT {', '.join(Subscription._fields)} FROM sync_subscriptions"
        " WHERE removed <= ? ORDER BY id",
        [removed],
    )
    return [Subscription(*row) for row in rows]


def subscribe(
    conn: sqlite3.Connection, *, address: str, spelling: str, kind: str, source: str
) -> Subscription:
    conn.execute("DELETE FROM sync_subscriptions WHERE spelling = ? AND kind = ''", [spelling])
    rows = conn.execute(
        "INSERT INTO sync_subscriptions (address, spelling, kind, source) VALUES (?, ?, ?, ?)"
        " ON CONFLICT (address) DO UPDATE SET spelling = excluded.spelling"
        f" RETURNING {', '.join(Subscription._fields)}",
        [address, spelling, kind, source],
    )
    return Subscription(*rows.fetchall()[0])


def update(conn: sqlite3.Connection, subscription: Subscription, **columns: object) -> Subscription:
    rows = conn.execute(
        f"UPDATE sync_subscriptions SET {', '.join(f'{name} = ?' for name in columns)}"
        f" WHERE id = ? RETURNING {', '.join(Subscription._fields)}",
        [*columns.values(), subscription.id],
    )
    return Subscription(*rows.fetchall()[0])


def unsubscribe(conn: sqlite3.Connection, subscription: Subscription, *, for_good: bool) -> None:
    for table in ("sync_memory", "sync_threads", "sync_failures"):
        conn.execute(f"DELETE FROM {table} WHERE subscription_id = ?", [subscription.id])
    if for_good:
        update(conn, subscription, removed=True, added=False, last_sync="", last_failure="")
    else:
        conn.execute("DELETE FROM sync_subscriptions WHERE id = ?", [subscription.id])


def record_finished(conn: sqlite3.Connection, subscription: Subscription) -> None:
    conn.execute(
        f"UPDATE sync_subscriptions SET last_sync = {_NOW}, failed_at = '', last_failure = ''"
        " WHERE id = ?",
        [subscription.id],
    )


def record_failure(conn: sqlite3.Connection, subscription: Subscription, reason: str) -> None:
    conn.execute(
        f"UPDATE sync_subscriptions SET failed_at = {_NOW}, last_failure = ? WHERE id = ?",
        [reason, subscription.id],
    )


def recall(conn: sqlite3.Connection, subscription: Subscription) -> dict[str, Any]:
    """A fetcher's memos. Leaving out a spoilt one costs no more than fetching something again."""
    rows = conn.execute(
        "SELECT name, value FROM sync_memory WHERE subscription_id = ? AND json_valid(value)",
        [subscription.id],
    )
    return {name: json.loads(value) for name, value in rows}


def remember(
    conn: sqlite3.Connection, subscription: Subscription, memos: Mapping[str, Any]
) -> None:
    """Write a fetcher's memos. A memo whose value is None is forgotten."""
    conn.executemany(
        "DELETE FROM sync_memory WHERE subscription_id = ? AND name = ?",
        [(subscription.id, name) for name in memos],
    )
    conn.executemany(
        "INSERT INTO sync_memory VALUES (?, ?, ?)",
        [(subscription.id, name, json.dumps(v)) for name, v in memos.items() if v is not None],
    )


def forget_memos(conn: sqlite3.Connection, subscription: Subscription) -> None:
    conn.execute("DELETE FROM sync_memory WHERE subscription_id = ?", [subscription.id])


def record_threads(
    conn: sqlite3.Connection, subscription: Subscription, keys: Iterable[str]
) -> None:
    conn.executemany(
        "INSERT OR IGNORE INTO sync_threads VALUES (?, ?)", [(subscription.id, key) for key in keys]
    )


def threads_only_from(conn: sqlite3.Connection, subscription: Subscription) -> list[int]:
    """The ids of the threads that this address brought, and no other did."""
    brought = (
        "SELECT * FROM (SELECT threads.id FROM sync_threads JOIN threads ON key = thread_key"
        " WHERE subscription_id {0} :id"
        " UNION SELECT thread_id FROM sync_threads JOIN aliases ON alias = thread_key"
        " WHERE subscription_id {0} :id)"
    )
    rows = conn.execute(
        f"{brought.format('=')} EXCEPT {brought.format('!=')}", {"id": subscription.id}
    )
    return [thread_id for (thread_id,) in rows]


def private_threads_brought(conn: sqlite3.Connection) -> list[int]:
    return _brought(conn, "private")


def concealed_threads_brought(conn: sqlite3.Connection) -> list[int]:
    return _brought(
        conn,
        "id IN (SELECT thread_id FROM withheld_posts)"
        " OR key IN (SELECT thread_key FROM withheld_links)",
    )


def _brought(conn: sqlite3.Connection, condition: str) -> list[int]:
    """The ids of such threads as a sync brought, and so could bring again."""
    rows = conn.execute(
        f"SELECT id FROM threads WHERE ({condition}) AND ("
        "key IN (SELECT thread_key FROM sync_threads)"
        " OR id IN (SELECT thread_id FROM sync_threads JOIN aliases ON alias = thread_key))"
    )
    return [thread_id for (thread_id,) in rows]


def source_files(conn: sqlite3.Connection) -> list[Path]:
    return [Path(path) for (path,) in conn.execute("SELECT path FROM sync_source_files")]


def record_source_file(conn: sqlite3.Connection, path: Path) -> None:
    conn.execute("INSERT OR IGNORE INTO sync_source_files VALUES (?)", [str(path.absolute())])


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
        f" VALUES (?, ?, ?, {_NOW})"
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


def record_withdrawn(
    conn: sqlite3.Connection, thread_ids: Sequence[int], reason: WithdrawalReason
) -> int:
    """Note that these threads are about to be withdrawn. Returns how many are public."""
    return conn.execute(
        f"INSERT OR REPLACE INTO sync_withdrawals SELECT key, ?, {_NOW} FROM threads"
        f" WHERE NOT private AND id {_AMONG}",
        [reason, json.dumps(thread_ids)],
    ).rowcount


def make_private(
    conn: sqlite3.Connection, thread_ids: Sequence[int], reason: WithdrawalReason
) -> int:
    """Returns how many were public."""
    count = record_withdrawn(conn, thread_ids, reason)
    conn.execute(
        f"UPDATE threads SET private = 1 WHERE NOT private AND id {_AMONG}",
        [json.dumps(thread_ids)],
    )
    return count


def forget_withdrawn(conn: sqlite3.Connection, keys: Sequence[str]) -> None:
    conn.execute(f"DELETE FROM sync_withdrawals WHERE thread_key {_AMONG}", [json.dumps(keys)])


def reopen_source(conn: sqlite3.Connection, source: str) -> None:
    """Undo a source's closing for the threads that came from files. A sync fetches the rest."""
    rows = conn.execute(
        "UPDATE threads SET private = 0"
        " WHERE key IN (SELECT thread_key FROM sync_withdrawals WHERE reason = 'closed')"
        " AND key NOT IN (SELECT thread_key FROM sync_threads)"
        " AND source_id = (SELECT id FROM sources WHERE name = ?) RETURNING key",
        [source],
    )
    forget_withdrawn(conn, [key for (key,) in rows.fetchall()])
