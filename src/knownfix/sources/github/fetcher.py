"""Fetch a repository's issues and Discussions, or one of them, from GitHub or Enterprise.

A list is read from the newest update down, in as many runs as it takes. Its progress is `top`, the
newest update seen, and `gaps`: the unread stretches below it, newest first. A gap runs from its
`ceiling`, on the page at `cursor`, to its `floor`.
"""

from __future__ import annotations

import heapq
from collections.abc import Generator, Iterator
from contextlib import suppress
from itertools import zip_longest
from typing import NamedTuple

from knownfix.exceptions import FetchError, InputError
from knownfix.http.client import Http
from knownfix.http.transport import RefusedError
from knownfix.http.urls import host_of, origin
from knownfix.model.answer import Json
from knownfix.model.dates import END_OF_TIME
from knownfix.model.urls import is_github_shorthand
from knownfix.sources.document import Problem
from knownfix.sources.fetcher import (
    LOCAL_FAILURES,
    Batch,
    Job,
    MissingError,
    Target,
)
from knownfix.sources.github.api import (
    Api,
    ListPage,
    RepositoryUrl,
    host_at,
    is_known_host,
    repository_url,
    updated_at,
)
from knownfix.sources.github.graphql import Endpoint, GraphQL, repository_of_discussions
from knownfix.sources.github.rest import REST_LIST, Rest
from knownfix.sources.github.threads import Threads

_UNREADABLE_ENTRY = "GitHub would not even give its number. `knownfix sync --full` asks again."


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
    if _followed(job).organization:
        yield Batch(remember={"repository": _repository_of_discussions(job)})
    named = _followed(job)
    api = _api(named, job)
    if isinstance(api, Rest):
        job.tell(
            f"Reading {host_of(named.site)} without a token. {api.token_advice} to add"
            " Discussions, linked pull requests, the originals of duplicates and private"
            " repositories, and to have 5,000 requests an hour instead of 60."
        )
    try:
        if named.number:
            yield Threads(named, api, job).fetch_alone()
        else:
            yield from _Walk(named, api, job).batches()
    except MissingError:
        if job.memory and api.is_closed():
            yield _access_change(Threads(named, api, job), job, private=True)
        raise


def recheck(job: Job) -> Iterator[Batch]:
    named = _followed(job)
    if not (named.number or (job.public_only and job.memory.get("private"))):
        yield from Threads(named, _api(named, job), job).recheck()


def _followed(job: Job) -> RepositoryUrl:
    named = repository_url(job.address)
    return named._replace(repository=job.memory.get("repository", named.repository))


def _repository_of_discussions(job: Job) -> str:
    named = repository_url(job.address)
    host = host_at(named.site, job.secret)
    if not host.key:
        raise MissingError(
            f"GitHub shows Discussions only with a token. {host.token_advice} first."
        )
    endpoint = Endpoint(host.graphql_url, host.key, job.http)
    return repository_of_discussions(named.organization, endpoint)


def _api(named: RepositoryUrl, job: Job) -> Api:
    host = host_at(named.site, job.secret)
    if host.key:
        return GraphQL(named, Endpoint(host.graphql_url, host.key, job.http))
    return Rest(named, host, job.http)


def _target(named: RepositoryUrl) -> Target:
    return Target(named.address, named.repository)


def _access_change(threads: Threads, job: Job, *, private: bool) -> Batch:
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
        self._threads = Threads(url, api, job)
        self._repository = api.repository()
        self._failed_lists: dict[str, FetchError] = {}

    def batches(self) -> Iterator[Batch]:
        yield self._check_access()
        if self._job.public_only and self._job.memory.get("private"):
            self._job.tell(f"{self._url.repository} is private, so it is not fetched.")
            return
        yield self._switched_off()
        is_first = not any(name.startswith("list ") for name in self._job.memory)
        if is_first and self._job.limited and not (self._job.since or self._job.full):
            yield from self._most_useful()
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

    def _most_useful(self) -> Iterator[Batch]:
        """An issue and a discussion in turn, of those that were never fetched."""
        fetched = {number for number, memo in self._threads.memos().items() if memo["key"]}
        for records in zip_longest(*map(self._useful_in, self._repository.lists)):
            for record in records:
                if record and record["number"] not in fetched:
                    yield self._threads.fetch_listed(record)

    def _useful_in(self, name: str) -> Iterator[Json]:
        with suppress(*LOCAL_FAILURES):  # the walk that follows reports it
            yield from self._api.most_useful(name)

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
