"""Read Discourse's JSON, from any version: a topic, a further page of one, or a single post."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from urllib.parse import quote

from knownfix.exceptions import InputError
from knownfix.model.thread import Post, Role, Source, Thread
from knownfix.model.urls import thread_key
from knownfix.model.wording import counted
from knownfix.sources.document import Items, Notice, OmissionError, Parts
from knownfix.sources.fields import (
    Json,
    list_at,
    names_in,
    number_at,
    object_at,
    objects_at,
    text_at,
    time_at,
    title_at,
    url_at,
)
from knownfix.sources.spool import Spool

_SITE = re.compile(
    r"(?P<scheme>https?://)?(?P<place>(?:[\w.-]+|\[[\da-f:]+\])(?::\d+)?(?:/[^\s?#]*)?)",
    re.IGNORECASE,
)
# People copy `--site` from the browser, on whichever page they are.
_PAGE_OF_FORUM = re.compile(r"(?<!/)/(?:(?:t|c|tag)/.*|(?:latest|categories|top)/?)$")
_REGULAR_POST_TYPES = (1, 2)  # 3 is a small action ("closed this topic") and 4 a whisper
_WITHHELD = ("hidden", "cooked_hidden", "user_deleted", "deleted_at")
_LIKE = 2  # its id among a post's actions

_PIECES = "pieces"


class EmptyTopicError(InputError):
    """Every post of the topic is hidden, deleted or a whisper."""


def forum_at(site: str) -> Source:
    """The forum at this address, which may be in a subfolder or lack its `https://`."""
    address = _SITE.fullmatch(site.strip().rstrip("/"))
    if not address:
        raise InputError(f"{site!r} is not a forum's address, such as https://forum.example.org")
    url = f"{(address['scheme'] or 'https://').lower()}{address['place']}"
    return Source(address["place"].lower().removeprefix("www."), "discourse", url)


def read_topic(topic: Json, site: str | None) -> Thread:
    source = forum_at(_site_of(topic, site))
    url = _topic_url(topic, source)
    held = objects_at(object_at(topic, "post_stream"), "posts")
    accepted = _accepted_numbers(topic)
    shown = (_post(post, url, accepted) for post in held if _is_shown(post))
    posts = {post.number: post for post in shown}
    if not posts:
        raise EmptyTopicError("the topic has no post that a visitor can see")
    return Thread(
        key=thread_key(url),
        source=source,
        url=url,
        title=title_at(topic),
        posts=tuple(posts[number] for number in sorted(posts)),
        state="closed" if topic.get("closed") else "open",
        updated_at=_last_change(topic, held, posts.values()),
        category=text_at(topic, "category_name"),
        tags=names_in(list_at(topic, "tags")),
        private=topic.get("archetype") == "private_message" or topic.get("visible") is False,
        # A further page of posts has no title.
        partial=len(held) < _posts_announced(topic) or "title" not in topic,
    )


def _site_of(topic: Json, site: str | None) -> str:
    own_site, is_topic_url, _ = url_at(topic, "url").partition("/t/")
    if is_topic_url:
        return own_site
    if not site:
        raise OmissionError(
            "Discourse topics do not name their forum; give it with --site https://forum.example.org"
        )
    return _PAGE_OF_FORUM.sub("", site)


def _topic_url(topic: Json, source: Source) -> str:
    topic_id = number_at(topic, "id")
    if topic_id <= 0:
        raise InputError("the topic has no `id`")
    slug = quote(text_at(topic, "slug"), safe="%")
    # A slug of digits would be taken for the id. Discourse itself falls back on "topic".
    return f"{source.url}/t/{slug if slug.strip('0123456789') else 'topic'}/{topic_id}"


def _last_change(topic: Json, held: list[Json], posts: Iterable[Post]) -> str:
    edits = (time_at(post, "updated_at") for post in held if "updated_at" in post)
    return max(time_at(topic, "last_posted_at"), *edits, *(post.created_at for post in posts))


def _posts_announced(topic: Json) -> int:
    """The longest topics have only a count, and no list of their posts."""
    ids = list_at(object_at(topic, "post_stream"), "stream")
    return len(ids) or number_at(topic, "posts_count")


def _accepted_numbers(topic: Json) -> set[int]:
    answers = [object_at(topic, "accepted_answer"), *objects_at(topic, "accepted_answers")]
    return {number_at(answer, "post_number") for answer in answers}


def _is_shown(post: Json) -> bool:
    is_regular = (number_at(post, "post_type") or 1) in _REGULAR_POST_TYPES
    return is_regular and not any(map(post.get, _WITHHELD))


def _post(post: Json, topic_url: str, accepted: set[int]) -> Post:
    number = number_at(post, "post_number")
    if number <= 0:
        raise InputError("a post has no `post_number`")
    cooked = text_at(post, "cooked")
    return Post(
        key=str(number),
        number=number,
        url=f"{topic_url}/{number}",
        body=cooked or text_at(post, "raw"),
        markup="html" if cooked else "markdown",
        author=text_at(post, "username"),
        role=_role(post),
        created_at=time_at(post, "created_at"),
        reply_to=str(number_at(post, "reply_to_post_number") or ""),
        likes=_likes(post),
        accepted=post.get("accepted_answer") is True or number in accepted,
    )


def _role(post: Json) -> Role:
    if number_at(post, "user_id") < 0:  # built-in accounts, such as system and discobot
        return "bot"
    return "staff" if post.get("staff") or post.get("moderator") or post.get("admin") else "member"


def _likes(post: Json) -> int:
    for action in objects_at(post, "actions_summary"):
        if number_at(action, "id") == _LIKE:
            return number_at(action, "count")
    return number_at(post, "like_count")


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
    if is_post and not _is_shown(record):
        return
    thread = read_topic(topic, site)
    yield replace(thread, partial=True) if is_post else thread
    if is_post or thread.partial:
        held = [number_at(p, "post_number") for p in objects_at(topic["post_stream"], "posts")]
        yield Parts(
            _report_incomplete, _PIECES, [(thread.key, [where, _posts_announced(topic), held])]
        )


def _topic_around(post: Json) -> Json:
    slug = text_at(post, "topic_slug")
    return {
        "id": post["topic_id"],
        "slug": slug,
        "title": text_at(post, "topic_title") or slug.replace("-", " ").capitalize(),
        "post_stream": {"posts": [post]},
    }


def _report_incomplete(spool: Spool) -> Items:
    """Name the topics that still lack posts once all files are read."""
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
