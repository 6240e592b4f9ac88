"""Writing what a fetcher brought, one batch to a transaction."""

from collections.abc import Sequence
from dataclasses import replace

from sqlite_utils import Database

from knownfix.ingest.sync.config import SourceConfig
from knownfix.model.thread import Thread
from knownfix.sources.fetching import Batch
from knownfix.store.sync import subscriptions
from knownfix.store.sync.failures import failed_items, record_failed, record_recovered
from knownfix.store.sync.subscriptions import Subscription
from knownfix.store.threads import sources
from knownfix.store.threads.outcomes import Outcomes
from knownfix.store.threads.saving import ids_of, save_all, withdraw


class BatchWriter:
    """One subscription's threads and memory, which only ever change together."""

    def __init__(self, db: Database, subscription: Subscription, config: SourceConfig) -> None:
        self.memory = subscriptions.recall(db.conn, subscription)
        self.failing = {
            failed.item for failed in failed_items(db.conn, subscription, given_up=True)
        }
        self._outcomes = Outcomes()
        self.outcomes, self.warnings = self._outcomes.counts, self._outcomes.warnings
        self.subscription = subscription
        self._db = db
        self._config = config
        with db.atomic():
            if config.declared:
                self.subscription = subscriptions.update(
                    db.conn, subscription, private=config.private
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
            for key in batch.gone:
                withdraw(self._db, key, self._outcomes)
            save_all(self._db, records, current=True, outcomes=self._outcomes)
            if batch.restricted:
                sources.make_private(self._db.conn, ids_of(self._db.conn, batch.restricted))
            self._record_failures(batch)
            subscriptions.remember(self._db.conn, self.subscription, batch.remember)
            self._record_threads(threads)
        for name, value in batch.remember.items():
            self.memory[name] = value
            if value is None:
                del self.memory[name]

    def _record_failures(self, batch: Batch) -> None:
        recovered = self.failing.intersection(batch.recovered)
        record_recovered(self._db.conn, self.subscription, recovered)
        self.failing -= recovered
        for problem in batch.problems:
            record_failed(self._db.conn, self.subscription, problem.where, problem.reason)
            self.failing.add(problem.where)

    def _record_threads(self, threads: Sequence[Thread]) -> None:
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
        if self._config.licence:
            sources.set_licence(self._db.conn, self.subscription.source, self._config.licence)

    def _apply_declaration(self) -> None:
        """A licence and `private` hold for the threads that are already stored, too."""
        self._record_licence()
        if self.subscription.private:
            conn = self._db.conn
            sources.make_private(conn, sources.threads_in(conn, self.subscription.source))

    def _is_declared_private(self) -> bool:
        followed = subscriptions.subscriptions(self._db.conn)
        return any(s.private for s in followed if s.source == self.subscription.source)
