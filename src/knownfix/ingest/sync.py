"""Fetch and store each followed address. One that fails does not stop the rest."""

import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from typing import Protocol

from sqlite_utils import Database

from knownfix.exceptions import FetchError, InputError
from knownfix.http.client import Http
from knownfix.http.transport import BotCheckError, NotFoundError, RefusedError
from knownfix.http.urls import is_same_site, secret_in
from knownfix.ingest.config import SourceConfig, subscription_at
from knownfix.ingest.derive import refresh
from knownfix.ingest.remove import forget_if_never_worked
from knownfix.model.progress import Progress
from knownfix.model.thread import Link, Thread
from knownfix.model.urls import is_web_address
from knownfix.sources.fetcher import UNREADABLE, Batch, Fetcher, Job, MissingError
from knownfix.sources.sites import FETCHERS, identify
from knownfix.store import subscriptions
from knownfix.store.hidden import erase_hidden, purge_search_tables
from knownfix.store.save import Outcome, Outcomes, delete_thread, ids_of, save_all, withdraw
from knownfix.store.subscriptions import (
    FailedItem,
    Subscription,
    WithdrawalReason,
    failed_items,
    forget_withdrawn,
    make_private,
    record_failed,
    record_recovered,
    record_withdrawn,
    reopen_source,
)
from knownfix.store.threads import set_licence, threads_in

_SECONDS_BETWEEN_REFRESHES = 30


class Watcher(Protocol):
    """Shows a sync's progress, remarks and pauses to the user."""

    def progress(self, task: str, done: int, total: int | None) -> None: ...

    def tell(self, remark: str) -> None: ...

    def wait(self, seconds: float, reason: str) -> None: ...


@dataclass(frozen=True, slots=True)
class Scope:
    since: str = ""
    limit: int | None = None  # of new or changed threads, for each address
    full: bool = False
    public_only: bool = False  # for a public site: no private thread is stored
    adding: bool = False  # the addresses were given to `add`, and are followed from now on


@dataclass(slots=True)
class SyncResult:
    address: str
    outcomes: Counter[Outcome] = field(default_factory=Counter)
    made_private: int = 0
    warnings: list[str] = field(default_factory=list)
    failure: str = ""  # what ended the run early
    missing: list[FailedItem] = field(default_factory=list)  # from this run or an earlier one
    reached_limit: bool = False

    @property
    def went_well(self) -> bool:
        return not (self.failure or self.missing)


def sync_all(
    db: Database, configs: Sequence[SourceConfig], scope: Scope, watcher: Watcher
) -> Iterator[SyncResult]:
    """What was fetched is searchable when each result is given, and after Ctrl-C."""
    with closing(_Run(db, scope, watcher)) as run:
        for config in configs:
            try:
                result = run.sync(config)
            except KeyboardInterrupt:
                run.refresh()
                raise
            run.refresh()
            if result:
                yield result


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
            record_withdrawn(conn, ids_of(conn, [key]), "deleted")
            withdraw(self._db, key, self._outcomes)
        if batch.closed:
            self._make_source_private("closed")
        if keys := [*batch.restricted, *private]:
            self.made_private += make_private(conn, ids_of(conn, keys), "private")

    def _make_source_private(self, reason: WithdrawalReason) -> None:
        thread_ids = threads_in(self._db.conn, self.subscription.source)
        self.made_private += make_private(self._db.conn, thread_ids, reason)

    def _record_public(self, keys: Sequence[str]) -> None:
        """A public thread also shows that its source is open."""
        if not keys:
            return
        forget_withdrawn(self._db.conn, keys)
        if not self._has_reopened:
            reopen_source(self._db.conn, self.subscription.source)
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
            set_licence(self._db.conn, self.subscription.source, self._config.licence)

    def _apply_declaration(self) -> None:
        """A licence and `private` hold for the threads that are already stored, too."""
        self._record_licence()
        if self.subscription.private:
            self._make_source_private("private")

    def _is_declared_private(self) -> bool:
        followed = subscriptions.subscriptions(self._db.conn)
        return any(s.private for s in followed if s.source == self.subscription.source)


class _Run:
    def __init__(self, db: Database, scope: Scope, watcher: Watcher) -> None:
        self._db = db
        self._scope = scope
        self._watcher = watcher
        self._http = Http(self._wait)
        self._refreshed = time.monotonic()

    def close(self) -> None:
        self._http.close()

    def refresh(self) -> None:
        refresh(self._db, self._watcher.progress)
        self._refreshed = time.monotonic()

    def sync(self, config: SourceConfig) -> SyncResult | None:
        result = SyncResult(config.url)
        known = subscriptions.subscriptions(self._db.conn, removed=True)
        subscription = subscription_at(config.url, known)
        if config.private and self._scope.public_only:
            self._pass_over(subscription, config)
            return None
        try:
            stays_removed = subscription and subscription.removed and not self._scope.adding
            if subscription is None or not (subscription.kind or stays_removed):
                subscription = self._subscribe(config)
            if self._scope.adding:
                subscription = self._update(subscription, added=True, removed=False)
            if subscription.removed:
                self._watcher.tell(f"{config.url} was removed: take it out of the sources file.")
                return None
            self._fetch(subscription, config, result)
        except (FetchError, InputError) as error:
            result.failure = str(error)
            is_mistyped = self._scope.adding and isinstance(error, MissingError | NotFoundError)
            if is_mistyped and subscription and forget_if_never_worked(self._db, subscription):
                return result
        except UNREADABLE as error:
            result.failure = (
                f"The site's answer is not what was expected ({error!r:.80})."
                " If that lasts, `knownfix sync --full` starts afresh."
            )
        self._record(subscription, config, result)
        return result

    def _pass_over(self, subscription: Subscription | None, config: SourceConfig) -> None:
        """Its threads are about to be erased, so a sync that wants them must start afresh."""
        self._watcher.tell(f"{config.url} is private, so it is not fetched.")
        if subscription:
            self._update(subscription, private=True)
            with self._db.atomic():
                subscriptions.forget_memos(self._db.conn, subscription)

    def _subscribe(self, config: SourceConfig) -> Subscription:
        self._set_delay(config.url, config)
        kind, target = identify(config.url, self._http, secret_in(config.key_env))
        with self._db.atomic():
            return subscriptions.subscribe(
                self._db.conn,
                address=target.address,
                spelling=config.url,
                kind=kind,
                source=target.source,
            )

    def _fetch(self, subscription: Subscription, config: SourceConfig, result: SyncResult) -> None:
        if subscription.kind not in FETCHERS:
            raise InputError("It was added by a newer knownfix: upgrade to sync it.")
        self._set_delay(subscription.address, config)
        writer = BatchWriter(self._db, subscription, config, public_only=self._scope.public_only)
        result.outcomes, result.warnings = writer.outcomes, writer.warnings
        job = Job(
            address=subscription.address,
            http=self._http,
            memory=writer.memory,
            failing=writer.failing,
            fresh=writer.fresh,
            since=self._scope.since,
            limited=self._scope.limit is not None,
            full=self._scope.full,
            public_only=self._scope.public_only,
            secret=_declared_secret(config, subscription),
            tell=self._watcher.tell,
        )
        fetcher = FETCHERS[subscription.kind]
        try:
            result.reached_limit = self._store_changes(fetcher, job, writer)
        except (MissingError, RefusedError) as error:
            # The site answers, so the address may be refused because its threads were withdrawn.
            if not isinstance(error, BotCheckError):
                with suppress(FetchError):
                    self._store_rechecks(fetcher, job, writer)
            raise
        else:
            self._store_rechecks(fetcher, job, writer)
        finally:
            result.made_private = writer.made_private

    def _store_changes(self, fetcher: Fetcher, job: Job, writer: BatchWriter) -> bool:
        """Returns whether the limit was reached."""
        not_met_again, limit = set(writer.failing), self._scope.limit
        for batch in fetcher.fetch(job):
            writer.store(batch)
            not_met_again -= {problem.where for problem in batch.problems}
            changed = writer.outcomes["added"] + writer.outcomes["updated"]
            self._watcher.progress(f"Fetching {writer.subscription.source}", changed, limit)
            if limit and changed >= limit:
                return True
            self._refresh_if_due(within=0)
        if job.full and not job.since:  # it tried everything, so the site no longer has these
            writer.store(Batch(recovered=[*not_met_again]))
        return False

    def _store_rechecks(self, fetcher: Fetcher, job: Job, writer: BatchWriter) -> None:
        if not writer.memory:
            return
        before = writer.outcomes.total()
        for batch in fetcher.recheck(job):
            writer.store(batch)
            if done := writer.outcomes.total() - before:
                self._watcher.progress(f"Rechecking {writer.subscription.source}", done, None)
            self._refresh_if_due(within=0)

    def _record(
        self, subscription: Subscription | None, config: SourceConfig, result: SyncResult
    ) -> None:
        conn = self._db.conn
        with self._db.atomic():
            if subscription is None and config.declared:  # so that `status` shows its failure
                subscription = subscriptions.subscribe(
                    conn, address=config.url, spelling=config.url, kind="", source=config.url
                )
            if subscription is None:
                return
            result.missing = failed_items(conn, subscription)
            if not result.failure:
                subscriptions.record_finished(conn, subscription)
            if not result.went_well:
                reason = result.failure or str(result.missing[-1])
                subscriptions.record_failure(conn, subscription, reason)

    def _update(self, subscription: Subscription, **columns: object) -> Subscription:
        with self._db.atomic():
            return subscriptions.update(self._db.conn, subscription, **columns)

    def _set_delay(self, address: str, config: SourceConfig) -> None:
        if config.delay is not None:
            self._http.set_delay(address, config.delay)

    def _wait(self, seconds: float, reason: str) -> None:
        deadline = time.monotonic() + seconds
        self._refresh_if_due(within=seconds)
        self._watcher.wait(max(deadline - time.monotonic(), 0), reason)

    def _refresh_if_due(self, within: float) -> None:
        if time.monotonic() + within > self._refreshed + _SECONDS_BETWEEN_REFRESHES:
            self.refresh()


def _declared_secret(config: SourceConfig, subscription: Subscription) -> str:
    """The key that the sources file names, which belongs to the host that it names beside it."""
    if not config.key_env:
        return ""
    if is_web_address(config.url) and not is_same_site(config.url, subscription.address):
        raise InputError(f"It has moved to {subscription.address}. Declare that address instead.")
    if not (secret := secret_in(config.key_env)):
        raise InputError(f"Its key should be in {config.key_env}, which is not set.")
    return secret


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
