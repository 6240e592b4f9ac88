"""Writing what a fetcher brought, one batch to a transaction."""

from collections.abc import Sequence
from dataclasses import replace

from sqlite_utils import Database

from knownfix.ingest.sync.config import SourceConfig
from knownfix.model.thread import Thread
from knownfix.sources.fetching import Batch
from knownfix.store import subscriptions
from knownfix.store.loading import load_thread
from knownfix.store.merging import without_message
from knownfix.store.outcomes import Outcomes
from knownfix.store.saving import delete_thread, ids_of, save_all
from knownfix.store.subscriptions import Subscription


class Ledger:
    """One subscription's threads and memory, which only ever change together."""

    def __init__(self, db: Database, subscription: Subscription, wish: SourceConfig) -> None:
        self.memory = subscriptions.recall(db.conn, subscription)
        self._outcomes = Outcomes()
        self.outcomes = self._outcomes.counts
        self.subscription = subscription
        self._db = db
        self._wish = wish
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
        with self._db.atomic():
            deleted = self._delete(batch)
            save_all(self._db, records, current=True, outcomes=self._outcomes)
            self._restrict(batch)
            subscriptions.remember(self._db.conn, self.subscription, batch.remember)
            self._note(threads)
        self.outcomes["deleted"] += deleted
        for name, value in batch.remember.items():
            self.memory[name] = value
            if value is None:
                del self.memory[name]

    def _delete(self, batch: Batch) -> int:
        """A key can name one message of a mail thread, whose others then stay."""
        deleted = 0
        for key in batch.gone:
            for thread_id in ids_of(self._db.conn, [key]):
                thread = load_thread(self._db.conn, thread_id)
                if thread.aliases and (rest := without_message(thread, key)):
                    save_all(self._db, [rest], current=True)
                else:
                    delete_thread(self._db, thread_id)
                    deleted += 1
        return deleted

    def _restrict(self, batch: Batch) -> None:
        for thread_id in ids_of(self._db.conn, batch.restricted):
            self._db.conn.execute("UPDATE threads SET private = 1 WHERE id = ?", [thread_id])

    def _note(self, threads: Sequence[Thread]) -> None:
        if not threads:
            return
        conn = self._db.conn
        subscriptions.record_threads(conn, self.subscription, (thread.key for thread in threads))
        # The site knows the source's name better than its address did.
        if (name := threads[0].source.name) != self.subscription.source:
            self.subscription = subscriptions.update(conn, self.subscription, source=name)
            self._apply_declaration()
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
