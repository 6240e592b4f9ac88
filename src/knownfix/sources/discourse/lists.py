"""Walk a Discourse list of topics, and fetch those that have changed.

Being solved or closed does not count as activity, so each has a list of its own. Ordered by
creation, its last page shifts whenever a topic joins or leaves it: one request shows a change.
"""

from __future__ import annotations

import heapq
from collections.abc import Callable, Generator, Iterator, Mapping
from contextlib import suppress
from itertools import count
from typing import NamedTuple

from knownfix.exceptions import FetchError
from knownfix.model.answer import Json
from knownfix.model.dates import now, utc
from knownfix.sources.discourse.api import (
    PageLimitError,
    TopicPage,
)
from knownfix.sources.discourse.feed import CURSOR, Feed
from knownfix.sources.discourse.topics import Topics
from knownfix.sources.fetcher import LOCAL_FAILURES, Batch, Job, failure_batch

SITEMAP_READ = "list sitemap"
_SOLVED_WEIGHT = 3  # a view of a solved topic counts for this many

_MOST_FAILED_PAGES_IN_A_ROW = 3


class _Flag(NamedTuple):
    name: str
    field: str  # of a list's item
    query: Mapping[str, str]  # which lists only the topics that have it


_SOLVED = _Flag("solved", "has_accepted_answer", {"solved": "yes"})
_FLAGS = (_SOLVED, _Flag("closed", "closed", {"status": "closed"}))


class _FlagChange(NamedTuple):
    items: list[Json]  # from the start of the list, as far as it differs
    memo: Json  # all its `ids`, the number of its last `page`, and the ids on that: its `ending`


def name_of_progress(path: str) -> str:
    return f"list bumped {path}"


class TopicList:
    """The latest topics, or those of a category or tag."""

    def __init__(
        self, path: str, topics: Topics, job: Job, feed: Feed | None = None, **filters: str
    ) -> None:
        self.categories_seen: set[int | None] = set()
        self.name = f"the list {topics.forum.base}{path}"
        self.name_of_oldest = f"the oldest topics of {topics.forum.base}{path}"
        self._path = path
        self._filters = filters
        self._topics = topics
        self._job = job
        self._feed = feed
        self._is_one_page = False
        self._failure: FetchError | None = None

    def changes(self) -> Iterator[Batch]:
        """Only a first page that fails raises: the walk goes round any other."""
        is_caught_up = yield from self._bumped()
        for flag in () if self._is_one_page else _FLAGS:
            try:
                yield from self._flagged(flag)
            except LOCAL_FAILURES as error:
                yield self._failed(error)
        if is_caught_up and not self._failure:
            yield Batch(recovered=[self.name])

    def most_useful(self) -> Iterator[Batch]:
        """The topics with replies that were never fetched, the most viewed and solved first."""
        for item in heapq.merge(*map(self._by_views, (True, False)), key=_usefulness, reverse=True):
            is_new = "fetched" not in self._topics.memo(item["id"])
            if is_new and item.get("posts_count", 0) > 1 and not _is_pinned(item):
                yield from self._fetch([item])

    def _by_views(self, solved: bool) -> Iterator[Json]:
        pages = self._flagged_pages(_SOLVED, 0, "views") if solved else self._pages(0, "views")
        with suppress(*LOCAL_FAILURES):  # the walk that follows reports it
            for page in pages:
                yield from (item for item in page.items if bool(item.get(_SOLVED.field)) == solved)

    def starts_with_changes(self) -> bool:
        items = self._page(0, None, order="activity").items
        return any(self._is_recent(item) and self._topics.has_changed(item) for item in items)

    def _bumped(self) -> Generator[Batch, None, bool]:
        """Walk from the newest activity back to where the last finished walk began."""
        name = name_of_progress(self._path)
        caught_up, newest = self._job.memory.get(name, ""), ""
        began = now()
        pins: list[Json] = []
        activity: dict[int, str] = {}
        for page in self._pages_by_activity():
            if isinstance(page, Batch):
                yield page
                continue
            self.categories_seen.update(item.get("category_id") for item in page.items)
            items = sorted(page.items, key=_activity, reverse=True)
            newest = newest or max(map(_activity, items), default="")
            # Pinned topics lead the list however old they are: they wait, and say nothing of time.
            oldest = min((_activity(item) for item in items if not _is_pinned(item)), default=None)
            pins += [item for item in items if _activity(item) < (oldest or "")]
            current = [item for item in items if _activity(item) >= (oldest or "")]
            yield from self._fetch_in_bulk(current, max(oldest or "", self._job.since))
            activity |= {item["id"]: _activity(item) for item in items}
            if oldest and page.has_more and (oldest <= caught_up or oldest < self._job.since):
                break
        if self._feed:
            yield from self._feed.finish()
        yield from self._fetch(pins)
        if self._failure or self._job.since > caught_up:
            return False
        # The next walk goes back to these, to see if they are still listed.
        without_page = [at for i, at in activity.items() if self._topics.lacks_page(i)]
        # One imported topic with a date in the future must not end every later walk early.
        yield Batch(remember={name: min(newest, began, *without_page), CURSOR: None})
        return True

    def _pages_by_activity(self) -> Iterator[TopicPage | Batch]:
        """Each page, or the batch that reports why it is missing.

        Paging is by offset, so a deletion moves a topic onto a page that is already behind us.
        A page whose topics took time to fetch is therefore read again before the next, unless
        the feed is being read, which shows such a topic too.
        """
        previous, number, failed_in_a_row = None, 0, 0
        while failed_in_a_row < _MOST_FAILED_PAGES_IN_A_ROW:
            try:
                page = self._page(number, previous, order="activity")
            except PageLimitError as error:
                yield failure_batch(self.name_of_oldest, error).remembering({SITEMAP_READ: None})
                return
            except LOCAL_FAILURES as error:
                if not number:
                    raise
                yield self._failed(error)
                number, failed_in_a_row = number + 1, failed_in_a_row + 1
                continue
            tried, failed_in_a_row = len(self._topics.tried), 0
            self._is_one_page = not (number or page.has_more)
            yield page
            if not page.has_more:
                return
            if len(self._topics.tried) == tried or (self._feed and not self._feed.has_ended):
                previous, number = page, number + 1

    def _flagged(self, flag: _Flag) -> Iterator[Batch]:
        name = f"list {flag.name} {self._path}"
        known = self._job.memory.get(name)
        if change := _flagged_since(
            known, lambda first: self._flagged_pages(flag, first, "created")
        ):
            yield from self._fetch(change.items, known_too=True)
            no_longer = {*(known or {}).get("ids", [])} - {*change.memo["ids"]}
            due = self._topics.made_due([i for i in no_longer if self._topics.memo(i)])
            yield Batch(remember={name: change.memo, **due})

    def _flagged_pages(self, flag: _Flag, first: int, order: str) -> Iterator[TopicPage]:
        for page in self._pages(first, order, **flag.query):
            # A forum that lacks the filter ignores it, and lists every topic.
            if not all(item.get(flag.field) or _is_pinned(item) for item in page.items):
                return
            yield page

    def _pages(self, first: int, order: str, **query: str) -> Iterator[TopicPage]:
        page = None
        for number in count(first):
            try:
                page = self._page(number, page, order=order, **query)
            except PageLimitError:
                return
            yield page
            if not page.has_more:
                return

    def _page(self, number: int, previous: TopicPage | None, **query: str) -> TopicPage:
        page = self._topics.forum.list_page(self._path, number, **self._filters, **query)
        if previous and page.has_more and page.ids == previous.ids:
            raise FetchError(f"{self._job.address} gives the same topics on every page.")
        return page

    def _fetch(self, items: list[Json], *, known_too: bool = False) -> Iterator[Batch]:
        for item in items:
            is_wanted = self._is_recent(item) or (known_too and self._topics.memo(item["id"]))
            if is_wanted and self._topics.has_changed(item):
                yield self._topics.fetch(item["id"], item)

    def _fetch_in_bulk(self, items: list[Json], back_to: str) -> Iterator[Batch]:
        if not self._feed:
            return self._fetch(items)
        wanted = [item for item in items if self._is_recent(item)]
        return self._feed.fetch([*filter(self._topics.has_changed, wanted)], back_to)

    def _is_recent(self, item: Json) -> bool:
        return _activity(item) >= self._job.since

    def _failed(self, error: FetchError) -> Batch:
        self._failure = error
        return failure_batch(self.name, error)


def _activity(item: Json) -> str:
    return utc(item.get("bumped_at") or item.get("last_posted_at") or item.get("created_at"))


def _usefulness(item: Json) -> int:
    return int(item.get("views") or 0) * (_SOLVED_WEIGHT if item.get(_SOLVED.field) else 1)


def _is_pinned(item: Json) -> bool:
    return bool(item.get("pinned") or item.get("pinned_globally"))


def _flagged_since(
    known: Json | None, pages: Callable[[int], Iterator[TopicPage]]
) -> _FlagChange | None:
    """How the list differs from the `known` memo. `pages` reads it from a given page on."""
    known_ids, last_page = (known["ids"], known["page"]) if known else ([], 0)
    tail = [page.ids for page in pages(last_page) if page.items] if known else []
    ending = [topic_id for ids in tail for topic_id in ids]
    if known and ending == known["ending"]:
        return None
    positions = {topic_id: position for position, topic_id in enumerate(known_ids)}
    items: list[Json] = []
    memo: Json = {"page": 0, "ending": [], "ids": []}
    for number, page in enumerate(page for page in pages(0) if page.items):
        items += page.items
        memo = {"page": number, "ending": page.ids, "ids": memo["ids"] + page.ids}
        if tail and number < last_page and page.ids[-1] in positions:
            # Most changes are to young topics. Stop once the known rest explains the last page.
            ids = memo["ids"] + known_ids[positions[page.ids[-1]] + 1 :]
            if ids[last_page * len(page.ids) :] == ending:
                memo = {"page": last_page + len(tail) - 1, "ending": tail[-1], "ids": ids}
                break
    return _FlagChange(items, memo)
