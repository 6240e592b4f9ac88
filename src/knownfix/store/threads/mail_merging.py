"""Making one thread of mails, each of which may come in several copies."""

import heapq
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from knownfix.model.thread import Post, Thread
from knownfix.model.urls import is_web_address


def merge_messages(stored: Sequence[Thread], arrived: Sequence[Thread], *, current: bool) -> Thread:
    """Every message once, at its best, and numbered in reading order."""
    replaces_stored = current and not all(copy.partial for copy in arrived)
    copies = arrived if replaces_stored else [*stored, *arrived]
    posts = _best_copies(copies)
    if current:  # an archive's keeper may have edited a message
        for key, fresh in _best_copies(arrived).items():
            posts[key] = replace(posts[key], body=fresh.body)
    in_order = _in_reading_order(posts)
    named = min(copies, key=lambda copy: _claim_to_title(copy, posts))
    return replace(
        named,
        key=in_order[0].key,
        url=in_order[0].url,
        posts=tuple(replace(post, number=number) for number, post in enumerate(in_order, 1)),
        updated_at=max(post.created_at for post in in_order),
        private=any(copy.private for copy in copies),
        partial=True,
        aliases=tuple(sorted({alias for copy in copies for alias in copy.aliases})),
    )


def _best_copies(copies: Iterable[Thread]) -> dict[str, Post]:
    posts: dict[str, Post] = {}
    flattened = []
    for post in (post for copy in copies for post in copy.posts):
        if post.markup != "mail":  # from an early export, which knows it only by its address
            flattened.append(post)
        else:
            posts[post.key] = _better_copy(posts[post.key], post) if post.key in posts else post
    known = {*posts, *(post.url for post in posts.values())}
    return posts | {post.key: post for post in flattened if known.isdisjoint((post.key, post.url))}


def _better_copy(one: Post, other: Post) -> Post:
    """The best that two copies of a message have of each field, whichever came first."""
    return replace(
        one,
        body=max(one.body, other.body, key=_completeness),
        author=max(one.author, other.author, key=_completeness),
        role=min(one.role, other.role),
        url=max(one.url, other.url, key=lambda url: (is_web_address(url), url)),
        created_at=min(one.created_at, other.created_at, key=lambda date: (not date, date)),
        reply_to=max(one.reply_to, other.reply_to),
    )


def _completeness(text: str) -> tuple[int, str]:
    # Pipermail's text files have "?" for the characters that its pages keep.
    return len(text) - text.count("?"), text


def _in_reading_order(posts: Mapping[str, Post]) -> list[Post]:
    """By date, except that no reply comes before its parent, whatever its sender's clock said."""
    replies = defaultdict(list)
    for post in posts.values():
        replies[post.reply_to if post.reply_to in posts else None].append(post)
    opening = min(replies[None] or posts.values(), key=_claim_to_open)
    waiting = [_by_date(post) for post in replies[None]]
    heapq.heapify(waiting)
    # Replies that form a loop are never reached from outside it: the earliest breaks it.
    unreached = iter(sorted(posts.values(), key=_by_date))
    placed: dict[str, Post] = {}
    post = opening
    while True:
        if post.key not in placed:
            placed[post.key] = post
            for reply in replies[post.key]:
                heapq.heappush(waiting, _by_date(reply))
        if len(placed) == len(posts):
            return list(placed.values())
        post = posts[heapq.heappop(waiting)[-1]] if waiting else next(unreached)


def _by_date(post: Post) -> tuple[bool, str, str]:
    return not post.created_at, post.created_at, post.key


def _claim_to_open(post: Post) -> tuple[bool, bool, str, str]:
    return bool(post.reply_to), *_by_date(post)


def _claim_to_title(copy: Thread, posts: Mapping[str, Post]) -> tuple[object, ...]:
    """Only a thread's title is stored, not each subject, so the choice never rests on others."""
    first = min(_claim_to_open(posts.get(post.key, post)) for post in copy.posts)
    source = not copy.source.url, copy.source.has_local_name, copy.source.name
    return copy.is_flattened, first, -_completeness(copy.title)[0], copy.title, source
