"""Fetch a repository's issues and Discussions, or one of them, from GitHub or Enterprise.

A list is read from the newest update down, in as many runs as it takes. Its progress is `top`, the
newest update seen, and `gaps`: the unread stretches below it, newest first. A gap runs from its
`ceiling`, on the page at `cursor`, to its `floor`.
"""

from __future__ import annotations

import heapq
from collections import defaultdict
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from knownfix.exceptions import FetchError, InputError
from knownfix.http.client import Http
from knownfix.http.transport import RefusedError
from knownfix.http.urls import host_of, origin
from knownfix.model.answer import Json
from knownfix.model.dates import END_OF_TIME
from knownfix.model.thread import Thread
from knownfix.model.urls import is_github_shorthand, thread_key
from knownfix.sources.document import Problem
from knownfix.sources.fetcher import (
    LOCAL_FAILURES,
    UNREADABLE,
    Batch,
    Failures,
    Job,
    MissingError,
    Target,
    recheck_in_turn,
)
from knownfix.sources.github.api import (
    Api,
    EventsMissingError,
    ListPage,
    RepositoryUrl,
    host_at,
    is_known_host,
    repository_url,
    section_of,
    updated_at,
)
from knownfix.sources.github.graphql import Endpoint, GraphQL
from knownfix.sources.github.reader import read_record
from knownfix.sources.github.rest import REST_LIST, Rest

_UNREADABLE_ENTRY = "GitHub would not even give its number. `knownfix sync --full` asks again."

_MEMO = "thread "


class _Step(NamedTuple):
    updated_at: str
    record: Json | None
    remember: Json  # the progress to store together with the record
    is_unreadable: bool = False


def locate(address: str) -> Target | None:
    if is_github_shorthand(address) or is_known_host(origin(address)):
        return _target(repository_url(address))
    return None


def probe(address: str, http: Http, secret: str) -> Target | None:
    """Whether an unknown host is an Enterprise Server."""
    try:
        named = repository_url(address)
    except InputError:
        return None
    url = f"{host_at(named.site).rest_url}/repos/{named.repository}"
    try:
        response = http.get(url, robots=False, may_leave=False)
    except RefusedError as error:
        response = error.response
    is_github = any(name.startswith("x-github-") for name in response.headers)
    fields = response.fields()
    is_github |= "full_name" in fields or "github" in str(fields.get("documentation_url"))
    return _target(named) if is_github else None


def fetch(job: Job) -> Iterator[Batch]:
    named = repository_url(job.address)
    api = _api(named, job)
    if isinstance(api, Rest):
        job.tell(
            f"Reading {host_of(named.site)} without a token. {api.token_advice} to add"
            " Discussions, linked pull requests, the originals of duplicates and private"
            " repositories, and to have 5,000 requests an hour instead of 60."
        )
    try:
        if named.number:
            yield _Threads(named, api, job).fetch_alone()
        else:
            yield from _Walk(named, api, job).batches()
    except MissingError:
        if job.memory and api.is_closed():
            yield _access_change(_Threads(named, api, job), job, private=True)
        raise


def recheck(job: Job) -> Iterator[Batch]:
    named = repository_url(job.address)
    if not (named.number or (job.public_only and job.memory.get("private"))):
        yield from _Threads(named, _api(named, job), job).recheck()


def _api(named: RepositoryUrl, job: Job) -> Api:
    host = host_at(named.site, job.secret)
    if host.key:
        return GraphQL(named, Endpoint(host.graphql_url, host.key, job.http))
    return Rest(named, host, job.http)


def _target(named: RepositoryUrl) -> Target:
    return Target(named.address, named.repository)


def _access_change(threads: _Threads, job: Job, *, private: bool) -> Batch:
    """Forget all progress, so that each thread is public again only once it has been read anew."""
    lists = {name: None for name in job.memory if name.startswith("list ")}
    memos = {"private": private, **lists, **threads.made_due(threads.memos())}
    return Batch(closed=private, remember=memos)


class _Walk:
    """One run over a repository: its updated threads, then changes that count as no update."""

    def __init__(self, url: RepositoryUrl, api: Api, job: Job) -> None:
        self._url = url
        self._api = api
        self._job = job
        self._threads = _Threads(url, api, job)
        self._repository = api.repository()
        self._failed_lists: dict[str, FetchError] = {}

    def batches(self) -> Iterator[Batch]:
        yield self._check_access()
        if self._job.public_only and self._job.memory.get("private"):
            self._job.tell(f"{self._url.repository} is private, so it is not fetched.")
            return
        yield self._switched_off()
        is_complete = yield from self._updated()
        sections = set(self._repository.sections) - self._failed_lists.keys()
        answered = self._with_other_answer() if "discussions" in sections else set()
        yield self._report_on_lists(is_complete)
        for number, memo in self._threads.memos().items():
            is_due = is_complete and memo.get("due") and memo["section"] in sections
            if (is_due or number in answered) and number not in self._threads.tried:
                yield self._threads.fetch_unlisted(number, memo["section"])

    def _check_access(self) -> Batch:
        """Forget all progress for a full run, or if every thread's privacy has changed."""
        was_private, private = bool(self._job.memory.get("private")), self._repository.private
        if private is None:
            if was_private:
                self._api.check()  # it answers without a token only if it is public again
            private = False
        if self._job.full or private != was_private or (private and self._job.public_only):
            return _access_change(self._threads, self._job, private=private)
        return Batch(closed=private)

    def _switched_off(self) -> Batch:
        """Nobody sees the threads of such a section, until it is switched on again."""
        off = self._repository.switched_off
        memos = {n: memo for n, memo in self._threads.memos().items() if memo["section"] in off}
        keys = [memo["key"] for memo in memos.values()]
        return Batch(restricted=keys, remember=self._threads.made_due(memos))

    def _updated(self) -> Generator[Batch, None, bool]:
        """Yield the unread threads of all lists, newest first. Return whether none is left."""
        lists = map(self._unread, self._repository.lists)
        for step in heapq.merge(*lists, key=lambda step: step.updated_at, reverse=True):
            if self._failed_lists:  # at once, since a limit can end the run at any batch
                yield self._report_on_lists(is_complete=False)
            if step.updated_at < self._job.since:
                return False
            batch = self._threads.fetch_listed(step.record) if step.record else Batch()
            if step.is_unreadable:
                batch = Batch(
                    problems=[Problem(f"a thread of {self._url.repository}", _UNREADABLE_ENTRY)]
                )
            yield batch.remembering(step.remember)
        return True

    def _unread(self, name: str) -> Iterator[_Step]:
        """A list that fails, as one that the token may not read, does not stop the other."""
        try:
            yield from _unread_steps(self._api, name, self._progress(name))
        except LOCAL_FAILURES as error:
            if name == REST_LIST:
                raise
            self._api.check()
            self._failed_lists[name] = error

    def _progress(self, name: str) -> Json:
        memory = self._job.memory
        progress: Json = memory.get(f"list {name}", {})
        by_graphql = memory.get("list issues", {})
        is_first_by_rest = name == REST_LIST and not progress and not self._job.full
        if is_first_by_rest and by_graphql.get("gaps") == []:
            return {"top": by_graphql["top"]}  # keep the richer copies that a token gave
        return progress

    def _with_other_answer(self) -> set[int]:
        """Choosing an answer may not count as an update, so look until the numbers agree."""
        memos = self._threads.memos()
        known = {number: memo["answer"] for number, memo in memos.items() if memo.get("answer")}
        current: dict[int, str] = {}
        try:
            for total, page in self._api.answers():
                current |= page
                if len(known | current) == total:
                    break
            else:
                current = dict.fromkeys(known, "") | current
        except LOCAL_FAILURES as error:
            self._failed_lists["discussions"] = error
        return {number for number, answer in current.items() if known.get(number) != answer}

    def _report_on_lists(self, is_complete: bool) -> Batch:
        prefix, failed = f"{self._url.repository}/", self._failed_lists
        sections = {*self._repository.sections, *self._repository.switched_off}
        finished = sections - failed.keys() if is_complete else set()
        return Batch(
            problems=[Problem(prefix + name, str(error)) for name, error in failed.items()],
            recovered=[prefix + name for name in finished],
        )


def _unread_steps(api: Api, name: str, progress: Json) -> Iterator[_Step]:
    top = progress.get("top", "")
    gaps = [{"ceiling": END_OF_TIME, "cursor": None, "floor": top}, *progress.get("gaps", [])]
    while gaps:
        gap = gaps.pop(0)
        for record, cursor in _records_in_gap(gap, api, name):
            if record is None:
                yield _Step(END_OF_TIME, None, {}, is_unreadable=True)
                continue
            top = max(top, updated := updated_at(record))
            rest = gap | {"ceiling": updated, "cursor": cursor}
            yield _Step(updated, record, {f"list {name}": {"top": top, "gaps": [rest, *gaps]}})
        yield _Step(END_OF_TIME, None, {f"list {name}": {"top": top, "gaps": [*gaps]}})


def _records_in_gap(gap: Json, api: Api, name: str) -> Iterator[tuple[Json | None, str | None]]:
    """Both ends are included, as updates can share a second. An unreadable entry is None."""
    for cursor, page in _pages_of_gap(gap, api, name):
        if page.has_unreadable:
            yield None, cursor
        for record in page.records:
            if updated_at(record) < gap["floor"]:
                return
            if updated_at(record) <= gap["ceiling"]:
                yield record, cursor


def _pages_of_gap(gap: Json, api: Api, name: str) -> Iterator[tuple[str | None, ListPage]]:
    cursor = gap["cursor"]
    try:
        page = api.page(name, cursor, gap["floor"])
    except FetchError:
        if cursor is None:
            raise
        # GitHub has many ways to refuse an old cursor, and the ceiling finds the place as well.
        cursor, page = None, api.page(name, None, gap["floor"])
    yield cursor, page
    visited = {cursor}
    while cursor := page.next_cursor:
        if cursor in visited:
            raise FetchError("GitHub's pages lead in a circle.")
        visited.add(cursor)
        page = api.page(name, cursor, gap["floor"])
        yield cursor, page


class _Threads:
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
        found = {thread_key(record["url"]): record for record in records}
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
        return replace(
            batch,
            records=[replace(r, partial=True) for r in batch.records if isinstance(r, Thread)],
            remember={name: memo | {"due": True} for name, memo in batch.remember.items()},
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
        return Batch(records=records, gone=gone, remember={f"{_MEMO}{number}": memo})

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
