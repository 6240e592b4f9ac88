"""Syncing one address after another, so that a failing one does not stop the rest."""

import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from typing import Protocol

from sqlite_utils import Database

from knownfix.exceptions import FetchError, InputError
from knownfix.http.client import Http
from knownfix.http.origins import is_same_site, secret_in
from knownfix.http.response import NotFoundError
from knownfix.ingest.derive import refresh
from knownfix.ingest.sync.choosing import subscription_at
from knownfix.ingest.sync.config import SourceConfig
from knownfix.ingest.sync.removing import forget_if_barren
from knownfix.ingest.sync.storing import Ledger
from knownfix.model.urls import is_web_address
from knownfix.sources.fetchers import FETCHERS, identify
from knownfix.sources.fetching import UNREADABLE, Job, MissingError
from knownfix.store import subscriptions
from knownfix.store.outcomes import Outcome
from knownfix.store.subscriptions import Subscription

_SECONDS_BETWEEN_REFRESHES = 30


class Watcher(Protocol):
    """Whoever waits for a sync."""

    def progress(self, task: str, done: int, total: int | None) -> None: ...

    def tell(self, note: str) -> None: ...

    def wait(self, seconds: float, reason: str) -> None: ...


@dataclass(frozen=True, slots=True)
class Scope:
    since: str = ""
    limit: int | None = None  # of new or changed threads, for each address
    full: bool = False
    adding: bool = False  # the addresses were given to `add`, and are followed from now on


@dataclass(slots=True)
class SyncResult:
    address: str
    outcomes: Counter[Outcome] = field(default_factory=Counter)
    failures: list[str] = field(default_factory=list)
    reached_limit: bool = False


def sync_all(
    db: Database, wishes: Sequence[SourceConfig], scope: Scope, watcher: Watcher
) -> Iterator[SyncResult]:
    """What was fetched is searchable when each result is given, and after Ctrl-C."""
    with closing(_Run(db, scope, watcher)) as run:
        for wish in wishes:
            try:
                result = run.sync(wish)
            except KeyboardInterrupt:
                run.refresh()
                raise
            run.refresh()
            if result:
                yield result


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

    def sync(self, wish: SourceConfig) -> SyncResult | None:
        result = SyncResult(wish.url)
        known = subscriptions.subscriptions(self._db.conn, removed=True)
        subscription = subscription_at(wish.url, known)
        try:
            stays_removed = subscription and subscription.removed and not self._scope.adding
            if subscription is None or not (subscription.kind or stays_removed):
                subscription = self._subscribe(wish)
            if self._scope.adding:
                subscription = self._update(subscription, added=True, removed=False)
            if subscription.removed:
                self._watcher.tell(f"{wish.url} was removed: take it out of the sources file.")
                return None
            self._fetch(subscription, wish, result)
        except (FetchError, InputError) as error:
            result.failures.append(str(error))
            is_mistyped = self._scope.adding and isinstance(error, MissingError | NotFoundError)
            if is_mistyped and subscription and forget_if_barren(self._db, subscription):
                return result
        except UNREADABLE as error:
            result.failures.append(
                f"The site's answer is not what was expected ({error!r:.80})."
                " If that lasts, `knownfix sync --full` starts afresh."
            )
        self._record(subscription, wish, result)
        return result

    def _subscribe(self, wish: SourceConfig) -> Subscription:
        self._set_delay(wish.url, wish)
        kind, target = identify(wish.url, self._http, secret_in(wish.key_env))
        with self._db.atomic():
            return subscriptions.subscribe(
                self._db.conn,
                address=target.address,
                spelling=wish.url,
                kind=kind,
                source=target.source,
            )

    def _fetch(self, subscription: Subscription, wish: SourceConfig, result: SyncResult) -> None:
        if subscription.kind not in FETCHERS:
            raise InputError("It was added by a newer knownfix: upgrade to sync it.")
        self._set_delay(subscription.address, wish)
        ledger = Ledger(self._db, subscription, wish)
        result.outcomes = outcomes = ledger.outcomes
        job = Job(
            address=subscription.address,
            http=self._http,
            memory=ledger.memory,
            since=self._scope.since,
            full=self._scope.full,
            secret=_declared_secret(wish, subscription),
            tell=self._watcher.tell,
        )
        for batch in FETCHERS[subscription.kind].fetch(job):
            ledger.store(batch)
            result.failures += map(str, batch.problems)
            changed = outcomes["added"] + outcomes["updated"]
            self._watcher.progress(f"Fetching {subscription.source}", changed, self._scope.limit)
            if self._scope.limit and changed >= self._scope.limit:
                result.reached_limit = True
                return
            self._refresh_if_due(within=0)

    def _record(
        self, subscription: Subscription | None, wish: SourceConfig, result: SyncResult
    ) -> None:
        conn = self._db.conn
        with self._db.atomic():
            if subscription is None and wish.declared:  # so that `status` shows its failure
                subscription = subscriptions.subscribe(
                    conn, address=wish.url, spelling=wish.url, kind="", source=wish.url
                )
            if subscription and result.failures:
                subscriptions.record_failure(conn, subscription, result.failures[-1])
            elif subscription:
                subscriptions.record_success(conn, subscription)

    def _update(self, subscription: Subscription, **columns: object) -> Subscription:
        with self._db.atomic():
            return subscriptions.update(self._db.conn, subscription, **columns)

    def _set_delay(self, address: str, wish: SourceConfig) -> None:
        if wish.delay is not None:
            self._http.set_delay(address, wish.delay)

    def _wait(self, seconds: float, reason: str) -> None:
        deadline = time.monotonic() + seconds
        self._refresh_if_due(within=seconds)
        self._watcher.wait(max(deadline - time.monotonic(), 0), reason)

    def _refresh_if_due(self, within: float) -> None:
        if time.monotonic() + within > self._refreshed + _SECONDS_BETWEEN_REFRESHES:
            self.refresh()


def _declared_secret(wish: SourceConfig, subscription: Subscription) -> str:
    """The key that the sources file names, which belongs to the host that it names beside it."""
    if not wish.key_env:
        return ""
    if is_web_address(wish.url) and not is_same_site(wish.url, subscription.address):
        raise InputError(f"It has moved to {subscription.address}. Declare that address instead.")
    if not (secret := secret_in(wish.key_env)):
        raise InputError(f"Its key should be in {wish.key_env}, which is not set.")
    return secret
