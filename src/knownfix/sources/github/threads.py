"""Fetch issues and discussions, and remember the state of each."""

from __future__ import annotations

import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import islice

from knownfix.exceptions import FetchError, InputError
from knownfix.model.answer import Json
from knownfix.model.thread import Thread
from knownfix.model.urls import thread_key
from knownfix.sources.document import Problem
from knownfix.sources.fetcher import (
    LOCAL_FAILURES,
    UNREADABLE,
    Batch,
    Failures,
    Job,
    MissingError,
    recheck_in_turn,
)
from knownfix.sources.github.api import (
    Api,
    EventsMissingError,
    RepositoryUrl,
    section_of,
)
from knownfix.sources.github.fields import page_of
from knownfix.sources.github.reader import read_record

_MEMO = "thread "
_STAFF = "staff"
_STAFF_SECONDS = 7 * 24 * 60 * 60
_MOST_STAFF = 2_000


class Threads:
    """The threads of one run. Each has a memo in the job's memory.

    It holds the thread's `key`, its `section`, its `id`, the id of its `answer`, and whether it is
    `due` to be fetched again. One that is gone is still rechecked, in case it returns.
    """

    def __init__(self, url: RepositoryUrl, api: Api, job: Job) -> None:
        self.tried: set[int] = set()
        self._url = url
        self._api = api
        self._job = job
        self._failures = Failures(job, api.check)

    def memos(self) -> dict[int, Json]:
        named = self._job.memory.items()
        return {int(name[len(_MEMO) :]): memo for name, memo in named if name.startswith(_MEMO)}

    def made_due(self, numbers: Iterable[int]) -> Json:
        return {f"{_MEMO}{number}": self._memo(number) | {"due": True} for number in numbers}

    def fetch_listed(self, record: Json) -> Batch:
        number, section = record["number"], section_of(record)

        def fetch() -> Batch:
            if complete := self._api.completed(record):
                return self._read(complete, number)
            # It can go while being read. Whether for good is asked once the lists are done.
            self.tried.remove(number)
            return Batch(remember=self._made_due(number, section))

        return self._attempt(number, section, fetch)

    def fetch_unlisted(self, number: int, section: str) -> Batch:
        def fetch() -> Batch:
            record = self._api.thread(number, section)
            # A transfer to another repository gives it a new number. A renaming does not.
            if record and record["number"] == number:
                return self._read(record, number)
            return self._gone(number)

        return self._attempt(number, section, fetch)

    def fetch_alone(self) -> Batch:
        """Follow the one thread that the address names."""
        number, memo = self._url.number, self._memo(self._url.number)
        try:
            record = self._api.thread(number, self._url.section)
        except EventsMissingError as error:
            return self._without_events(error, number)
        if record and "pull_request" not in record:
            return self._failures.succeeded(self._name(number), self._read(record, number))
        if memo and memo["section"] in self._api.repository().sections:
            return self._gone(number)
        raise MissingError(f"{self._url.repository} shows no issue or discussion {number}.")

    def recheck(self) -> Iterator[Batch]:
        sections = self._api.repository().sections
        memos = self.memos().items()
        names = [f"{_MEMO}{n}" for n, memo in memos if memo["key"] and memo["section"] in sections]
        return recheck_in_turn(
            self._job,
            names,
            self._recheck,
            together=self._api.threads_at_once,
            may_go_on=self._api.has_requests_to_spare,
        )

    def _recheck(self, names: Sequence[str]) -> Iterator[Batch]:
        memos = {int(name.removeprefix(_MEMO)): self._job.memory[name] for name in names}
        ids: dict[str, list[str]] = defaultdict(list)
        for memo in memos.values():
            if memo.get("id"):
                ids[memo["section"]].append(memo["id"])
        records = (record for section in ids for record in self._api.by_ids(ids[section], section))
        found = {thread_key(page_of(record).url): record for record in records}
        for number, memo in memos.items():
            record = found.get(memo["key"])
            yield (
                self.fetch_listed(record)
                if record
                else self.fetch_unlisted(number, memo["section"])
            )

    def _attempt(self, number: int, section: str, fetch: Callable[[], Batch]) -> Batch:
        """One thread that fails does not stop the others, and is due in the next run."""
        self.tried.add(number)
        name = self._name(number)
        try:
            try:
                return self._failures.succeeded(name, fetch())
            except EventsMissingError as error:
                return self._without_events(error, number)
        except (*LOCAL_FAILURES, InputError) as error:
            report = self._failures.report(name, error)
        except UNREADABLE:
            report = self._failures.report(
                name, FetchError("GitHub's answer has an unknown shape.")
            )
        return report.remembering(self._made_due(number, section))

    def _without_events(self, error: EventsMissingError, number: int) -> Batch:
        """The thread as a piece, so that the links of a stored copy stay."""
        batch = self._read(error.record, number)
        name = f"{_MEMO}{number}"
        return replace(
            batch,
            records=[replace(r, partial=True) for r in batch.records if isinstance(r, Thread)],
            remember={**batch.remember, name: batch.remember[name] | {"due": True}},
            problems=[Problem(self._name(number), str(error))],
        )

    def _read(self, record: Json, number: int) -> Batch:
        records = list(read_record(record))
        thread = next((found for found in records if isinstance(found, Thread)), None)
        if thread is None:  # a pull request
            return Batch(records=records, remember={f"{_MEMO}{number}": None})
        memo = {
            "key": thread.key,
            "section": thread.url.split("/")[-2],
            "id": record.get("node_id") or record.get("id"),
            "answer": (record.get("answer") or {}).get("id"),
        }
        # The key changes when a repository is renamed.
        old_key = self._memo(number).get("key") or thread.key
        gone = [old_key] if old_key != thread.key else []
        staff = {} if self._staff == self._job.memory.get(_STAFF) else {_STAFF: self._staff}
        return Batch(
            records=[_with_staff(thread, self._staff["logins"])],
            gone=gone,
            remember={f"{_MEMO}{number}": memo, **staff},
        )

    @cached_property
    def _staff(self) -> Json:
        """A maintainer whose membership is private is not marked as a member on any post."""
        known: Json = self._job.memory.get(_STAFF, {"logins": [], "at": 0})
        if abs(time.time() - known["at"]) > _STAFF_SECONDS:
            with suppress(*LOCAL_FAILURES, *UNREADABLE):
                logins = [*islice(self._api.assignable(), _MOST_STAFF)]
                return {"logins": logins, "at": time.time()}
        return known

    def _gone(self, number: int) -> Batch:
        memo = self._memo(number)
        left = {"key": memo["key"], "section": memo["section"]} if memo.get("key") else None
        return Batch(gone=[memo.get("key", "")], remember={f"{_MEMO}{number}": left})

    def _made_due(self, number: int, section: str) -> Json:
        memo = self._memo(number) or {"key": "", "section": section}
        return {f"{_MEMO}{number}": memo | {"due": True}}

    def _memo(self, number: int) -> Json:
        return dict(self._job.memory.get(f"{_MEMO}{number}", {}))

    def _name(self, number: int) -> str:
        return f"{self._url.repository}#{number}"


def _with_staff(thread: Thread, logins: list[str]) -> Thread:
    posts = (
        replace(post, role="staff") if post.role == "member" and post.author in logins else post
        for post in thread.posts
    )
    return replace(thread, posts=tuple(posts))
