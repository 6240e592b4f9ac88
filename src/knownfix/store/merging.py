"""Making one thread of several copies and pieces of it, whatever order they came in."""

import heapq
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from knownfix.model.thread import Post, State, Thread
from knownfix.model.urls import is_web_address


def group_copies(threads: Iterable[Thread]) -> list[list[Thread]]:
    """Put together the threads that share a key or an alias, directly or through others."""
    leaders: dict[str, str] = {}

    def leader(name: str) -> str:
        while (above := leaders.setdefault(name, name)) != name:
            leaders[name] = leaders[above]
            name = above
        return name

    threads = list(threads)
    for thread in threads:
        for alias in thread.aliases:
            leaders[leader(alias)] = leader(thread.key)
    groups: dict[str, list[Thread]] = {}
    for thread in threads:
        groups.setdefault(leader(thread.key), []).append(thread)
    return list(groups.values())


def merge(stored: Sequence[Thread], arrived: Sequence[Thread], *, current: bool) -> Thread:
    """The newest whole copy, with the posts of all newer pieces laid over it.

    `current` says that what arrived is fresh from the site, and so newest whatever its dates.
    """
    copies = [*stored, *arrived]
    if any(copy.aliases for copy in copies):
        return _merge_messages(stored, arrived, current=current)
    if len(copies) == 1:
        return copies[0]
    if not current:
        copies.sort(key=lambda copy: copy.updated_at)
    private = any(copy.private for copy in (arrived if current else copies))
    dates = {post.key: post.created_at for copy in copies for post in copy.posts if post.created_at}
    whole = max((i for i, copy in enumerate(copies) if not copy.partial), default=0)
    copies = copies[whole:]
    posts = (
        post if post.created_at else replace(post, created_at=dates.get(post.key, ""))
        for post in _laid_over(copies)
    )
    return replace(
        min(reversed(copies), key=lambda copy: copy.posts[0].number),
        posts=tuple(sorted(posts, key=lambda post: (post.number, post.created_at))),
        links=tuple({link.url: link for copy in copies for link in copy.links}.values()),
        state=_known_state(copies),
        updated_at=copies[-1].updated_at,
        partial=copies[-1].partial,
        private=private,
    )


def without_message(thread: Thread, key: str) -> Thread | None:
    """What is left of a mail thread when one message is withdrawn, to be saved as `current`."""
    posts = tuple(post for post in thread.posts if post.key != key)
    return replace(thread, posts=posts, partial=False) if posts else None


def _known_state(copies: Sequence[Thread]) -> State:
    """A saved page does not show that its topic is closed, so a piece never opens one again."""
    return next((copy.state for copy in reversed(copies) if copy.state != "open"), "open")


def _laid_over(copies: Sequence[Thread]) -> Iterable[Post]:
    posts: dict[str, Post] = {}
    accepted: set[str] = set()
    for copy in copies:
        # Only one page of a topic names its answer, so silence takes no mark away.
        accepted = {post.key for post in copy.posts if post.accepted} or accepted
        for post in copy.posts:
            posts[post.key] = _updated(posts[post.key], post) if post.key in posts else post
    return (
        post if post.accepted == (key in accepted) else replace(post, accepted=key in accepted)
        for key, post in posts.items()
    )


def _updated(old: Post, new: Post) -> Post:
    """A post's newer copy, with what a page does not show kept from the older."""
    if new.markup == "text" != old.markup:  # an excerpt, or text copied from the screen
        return old
    return replace(
        new,
        author=new.author or old.author,
        role=old.role if new.role == "member" else new.role,
        reply_to=new.reply_to or old.reply_to,
    )


def _merge_messages(
    stored: Sequence[Thread], arrived: Sequence[Thread], *, current: bool
) -> Thread:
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
    for post in (post for copy in copies for post in copy.posts):
        posts[post.key] = _better_copy(posts[post.key], post) if post.key in posts else post
    return posts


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
    first = min(_claim_to_open(posts[post.key]) for post in copy.posts)
    return first, -_completeness(copy.title)[0], copy.title, not copy.source.url, copy.source.name
