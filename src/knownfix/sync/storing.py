"""Writing what a fetcher brought, one batch to a transaction."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from sqlite_utils import Database

from knownfix.sources.fetching import Batch
from knownfix.store import subscriptions
from knownfix.store.loading import load_thread
from knownfix.store.merging import without_message
from knownfix.store.saving import delete_thread, save, save_all
from knownfix.store.subscriptions import Subscription
from knownfix.sync.wishes import Wish
from knownfix.thread import Thread


class Ledger:
    """One subscription's threads and memory, which only ever change together."""

    def __init__(self, db: Database, subscription: Subscription, wish: Wish) -> None:
        self.memory = subscriptions.recall(db.conn, subscription)
        self.outcomes: Counter[str] = Counter()
        self.subscription = subscription
        self._db = db
        self._wish = wish
        self._added: set[int] = set()
        self._updated: set[int] = set()
        with db.atomic():
            if wish.declared:
                self.subscription = subscriptions.update(
                    db.conn, subscription, private=wish.private
                )
            self._apply_declaration()
        self._private = self._is_declared_private()

    def store(self, batch: Batch) -> None:
        records = [
            replace(record, private=True)
            if self._private and isinstance(record, Thread)
            else record
            for record in batch.records
        ]
        threads = [record for record in records if isinstance(record, Thread)]
        names = [name for thread in threads for name in (thread.key, *thread.aliases)]
        with self._db.atomic():
            deleted = self._delete(batch)
            before = set(self._ids_of(names))
            outcomes = save_all(self._db, records, current=True)
            after = set(self._ids_of(names))
            self._restrict(batch)
            subscriptions.remember(self._db.conn, self.subscription, batch.remember)
            self._note(threads)
        self.outcomes["deleted"] += deleted
        if outcomes["added"] or outcomes["updated"]:
            self._count(before, after)
        for name, value in batch.remember.items():
            self.memory[name] = value
            if value is None:
                del self.memory[name]

    def _count(self, before: set[int], after: set[int]) -> None:
        """Count each thread once, though its mails come in several batches and join others."""
        self._added -= before - after
        self._updated -= before - after
        self._added |= after - before
        self._updated |= after - self._added
        self.outcomes["added"], self.outcomes["updated"] = len(self._added), len(self._updated)

    def _delete(self, batch: Batch) -> int:
        """A key can name one message of a mail thread, whose others then stay."""
        deleted = 0
        for key in batch.gone:
            for thread_id in self._ids_of([key]):
                thread = load_thread(self._db.conn, thread_id)
                if thread.aliases and (rest := without_message(thread, key)):
                    save(self._db, rest, current=True)
                else:
                    delete_thread(self._db, thread_id)
                    deleted += 1
        return deleted

    def _restrict(self, batch: Batch) -> None:
        for thread_id in self._ids_of(batch.restricted):
            self._db.conn.execute("UPDATE threads SET private = 1 WHERE id = ?", [thread_id])

    def _ids_of(self, keys: Sequence[str]) -> list[int]:
        rows = self._db.conn.execute(
            "SELECT threads.id FROM json_each(:keys) JOIN threads ON threads.key = value"
            " UNION SELECT thread_id FROM json_each(:keys) JOIN aliases ON alias = value",
            {"keys": json.dumps(list(keys))},
        )
        return [thread_id for (thread_id,) in rows]

    def _note(self, threads: Sequence[Thread]) -> None:
        if not threads:
            return
        conn = self._db.conn
        subscriptions.record_threads(conn, self.subscription, (thread.key for thread in threads))
        # The site knows the source's name better than its address did.
        if (name := threads[0].source.name) != self.subscription.source:
            self.subscription = subscriptions.update(conn, self.subscription, source=name)
        self._record_licence()

    def _record_licence(self) -> None:
        if self._wish.licence:
            self._db.conn.execute(
                "UPDATE sources SET licence = ? WHERE name = ?",
                [self._wish.licence, self.subscription.source],
            )

    def _apply_declaration(self) -> None:
        """A licence and `private` hold for the threads that are already stored, too."""
        self._record_licence()
        if self.subscription.private:
            self._db.conn.execute(
                "UPDATE threads SET private = 1"
                " WHERE NOT private AND source_id = (SELECT id FROM sources WHERE name = ?)",
                [self.subscription.source],
            )

    def _is_declared_private(self) -> bool:
        followed = subscriptions.subscriptions(self._db.conn)
        return any(s.private for s in followed if s.source == self.subscription.source)
