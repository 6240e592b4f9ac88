"""Writing what a fetcher brought, one batch to a transaction."""

from collections.abc import Sequence
from dataclasses import replace

from sqlite_utils import Database

from knownfix.ingest.derive import refresh
from knownfix.ingest.sync.config import SourceConfig
from knownfix.model.progress import Progress
from knownfix.model.thread import Link, Thread
from knownfix.sources.fetcher import Batch
from knownfix.store.moderation.hiding import erase_hidden, purge_search_tables
from knownfix.store.sync import subscriptions, withdrawals
from knownfix.store.sync.failures import failed_items, record_failed, record_recovered
from knownfix.store.sync.subscriptions import Subscription
from knownfix.store.sync.withdrawals import Reason
from knownfix.store.threads import sources
from knownfix.store.threads.outcomes import Outcomes
from knownfix.store.threads.saving import delete_thread, ids_of, save_all, withdraw


class BatchWriter:
    """One subscription's threads and memory, which only ever change together."""

    def __init__(
        self,
        db: Database,
        subscription: Subscription,
        config: SourceConfig,
        *,
        public_only: bool = False,
    ) -> None:
        self.memory = subscriptions.recall(db.conn, subscription)
        self.fresh: set[str] = set()
        self.made_private = 0
        self.failing = {
            failed.item for failed in failed_items(db.conn, subscription, given_up=True)
        }
        self._outcomes = Outcomes()
        self.outcomes, self.warnings = self._outcomes.counts, self._outcomes.warnings
        self.subscription = subscription
        self._db = db
        self._config = config
        self._public_only = public_only
        self._has_reopened = False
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
        private = [thread.key for thread in threads if thread.private]
        if self._public_only:
            threads = [thread for thread in threads if not thread.private]
            records = [*threads, *(record for record in records if isinstance(record, Link))]
        with self._db.atomic():
            self._withdraw(batch, private)
            save_all(self._db, records, current=True, outcomes=self._outcomes)
            self._record_failures(batch)
            subscriptions.remember(self._db.conn, self.subscription, batch.remember)
            self._record_threads(threads)
            self._record_public([thread.key for thread in threads if not thread.private])
        self.fresh.update(batch.remember)
        for name, value in batch.remember.items():
            self.memory[name] = value
            if value is None:
                del self.memory[name]

    def _withdraw(self, batch: Batch, private: Sequence[str]) -> None:
        conn = self._db.conn
        for key in batch.gone:
            withdrawals.record(conn, ids_of(conn, [key]), "deleted")
            withdraw(self._db, key, self._outcomes)
        if batch.closed:
            self._make_source_private("closed")
        if keys := [*batch.restricted, *private]:
            self.made_private += withdrawals.make_private(conn, ids_of(conn, keys), "private")

    def _make_source_private(self, reason: Reason) -> None:
        thread_ids = sources.threads_in(self._db.conn, self.subscription.source)
        self.made_private += withdrawals.make_private(self._db.conn, thread_ids, reason)

    def _record_public(self, keys: Sequence[str]) -> None:
        """A public thread also shows that its source is open."""
        if not keys:
            return
        withdrawals.forget(self._db.conn, keys)
        if not self._has_reopened:
            withdrawals.reopen(self._db.conn, self.subscription.source)
            self._has_reopened = True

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
            self._make_source_private("private")

    def _is_declared_private(self) -> bool:
        followed = subscriptions.subscriptions(self._db.conn)
        return any(s.private for s in followed if s.source == self.subscription.source)


def erase_private(db: Database, progress: Progress) -> int:
    """Erase the private threads and hidden words that syncs brought, to the last free page."""
    with db.atomic():
        thread_ids = subscriptions.private_threads_brought(db.conn)
        for thread_id in thread_ids:
            delete_thread(db, thread_id)
    refresh(db, progress)
    with db.atomic():
        erase_hidden(db.conn, subscriptions.concealed_threads_brought(db.conn))
        purge_search_tables(db.conn)
    db.vacuum()
    return len(thread_ids)
