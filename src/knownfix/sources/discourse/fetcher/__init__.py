"""Fetching from a Discourse forum: all of it, a category, a tag or one topic."""

import os
from collections.abc import Iterator

from knownfix.http.client import Http
from knownfix.http.response import NotFoundError, NotJsonError, RefusedError
from knownfix.sources.discourse.fetcher.forum import AccessError, Forum, is_from_discourse
from knownfix.sources.discourse.fetcher.topics import Topics
from knownfix.sources.discourse.fetcher.urls import ForumUrl, forum_url
from knownfix.sources.discourse.fetcher.walk import fresh_start, walk
from knownfix.sources.discourse.reader import forum_at
from knownfix.sources.fetching import Batch, Job, Target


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
        yield from topics.fetch_alone(url.topic_id) if url.topic_id else walk(url, topics, job)
    except (AccessError, NotJsonError):
        if topics.memos() and forum.is_closed():
            yield Batch(closed=True, remember=fresh_start(topics, job))
        raise


def recheck(job: Job) -> Iterator[Batch]:
    forum = Forum(forum_url(job.address).base, job.http, job.secret)
    return Topics(forum, job).recheck()


def _target(url: ForumUrl) -> Target:
    return Target(url.base + url.path, forum_at(url.base).name)
