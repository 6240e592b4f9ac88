"""One run over a repository: what was updated, then what changed without saying so."""

import heapq
from collections.abc import Generator, Iterator

from knownfix.exceptions import FetchError
from knownfix.model.answer import Json
from knownfix.sources.document import Problem
from knownfix.sources.failures import LOCAL_FAILURES
from knownfix.sources.fetching import Batch, Job
from knownfix.sources.github.fetcher import rest
from knownfix.sources.github.fetcher.api import Api
from knownfix.sources.github.fetcher.gaps import Step, unread
from knownfix.sources.github.fetcher.threads import Threads
from knownfix.sources.github.fetcher.urls import RepositoryUrl

_HOLE = "GitHub would not even give its number. `knownfix sync --full` asks again."


def access_change(threads: Threads, job: Job, *, private: bool) -> Batch:
    """Forget all progress, so that each thread is public again only once it has been read anew."""
    lists = {name: None for name in job.memory if name.startswith("list ")}
    memos = {"private": private, **lists, **threads.made_due(threads.memos())}
    return Batch(closed=private, remember=memos)


class Walk:
    def __init__(self, url: RepositoryUrl, api: Api, job: Job) -> None:
        self._url = url
        self._api = api
        self._job = job
        self._threads = Threads(url, api, job)
        self._repository = api.repository()
        self._failed_lists: dict[str, FetchError] = {}

    def batches(self) -> Iterator[Batch]:
        yield self._opening()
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

    def _opening(self) -> Batch:
        """Forget all progress for a full run, or if every thread's privacy has changed."""
        was_private, private = bool(self._job.memory.get("private")), self._repository.private
        if private is None:
            if was_private:
                self._api.check()  # it answers without a token only if it is public again
            private = False
        if self._job.full or private != was_private or (private and self._job.public_only):
            return access_change(self._threads, self._job, private=private)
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
            if step.is_hole:
                batch = Batch(problems=[Problem(f"a thread of {self._url.repository}", _HOLE)])
            yield batch.remembering(step.remember)
        return True

    def _unread(self, name: str) -> Iterator[Step]:
        """A list that fails, as one that the token may not read, does not stop the other."""
        try:
            yield from unread(self._api, name, self._progress(name))
        except LOCAL_FAILURES as error:
            if name == rest.LIST:
                raise
            self._api.check()
            self._failed_lists[name] = error

    def _progress(self, name: str) -> Json:
        memory = self._job.memory
        progress: Json = memory.get(f"list {name}", {})
        by_graphql = memory.get("list issues", {})
        is_first_by_rest = name == rest.LIST and not progress and not self._job.full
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
