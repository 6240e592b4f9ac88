"""Fetch a Discourse forum, a category, a tag or one topic: first its lists, then what they omit.

Being solved or closed does not count as activity, so each has a list of its own. Ordered by
creation, its last page shifts whenever a topic joins or leaves it: one request shows a change.

Nothing says which categories the main list leaves out. One that it has never shown is `muted`,
and its own list is read in every run. The others are `quiet` while the main list shows nothing of
theirs, and are checked in turn, since a category can be muted at any time.
"""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Generator, Iterator, Mapping
from dataclasses import replace
from itertools import count
from typing import NamedTuple

from knownfix.exceptions import FetchError
from knownfix.http.client import Http
from knownfix.http.transport import NotFoundError, NotJsonError, RefusedError
from knownfix.model.answer import Json
from knownfix.model.dates import now, utc
from knownfix.sources.discourse.api import (
    AccessError,
    Category,
    Forum,
    ForumUrl,
    PageLimitError,
    TopicPage,
    forum_url,
    is_from_discourse,
)
from knownfix.sources.discourse.reader import forum_at
from knownfix.sources.discourse.topics import Topics
from knownfix.sources.document import Problem
from knownfix.sources.fetcher import LOCAL_FAILURES, Batch, Job, Target, failure_batch

_DAY = 24 * 60 * 60

_SITEMAP_READ = "list sitemap"

_MOST_FAILED_PAGES_IN_A_ROW = 3

_QUIET_EACH_RUN = 25


class _Flag(NamedTuple):
    name: str
    field: str  # of a list's item
    query: Mapping[str, str]  # which lists only the topics that have it


_FLAGS = (
    _Flag("solved", "has_accepted_answer", {"solved": "yes"}),
    _Flag("closed", "closed", {"status": "closed"}),
)


class _FlagChange(NamedTuple):
    items: list[Json]  # from the start of the list, as far as it differs
    memo: Json  # all its `ids`, the number of its last `page`, and the ids on that: its `ending`


def locate(address: str) -> Target | None:
    url = forum_url(address)
    return _target(url) if url.topic_id else None


def probe(address: str, http: Http, secret: str) -> Target | None:
    url = forum_url(address)
    try:
        base = Forum(url.base, http, secret).true_base()
    except (NotFoundError, NotJsonError):
        return None
    except AccessError as error:
        if is_from_discourse(error.response):
            raise
        raise RefusedError(error.response) from None  # no key of ours would help
    return _target(url._replace(base=base)) if base else None


def fetch(job: Job) -> Iterator[Batch]:
    url = forum_url(job.address)
    forum = Forum(url.base, job.http, job.secret)
    if not forum.key and os.environ.get("DISCOURSE_API_KEY") and "DISCOURSE_HOST" not in os.environ:
        job.tell("DISCOURSE_API_KEY is not used until DISCOURSE_HOST names its forum.")
    topics = Topics(forum, job)
    try:
        yield from topics.fetch_alone(url.topic_id) if url.topic_id else _walk(url, topics, job)
    except (AccessError, NotJsonError):
        if topics.memos() and forum.is_closed():
            yield Batch(closed=True, remember=_fresh_start(topics, job))
        raise


def recheck(job: Job) -> Iterator[Batch]:
    forum = Forum(forum_url(job.address).base, job.http, job.secret)
    return Topics(forum, job).recheck()


def _target(url: ForumUrl) -> Target:
    return Target(url.base + url.path, forum_at(url.base).name)


def _walk(url: ForumUrl, topics: Topics, job: Job) -> Iterator[Batch]:
    """One run: the main list, the muted categories, the sitemap, then the topics still due."""
    sees_private = topics.forum.key is not None and not job.public_only
    if job.full:
        yield Batch(remember=_fresh_start(topics, job))
    if job.memory.get("has key") != sees_private:  # a new key shows old topics that were hidden
        private = [i for i, memo in topics.memos().items() if memo.get("private")]
        memos = _without_lists(job) | topics.without_stamps(private)
        yield Batch(remember=memos | {"has key": sees_private})
    main = _TopicList(url.path or "/latest", topics, job)
    yield from main.changes()
    is_stale = job.memory.get("list categories", 0) < time.time() - _DAY
    if topics.tried or is_stale or _name_of_categories(url) in job.failing:
        yield _review_categories(url, main, topics, job)
    yield from _muted_changes(main.categories_seen, topics, job)
    if job.since:
        return
    if not url.path and _SITEMAP_READ not in job.memory:
        yield from _review_sitemap(main, topics)
    for topic_id, memo in sorted(topics.memos().items(), reverse=True):
        if memo.get("due") and topic_id not in topics.tried:
            yield topics.fetch(topic_id)


def _fresh_start(topics: Topics, job: Job) -> Json:
    """The memos that have every list and every topic read again."""
    return _without_lists(job) | topics.made_due(list(topics.memos()))


def _without_lists(job: Job) -> Json:
    return {name: None for name in job.memory if name.startswith("list ")}


def _review_categories(url: ForumUrl, main: _TopicList, topics: Topics, job: Job) -> Batch:
    """Find the categories that the main list leaves out, and those whose access has changed."""
    categories = topics.categories.values()
    if topics.categories_failure:
        return failure_batch(_name_of_categories(url), topics.categories_failure)
    within = [c for c in categories if not url.path or url.category_id in c.ancestors]
    wanted = [c for c in within if not (job.public_only and c.private)]
    memos = _classify_categories(wanted, main.categories_seen, job) | {
        "list categories": time.time()
    }
    return replace(topics.access_changes(), recovered=[_name_of_categories(url)]).remembering(memos)


def _name_of_categories(url: ForumUrl) -> str:
    return f"the categories of {url.base}"


def _review_sitemap(main: _TopicList, topics: Topics) -> Iterator[Batch]:
    """Mark the sitemap's unknown topics as due. A failure is reported, and the run goes on."""
    name, failure, parts = f"the sitemap of {topics.forum.base}", None, []
    try:
        parts = topics.forum.sitemap_parts()
    except LOCAL_FAILURES as error:
        failure = error
    has_topics = False
    for part in parts:
        try:
            mapped = topics.forum.topics_mapped_in(part)
        except LOCAL_FAILURES as error:
            failure = error
        else:
            has_topics |= bool(mapped)
            yield Batch(remember=topics.made_due([i for i in mapped if not topics.memo(i)]))
    if failure:
        yield Batch(problems=[Problem(name, str(failure))])
        return
    # It reaches further back than a list does, but has only public topics.
    has_all = has_topics and not any(category.private for category in topics.categories.values())
    yield Batch(
        remember={_SITEMAP_READ: True}, recovered=[name, main.name_of_oldest] if has_all else [name]
    )


class _TopicList:
    """The latest topics, or those of a category or tag."""

    def __init__(self, path: str, topics: Topics, job: Job, **filters: str) -> None:
        self.categories_seen: set[int | None] = set()
        self.name = f"the list {topics.forum.base}{path}"
        self.name_of_oldest = f"the oldest topics of {topics.forum.base}{path}"
        self._path = path
        self._filters = filters
        self._topics = topics
        self._job = job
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

    def starts_with_changes(self) -> bool:
        items = self._page(0, None, order="activity").items
        return any(self._is_recent(item) and self._topics.has_changed(item) for item in items)

    def _bumped(self) -> Generator[Batch, None, bool]:
        """Walk from the newest activity back to where the last finished walk began."""
        name = f"list bumped {self._path}"
        caught_up, newest = self._job.memory.get(name, ""), ""
        began = now()
        pins: list[Json] = []
        without_page: list[str] = []  # the next walk goes back to these, to see if they are listed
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
            yield from self._fetch([item for item in items if _activity(item) >= (oldest or "")])
            without_page += [_activity(i) for i in items if self._topics.lacks_page(i["id"])]
            if oldest and page.has_more and (oldest <= caught_up or oldest < self._job.since):
                break
        yield from self._fetch(pins)
        if self._failure or self._job.since > caught_up:
            return False
        # One imported topic with a date in the future must not end every later walk early.
        yield Batch(remember={name: min(newest, began, *without_page)})
        return True

    def _pages_by_activity(self) -> Iterator[TopicPage | Batch]:
        """Each page, or the batch that reports why it is missing.

        Paging is by offset, so a deletion moves a topic onto a page that is already behind us.
        A page whose topics took time to fetch is therefore read again before the next.
        """
        previous, number, failed_in_a_row = None, 0, 0
        while failed_in_a_row < _MOST_FAILED_PAGES_IN_A_ROW:
            try:
                page = self._page(number, previous, order="activity")
            except PageLimitError as error:
                yield failure_batch(self.name_of_oldest, error).remembering({_SITEMAP_READ: None})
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
            if len(self._topics.tried) == tried:
                previous, number = page, number + 1

    def _flagged(self, flag: _Flag) -> Iterator[Batch]:
        name = f"list {flag.name} {self._path}"
        known = self._job.memory.get(name)
        if change := _flagged_since(known, lambda first: self._flagged_pages(flag, first)):
            yield from self._fetch(change.items, known_too=True)
            no_longer = {*(known or {}).get("ids", [])} - {*change.memo["ids"]}
            due = self._topics.made_due([i for i in no_longer if self._topics.memo(i)])
            yield Batch(remember={name: change.memo, **due})

    def _flagged_pages(self, flag: _Flag, first: int) -> Iterator[TopicPage]:
        page = None
        for number in count(first):
            try:
                page = self._page(number, page, order="created", **flag.query)
            except PageLimitError:
                return
            # A forum that lacks the filter ignores it, and lists every topic.
            if not all(item.get(flag.field) or _is_pinned(item) for item in page.items):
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

    def _is_recent(self, item: Json) -> bool:
        return _activity(item) >= self._job.since

    def _failed(self, error: FetchError) -> Batch:
        self._failure = error
        return failure_batch(self.name, error)


def _activity(item: Json) -> str:
    return utc(item.get("bumped_at") or item.get("last_posted_at") or item.get("created_at"))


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


def _classify_categories(categories: list[Category], seen: set[int | None], job: Job) -> Json:
    """The memos that say which of these are muted, given those `seen` in the main list."""
    shown = {*job.memory.get("list shown", []), *filter(None, seen)}
    turns = {category_id: n for n, (category_id, _) in enumerate(job.memory.get("list quiet", []))}
    quiet = sorted((c for c in categories if c.id in shown), key=lambda c: turns.get(c.id, -1))
    failing = {c.id for c in categories if any(name.endswith(c.path) for name in job.failing)}
    own = [c for c in categories if c.id in failing or not (c.id in shown or c.is_empty)]
    return {
        "list shown": sorted(shown),
        "list quiet": [[category.id, category.path] for category in quiet],
        "list muted": [category.path for category in own],
    }


def _muted_changes(seen: set[int | None], topics: Topics, job: Job) -> Iterator[Batch]:
    yield _newly_muted(seen, topics, job)
    muted, worth_watching = job.memory.get("list muted", []), []
    for path in dict.fromkeys(muted):
        listing = _own_list(path, topics, job)
        try:
            yield from listing.changes()
        except (NotFoundError, AccessError):  # deleted or closed since it was listed
            yield Batch(recovered=[listing.name])
        except LOCAL_FAILURES as error:
            yield topics.failures.report(listing.name, error)
        if listing.categories_seen or listing.name in job.failing:
            worth_watching.append(path)
    yield Batch(remember={"list muted": worth_watching})


def _newly_muted(seen: set[int | None], topics: Topics, job: Job) -> Batch:
    """A change that only a category's own list shows is the sign that it is muted."""
    quiet = dict(job.memory.get("list quiet", []))
    muted = {}
    for category_id in [i for i in quiet if i not in seen][:_QUIET_EACH_RUN]:
        path = quiet.pop(category_id)
        if _shows_changes(_own_list(path, topics, job)):
            muted[category_id] = path
        else:
            quiet[category_id] = path  # to the end of the queue
    return Batch(
        remember={
            "list shown": [i for i in job.memory.get("list shown", []) if i not in muted],
            "list quiet": [*map(list, quiet.items())],
            "list muted": [*job.memory.get("list muted", []), *muted.values()],
        }
    )


def _shows_changes(listing: _TopicList) -> bool:
    try:
        return listing.starts_with_changes()
    except (NotFoundError, AccessError):
        return False
    except LOCAL_FAILURES:
        return True  # so that it is read, or reported, with the muted ones


def _own_list(path: str, topics: Topics, job: Job) -> _TopicList:
    return _TopicList(path, topics, job, no_subcategories="true")
