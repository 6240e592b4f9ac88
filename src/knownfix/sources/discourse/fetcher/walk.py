"""One run over a forum, a category or a tag: its lists first, then what no list shows."""

import time
from collections.abc import Iterator

from knownfix.sources.discourse.fetcher.lists import SITEMAP_READ, TopicList
from knownfix.sources.discourse.fetcher.muted import muted_changes, sort_categories
from knownfix.sources.discourse.fetcher.topics import Topics
from knownfix.sources.discourse.fetcher.urls import ForumUrl
from knownfix.sources.document import Problem
from knownfix.sources.failures import LOCAL_FAILURES, gap
from knownfix.sources.fetching import Batch, Job

_DAY = 24 * 60 * 60
# No list shows that another answer was accepted, so a few old solved topics are read again.
_SOLVED_GOES_STALE = 30 * _DAY
_STALE_EACH_RUN = 10


def walk(url: ForumUrl, topics: Topics, job: Job) -> Iterator[Batch]:
    has_key = topics.forum.key is not None
    if job.full:
        yield Batch(remember=topics.made_due(list(topics.memos())))
    # A new key shows old topics that were hidden before.
    if job.full or job.memory.get("has key") != has_key:
        lists = {name: None for name in job.memory if name.startswith("list ")}
        yield Batch(remember={**lists, "has key": has_key})
    main = TopicList(url.path or "/latest", topics, job)
    yield from main.changes()
    is_stale = job.memory.get("list categories", 0) < time.time() - _DAY
    if topics.tried or is_stale or _name_of_categories(url) in job.failing:
        yield _review_categories(url, main, topics, job)
    yield from muted_changes(main.categories_seen, topics, job)
    if job.since:
        return
    if not url.path and SITEMAP_READ not in job.memory:
        yield from _review_sitemap(main, topics)
    for topic_id in _due(topics):
        yield topics.fetch(topic_id)


def _review_categories(url: ForumUrl, main: TopicList, topics: Topics, job: Job) -> Batch:
    """Find the categories that the main list leaves out, and those whose access has changed."""
    categories = topics.categories.values()
    if topics.categories_failure:
        return gap(_name_of_categories(url), topics.categories_failure)
    within = [c for c in categories if not url.path or url.category_id in c.ancestors]
    closed = [
        topic_id
        for topic_id, memo in topics.memos().items()
        if memo.get("private") is False and topics.is_private(memo["category"])
    ]
    memos = sort_categories(within, main.categories_seen, job) | {"list categories": time.time()}
    return Batch(
        remember=memos | topics.made_due(closed),
        restricted=[*map(topics.key_of, closed)],
        recovered=[_name_of_categories(url)],
    )


def _name_of_categories(url: ForumUrl) -> str:
    return f"the categories of {url.base}"


def _review_sitemap(main: TopicList, topics: Topics) -> Iterator[Batch]:
    """Its failures never end the walk: a firewall may guard a sitemap and nothing else."""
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


def _due(topics: Topics) -> list[int]:
    memos = {i: memo for i, memo in topics.memos().items() if i not in topics.tried}
    solved = sorted((memo["fetched"], i) for i, memo in memos.items() if memo.get("solved"))
    stale = [i for fetched, i in solved if fetched < time.time() - _SOLVED_GOES_STALE]
    due = {i for i, memo in memos.items() if memo.get("due")}
    return sorted({*due, *stale[:_STALE_EACH_RUN]}, reverse=True)
