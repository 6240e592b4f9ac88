"""One run over a forum, a category or a tag: its lists first, then what no list shows."""

import time
from collections.abc import Iterator
from contextlib import suppress

from knownfix.http.response import (
    ForbiddenByRobotsError,
    NotFoundError,
    RefusedError,
    UnavailableError,
)
from knownfix.sources.discourse.fetcher.categories import Category
from knownfix.sources.discourse.fetcher.forum import AccessError
from knownfix.sources.discourse.fetcher.lists import TopicList
from knownfix.sources.discourse.fetcher.topics import Topics
from knownfix.sources.discourse.fetcher.urls import ForumUrl
from knownfix.sources.document import Problem
from knownfix.sources.fetching import Batch, Job

_DAY = 24 * 60 * 60
# No list shows that another answer was accepted, so a few old solved topics are read again.
_SOLVED_GOES_STALE = 30 * _DAY
_STALE_EACH_RUN = 10
_SITEMAP = "the sitemap"


def walk(place: ForumUrl, topics: Topics, job: Job) -> Iterator[Batch]:
    has_key = topics.forum.key is not None
    if job.full:
        yield Batch(remember=topics.made_due(list(topics.notes())))
    # A new key shows old topics that were hidden before.
    if job.full or job.memory.get("has key") != has_key:
        lists = {name: None for name in job.memory if name.startswith("list ")}
        yield Batch(remember={**lists, "has key": has_key})
    main = TopicList(place.path or "/latest", topics, job)
    yield from main.changes()
    if topics.tried or job.memory.get("list categories", 0) < time.time() - _DAY:
        yield _review_categories(place, main, topics, job)
    yield from _muted_categories(topics, job)
    if job.since:
        return
    if not place.path and "list sitemap" not in job.memory:
        yield _review_sitemap(topics)
    for topic_id in _due(topics):
        yield topics.fetch(topic_id)


def _review_categories(place: ForumUrl, main: TopicList, topics: Topics, job: Job) -> Batch:
    """Find the categories that the main list leaves out, and those whose access has changed."""
    shown = {*job.memory.get("list shown", []), *filter(None, main.categories_seen)}
    muted = [
        f"/c/{_slug_path(category, topics.categories)}/{category.id}"
        for category in topics.categories.values()
        if category.id not in shown and not category.is_empty and _is_within(category, place)
    ]
    closed = [
        topic_id
        for topic_id, note in topics.notes().items()
        if note.get("private") is False and topics.is_private(note["category"])
    ]
    remember = {"list shown": sorted(shown), "list muted": muted, "list categories": time.time()}
    return Batch(
        remember=remember | topics.made_due(closed), restricted=[*map(topics.key_of, closed)]
    )


def _is_within(category: Category, place: ForumUrl) -> bool:
    return not place.path or (place.category_id or -1) == category.parent_id


def _slug_path(category: Category, categories: dict[int, Category]) -> str:
    parent = categories.get(category.parent_id or 0)
    return f"{parent.slug}/{category.slug}" if parent else category.slug


def _muted_categories(topics: Topics, job: Job) -> Iterator[Batch]:
    worth_watching = []
    for path in job.memory.get("list muted", []):
        category = TopicList(path, topics, job, no_subcategories="true")
        with suppress(NotFoundError, AccessError):  # deleted or closed since it was listed
            yield from category.changes()
        if category.categories_seen:
            worth_watching.append(path)
    yield Batch(remember={"list muted": worth_watching})


def _review_sitemap(topics: Topics) -> Batch:
    try:
        unlisted = [i for i in topics.forum.sitemap_topics() if not topics.note(i)]
    except (RefusedError, ForbiddenByRobotsError):  # a sitemap is optional
        unlisted = []
    except UnavailableError as error:
        return Batch(problems=[Problem(_SITEMAP, str(error))])
    return Batch(remember={"list sitemap": True, **topics.made_due(unlisted)}, recovered=[_SITEMAP])


def _due(topics: Topics) -> list[int]:
    notes = {i: note for i, note in topics.notes().items() if i not in topics.tried}
    solved = sorted((note["fetched"], i) for i, note in notes.items() if note.get("solved"))
    stale = [i for fetched, i in solved if fetched < time.time() - _SOLVED_GOES_STALE]
    due = {i for i, note in notes.items() if note.get("due")}
    return sorted({*due, *stale[:_STALE_EACH_RUN]}, reverse=True)
