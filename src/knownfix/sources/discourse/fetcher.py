"""Fetch a Discourse forum, a category, a tag or one topic: first its lists, then what they omit.

Nothing says which categories the main list leaves out. One that it has never shown is `muted`,
and its own list is read in every run. The others are `quiet` while the main list shows nothing of
theirs, and are checked in turn, since a category can be muted at any time.

The first walk of a whole forum takes its topics from the feed of posts. Where that works, the walk
is repeated each week to find edits and withdrawals, for a seventh of what asking each topic costs.
"""

from __future__ import annotations

import os
import time
from collections.abc import Iterator
from dataclasses import replace

from knownfix.http.client import Http
from knownfix.http.transport import NotFoundError, NotJsonError, RefusedError
from knownfix.model.answer import Json
from knownfix.sources.discourse.api import (
    AccessError,
    Category,
    Forum,
    ForumUrl,
    forum_url,
    is_from_discourse,
)
from knownfix.sources.discourse.feed import CURSOR, Feed
from knownfix.sources.discourse.lists import SITEMAP_READ, TopicList, name_of_progress
from knownfix.sources.discourse.reader import forum_at
from knownfix.sources.discourse.topics import Topics
from knownfix.sources.document import Problem
from knownfix.sources.fetcher import LOCAL_FAILURES, Batch, Job, Target, failure_batch

_DAY = 24 * 60 * 60

_COPIED_AT = "list copied"  # when a walk ended that had most of its topics from the feed

_DAYS_BETWEEN_COPIES = 6
# A smaller forum is rechecked as cheaply topic by topic, and a larger one takes over a night.
_SIZES_TO_COPY_AGAIN = range(200, 50_000)

_QUIET_EACH_RUN = 25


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
    topics = Topics(forum, job)
    copied_at, fetched = job.memory.get(_COPIED_AT), topics.fetched()
    if not copied_at or len(fetched) not in _SIZES_TO_COPY_AGAIN:
        yield from topics.recheck(only_fewest=False)
    elif abs(time.time() - copied_at) < _DAYS_BETWEEN_COPIES * _DAY:
        yield from topics.recheck(only_fewest=True)
    else:
        # A topic that no list shows stays due, and is then asked for by itself.
        yield Batch(remember=_without_lists(job) | topics.made_due(fetched))
        whole = replace(job, since="", limited=False)
        yield from _walk(forum_url(job.address), Topics(forum, whole), whole)


def _target(url: ForumUrl) -> Target:
    return Target(url.base + url.path, forum_at(url.base).name)


def _walk(url: ForumUrl, topics: Topics, job: Job) -> Iterator[Batch]:
    """One run: the main list, the muted categories, the sitemap, then the topics still due."""
    yield from _outdated_memos(topics, job)
    path = url.path or "/latest"
    is_first = not job.memory.get(name_of_progress(path))
    feed = Feed(topics, job) if is_first and not url.path else None
    main = TopicList(path, topics, job, feed)
    if is_first and job.limited and not (job.since or job.full or CURSOR in job.memory):
        yield from main.most_useful()
    yield from main.changes()
    is_stale = job.memory.get("list categories", 0) < time.time() - _DAY
    if topics.tried or is_stale or _name_of_categories(url) in job.failing:
        yield _review_categories(url, main, topics, job)
    yield from _muted_changes(main.categories_seen, topics, job, feed)
    if job.since:
        return
    if feed:
        yield Batch(remember=topics.made_due(feed.unclaimed()))
    if not url.path and SITEMAP_READ not in job.memory:
        yield from _review_sitemap(main, topics)
    for topic_id, memo in sorted(topics.memos().items(), reverse=True):
        if memo.get("due") and topic_id not in topics.tried:
            yield topics.fetch(topic_id)
    if feed and feed.copied > len(topics.tried) / 2:
        yield Batch(remember={_COPIED_AT: time.time()})


def _outdated_memos(topics: Topics, job: Job) -> Iterator[Batch]:
    if job.full:
        yield Batch(remember=_fresh_start(topics, job))
    sees_private = topics.forum.key is not None and not job.public_only
    if job.memory.get("has key") != sees_private:  # a new key shows old topics that were hidden
        private = [i for i, memo in topics.memos().items() if memo.get("private")]
        memos = _without_lists(job) | topics.without_stamps(private)
        yield Batch(remember=memos | {"has key": sees_private})


def _fresh_start(topics: Topics, job: Job) -> Json:
    """The memos that have every list and every topic read again."""
    return _without_lists(job) | topics.made_due(list(topics.memos()))


def _without_lists(job: Job) -> Json:
    return {name: None for name in job.memory if name.startswith("list ")}


def _review_categories(url: ForumUrl, main: TopicList, topics: Topics, job: Job) -> Batch:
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


def _review_sitemap(main: TopicList, topics: Topics) -> Iterator[Batch]:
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
        remember={SITEMAP_READ: True}, recovered=[name, main.name_of_oldest] if has_all else [name]
    )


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


def _muted_changes(
    seen: set[int | None], topics: Topics, job: Job, feed: Feed | None
) -> Iterator[Batch]:
    yield _newly_muted(seen, topics, job)
    muted, worth_watching = job.memory.get("list muted", []), []
    for path in dict.fromkeys(muted):
        listing = _own_list(path, topics, job, feed)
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


def _shows_changes(listing: TopicList) -> bool:
    try:
        return listing.starts_with_changes()
    except (NotFoundError, AccessError):
        return False
    except LOCAL_FAILURES:
        return True  # so that it is read, or reported, with the muted ones


def _own_list(path: str, topics: Topics, job: Job, feed: Feed | None = None) -> TopicList:
    return TopicList(path, topics, job, feed, no_subcategories="true")
