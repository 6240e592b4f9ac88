"""Fetching from a Discourse forum: all of it, a category, a tag or one topic."""

import os
from collections.abc import Iterator

from knownfix.http.client import Http
from knownfix.http.response import NotFoundError, NotJsonError, RefusedError
from knownfix.sources.discourse.fetcher.forum import AccessError, Forum, is_from_discourse
from knownfix.sources.discourse.fetcher.topics import Topics
from knownfix.sources.discourse.fetcher.urls import ForumUrl, place_of
from knownfix.sources.discourse.fetcher.walk import walk
from knownfix.sources.discourse.reader import forum_at
from knownfix.sources.fetching import Batch, Job, Target


def locate(address: str) -> Target | None:
    place = place_of(address)
    return _target(place) if place.topic_id else None


def probe(address: str, http: Http, secret: str) -> Target | None:
    place = place_of(address)
    try:
        base = Forum(place.base, http, secret).true_base()
    except (NotFoundError, NotJsonError):
        return None
    except AccessError as error:
        if is_from_discourse(error.response):
            raise
        raise RefusedError(error.response) from None  # no key of ours would help
    return _target(place._replace(base=base)) if base else None


def fetch(job: Job) -> Iterator[Batch]:
    place = place_of(job.address)
    forum = Forum(place.base, job.http, job.secret)
    if not forum.key and os.environ.get("DISCOURSE_API_KEY") and "DISCOURSE_HOST" not in os.environ:
        job.tell("DISCOURSE_API_KEY is not used until DISCOURSE_HOST names its forum.")
    topics = Topics(forum, job)
    return topics.fetch_alone(place.topic_id) if place.topic_id else walk(place, topics, job)


def _target(place: ForumUrl) -> Target:
    return Target(place.base + place.path, forum_at(place.base).name)
