"""One run over a forum, a category or a tag: its lists first, then what no list shows."""

import time
from collections.abc import Iterator
from dataclasses import replace

from knownfix.model.answer import Json
from knownfix.sources.discourse.fetcher.lists import SITEMAP_READ, TopicList
from knownfix.sources.discourse.fetcher.muted import muted_changes, sort_categories
from knownfix.sources.discourse.fetcher.topics import Topics
from knownfix.sources.discourse.fetcher.urls import ForumUrl
from knownfix.sources.document import Problem
from knownfix.sources.failures import LOCAL_FAILURES, gap
from knownfix.sources.fetching import Batch, Job

_DAY = 24 * 60 * 60


def walk(url: ForumUrl, topics: Topics, job: Job) -> Iterator[Batch]:
    sees_private = topics.forum.key is not None and not job.public_only
    if job.full:
        yield Batch(remember=fresh_start(topics, job))
    if job.memory.get("has key") != sees_private:  # a new key shows old topics that were hidden
        private = [i for i, memo in topics.memos().items() if memo.get("private")]
        memos = _without_lists(job) | topics.without_stamps(private)
        yield Batch(remember=memos | {"has key": sees_private})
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
    for topic_id, memo in sorted(topics.memos().items(), reverse=True):
        if memo.get("due") and topic_id not in topics.tried:
            yield topics.fetch(topic_id)


def fresh_start(topics: Topics, job: Job) -> Json:
    """The memos that have every list and every topic read again."""
    return _without_lists(job) | topics.made_due(list(topics.memos()))


def _without_lists(job: Job) -> Json:
    return {name: None for name in job.memory if name.startswith("list ")}


def _review_categories(url: ForumUrl, main: TopicList, topics: Topics, job: Job) -> Batch:
    """Find the categories that the main list leaves out, and those whose access has changed."""
    categories = topics.categories.values()
    if topics.categories_failure:
        return gap(_name_of_categories(url), topics.categories_failure)
    within = [c for c in categories if not url.path or url.category_id in c.ancestors]
    wanted = [c for c in within if not (job.public_only and c.private)]
    memos = sort_categories(wanted, main.categories_seen, job) | {"list categories": time.time()}
    return replace(topics.access_changes(), recovered=[_name_of_categories(url)]).remembering(memos)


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
