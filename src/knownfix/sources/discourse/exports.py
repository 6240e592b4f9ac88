"""The shapes in which Discourse's JSON is saved: a topic, a further page of it, or one post."""

from collections.abc import Iterator
from dataclasses import replace

from knownfix.model.thread import Thread
from knownfix.model.wording import counted
from knownfix.sources.discourse.reader import is_shown, posts_announced, read_topic
from knownfix.sources.document import Items, Notice, Parts
from knownfix.sources.fields import Json, number_at, objects_at, text_at
from knownfix.store.spool import Spool

_PIECES = "pieces"


def is_exported(record: Json) -> bool:
    """Whether this is a topic, or a post that names its topic."""
    is_post = record.keys() >= {"topic_id", "post_number"} and record.keys() & {"cooked", "raw"}
    return "post_stream" in record or bool(is_post)


def posts_in(response: Json) -> list[Json]:
    """The posts of `/posts.json`."""
    return objects_at(response, "latest_posts")


def read_exported(record: Json, where: str, site: str | None) -> Iterator[Thread | Parts]:
    """A topic, or the piece of one that the record is."""
    is_post = "post_stream" not in record
    topic = _topic_around(record) if is_post else record
    if is_post and not is_shown(record):
        return
    thread = read_topic(topic, site)
    yield replace(thread, partial=True) if is_post else thread
    if is_post or thread.partial:
        held = [number_at(p, "post_number") for p in objects_at(topic["post_stream"], "posts")]
        yield Parts(_mention_gaps, _PIECES, [(thread.key, [where, posts_announced(topic), held])])


def _topic_around(post: Json) -> Json:
    slug = text_at(post, "topic_slug")
    return {
        "id": post["topic_id"],
        "slug": slug,
        "title": text_at(post, "topic_title") or slug.replace("-", " ").capitalize(),
        "post_stream": {"posts": [post]},
    }


def _mention_gaps(spool: Spool) -> Items:
    """Only once all files are read is it known whether a topic's pieces make it whole."""
    incomplete = []
    for key in spool.keys(_PIECES):
        places, announced, held = zip(*spool.values(_PIECES, key), strict=True)
        if len({number for numbers in held for number in numbers}) < max(announced):
            incomplete.append(places[0])
    if incomplete:
        yield Notice(
            f"{counted(len(incomplete), 'topic')} came with only some of the posts (the first:"
            f" {incomplete[0]}). To get them all, give `add` the forum's address."
        )
