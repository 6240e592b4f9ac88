"""Find a forum's likeliest topics, by its search or else in its sitemap, and fetch them."""

import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial

from knownfix.exceptions import FetchError, InputError
from knownfix.http.transport import NotFoundError
from knownfix.http.urls import origin
from knownfix.model.thread import Record
from knownfix.model.urls import thread_key
from knownfix.sources.discourse.api import AccessError, Forum, forum_url, read_categories
from knownfix.sources.discourse.reader import forum_at, read_topic
from knownfix.sources.fetcher import Target
from knownfix.sources.search import Hit, Search

_MOST_TOPICS = 16
_MOST_NEW_PARTS = 6  # of a sitemap, in one lookup. Each lists 10,000 topics.
_BETWEEN_SEARCHES = 0.5  # a visitor may make two a second
_SEARCH = "/search.json"
_SITEMAP = "sitemap"


def locate(name: str) -> Target | None:
    if not origin(name):
        return None
    base = forum_url(name).base
    return Target(base, forum_at(base).name)


def search(job: Search) -> Iterator[Record]:
    forum = Forum(job.address, job.http, "")
    try:
        hits = _from_search(job, forum)
    except FetchError:
        hits = _from_sitemap(job, forum)
    categories = read_categories(forum) if forum.key else {}
    # Only the first page of each: one long topic would take the requests of ten others.
    for hit in job.unfetched(hits[:_MOST_TOPICS]):
        with suppress(NotFoundError, AccessError, InputError):
            topic = forum.get(f"/t/{hit.record}.json")
            thread = read_topic(topic, forum.base)
            category = categories.get(topic.get("category_id") or 0)
            is_restricted = bool(forum.key) and (category is None or category.private)
            yield replace(thread, private=thread.private or is_restricted)


def _from_search(job: Search, forum: Forum) -> list[Hit]:
    """No words are sent until the site is known to be a forum that allows it."""
    if not forum.key:
        job.http.check_robots(forum.base + _SEARCH)
    if not forum.true_base():
        raise FetchError("It is not a Discourse forum.")
    return job.hits(partial(_search_posts, job, forum))


def _search_posts(job: Search, forum: Forum, query: str) -> Iterator[Hit]:
    time.sleep(_BETWEEN_SEARCHES * (len(job.sent) > 1))
    found = forum.get(_SEARCH, q=query)
    if (found.get("grouped_search_result") or {}).get("error"):
        raise FetchError("Its search is overloaded.")
    blurbs = {post["topic_id"]: post.get("blurb") or "" for post in found.get("posts") or []}
    for topic in found.get("topics") or []:
        if topic.get("posts_count") != 1:
            yield _hit(forum, topic["id"], topic["title"], blurbs.get(topic["id"], ""))


def _from_sitemap(job: Search, forum: Forum) -> list[Hit]:
    """Its slugs are ranked here, so the forum learns only which topics are read."""
    parts = job.memory.get(_SITEMAP) or forum.sitemap_parts()
    if not parts:
        raise FetchError(
            "It has no search or sitemap that knownfix may read."
            " If it is a Discourse forum, `knownfix add` can copy it."
        )
    job.memory[_SITEMAP] = parts
    unread = [part for part in reversed(parts) if part not in job.memory]
    for part in unread[:_MOST_NEW_PARTS]:
        job.memory[part] = forum.slugs_in(part)
    if unread[_MOST_NEW_PARTS:]:
        job.notes.append("Its sitemap is long: each lookup reads more of it.")
    slugs = dict(pair for part in parts for pair in job.memory.get(part, ()))
    titles = [slug.replace("-", " ") for slug in slugs.values()]
    ranked = sorted(zip(job.closeness(titles), slugs, titles, strict=True), reverse=True)
    return [_hit(forum, id_, title) for score, id_, title in ranked[:_MOST_TOPICS] if score]


def _hit(forum: Forum, topic_id: int, title: str, text: str = "") -> Hit:
    return Hit(thread_key(f"{forum.base}/t/{topic_id}"), title, text, topic_id)
