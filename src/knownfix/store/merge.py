"""Merge the copies and pieces of a thread, or its mails, whatever order they came in."""

import heapq
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace

from knownfix.model.thread import Post, State, Thread
from knownfix.model.urls import is_web_address
from knownfix.store.post_identity import aligned, has_positional_key

Warn = Callable[[str], None]


def merge(
    stored: Sequence[Thread],
    arrived: Sequence[Thread],
    *,
    current: bool,
    warn: Warn = lambda sentence: None,
) -> Thread:
    """The newest whole copy, with the posts of all newer pieces laid over it.

    `current` says that what arrived is fresh from the site, and so newest whatever its dates.
    Where it is unclear which copy is newer, nothing is taken away, and `warn` is told.
    """
    copies = [*stored, *arrived]
    if any(copy.aliases for copy in copies):
        return _merge_messages(stored, arrived, current=current)
    if len(copies) == 1:
        return copies[0]
    private = any(copy.private for copy in (arrived if current else copies))
    # Text from a screen or an early export adds posts to a better copy, and changes nothing in it.
    best = max(map(_fidelity, copies))
    records: list[Thread] = []
    texts: list[Thread] = []
    for copy, keyed in zip(copies, aligned(copies), strict=True):
        (texts if _fidelity(copy) < best else records).append(keyed)
    if current:
        thread = _combined(records[_newest_whole(records) :], records)
    else:
        thread = _by_dates(records, warn)
    if texts and (thread.partial or not current):
        thread = _with_unseen_posts(thread, texts)
    return replace(thread, private=private)


def without_message(thread: Thread, key: str) -> Thread | None:
    """What is left of a mail thread when one message is withdrawn, to be saved as `current`."""
    posts = tuple(post for post in thread.posts if post.key != key)
    return replace(thread, posts=posts, partial=False) if posts else None


def _fidelity(copy: Thread) -> tuple[bool, bool]:
    return not copy.is_flattened, not _is_screen_text(copy)


def _is_screen_text(copy: Thread) -> bool:
    return all(post.markup == "text" and has_positional_key(post, copy) for post in copy.posts)


def _last_change(copy: Thread) -> str:
    """`""` if the copy has no dates. Staff can turn a topic's own date back."""
    return max(copy.updated_at, _last_post_date(copy))


def _last_post_date(copy: Thread) -> str:
    return max(post.created_at for post in copy.posts)


def _newest_whole(copies: Sequence[Thread]) -> int:
    return max((index for index, copy in enumerate(copies) if not copy.partial), default=0)


def _by_dates(copies: Sequence[Thread], warn: Warn) -> Thread:
    """Merge, dropping only copies that are known to be older. An undated one may be the newest."""
    last = copies[-1]
    copies = sorted(copies, key=_last_change)
    whole = copies[_newest_whole(copies)]
    rivals = [copy for copy in copies if not "" < _last_change(copy) < _last_change(whole)]
    thread = _combined(rivals, copies)
    deleted = {post.key for copy in rivals for post in _deleted_from(copy, thread.posts)}
    # Two undated posts, each in one copy, must not leave nothing between them.
    if posts := tuple(post for post in thread.posts if post.key not in deleted):
        thread = replace(thread, posts=posts)
    is_unclear = not last.updated_at or any(copy is last for copy in rivals)
    if is_unclear and not last.partial and _fullness(thread) != _fullness(last):
        warn(f"{thread.url}: kept the fuller of two copies, whose dates do not say which is newer.")
    return thread


def _fullness(copy: Thread) -> tuple[int, bool, State]:
    return len(copy.posts), any(post.accepted for post in copy.posts), copy.state


def _deleted_from(copy: Thread, posts: Iterable[Post]) -> list[Post]:
    """The posts that a whole copy lacks, though it has later ones."""
    if copy.partial:
        return []
    keys, newest = {post.key for post in copy.posts}, _last_post_date(copy)
    return [post for post in posts if post.key not in keys and "" < post.created_at < newest]


def _combined(copies: Sequence[Thread], every_copy: Sequence[Thread]) -> Thread:
    """Copies laid over one another, oldest first. Any copy may supply a missing date."""
    dates = {p.key: p.created_at for copy in every_copy for p in copy.posts if p.created_at}
    posts = (
        post if post.created_at else replace(post, created_at=dates.get(post.key, ""))
        for post in _laid_over(copies)
    )
    return replace(
        min(reversed(copies), key=lambda copy: copy.posts[0].number),
        posts=_in_order(posts),
        links=tuple({link.url: link for copy in copies for link in copy.links}.values()),
        state=_known_state(copies),
        updated_at=copies[-1].updated_at or max(copy.updated_at for copy in copies),
        partial=copies[-1].partial,
    )


def _with_unseen_posts(thread: Thread, texts: Sequence[Thread]) -> Thread:
    seen = {post.key for post in thread.posts}
    reach = 0 if thread.partial else thread.posts[-1].number
    unseen = [post for post in _laid_over(texts) if post.key not in seen and post.number > reach]
    if not thread.partial:
        unseen = [post for post in unseen if not "" < post.created_at < _last_post_date(thread)]
    return replace(thread, posts=_in_order([*thread.posts, *unseen]))


def _in_order(posts: Iterable[Post]) -> tuple[Post, ...]:
    return tuple(sorted(posts, key=lambda post: (post.number, post.created_at)))


def _known_state(copies: Sequence[Thread]) -> State:
    """A saved page does not show that its topic is closed, so a piece never opens one again."""
    return next((copy.state for copy in reversed(copies) if copy.state != "open"), "open")


def _laid_over(copies: Sequence[Thread]) -> Iterable[Post]:
    posts: dict[str, Post] = {}
    accepted: set[str] = set()
    for copy in copies:
        # Only one page of a topic names its answer, so a page without one clears nothing.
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
    """Every message once, at its best, and numbered in reading order."""
    replaces_stored = current and not all(copy.partial for copy in arrived)
    copies = arrived if replaces_stored else [*stored, *arrived]
    posts = _best_copies(copies)
    if current:  # an archive's keeper may have edited a message
        for key, fresh in _best_copies(arrived).items():
            posts[key] = replace(posts[key], body=fresh.body)
    in_order = _in_reading_order(posts)
    named = min(copies, key=lambda copy: _title_rank(copy, posts))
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
    opening = min(replies[None] or posts.values(), key=_opening_rank)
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


def _opening_rank(post: Post) -> tuple[bool, bool, str, str]:
    return bool(post.reply_to), *_by_date(post)


def _title_rank(copy: Thread, posts: Mapping[str, Post]) -> tuple[object, ...]:
    """Only a thread's title is stored, not each subject, so the choice never rests on others."""
    first = min(_opening_rank(posts.get(post.key, post)) for post in copy.posts)
    source = not copy.source.url, copy.source.has_local_name, copy.source.name
    return copy.is_flattened, first, -_completeness(copy.title)[0], copy.title, source
