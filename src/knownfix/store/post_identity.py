"""Recognise a post in another copy of its thread, when its key is only its position.

Copied text, and an export without ids, can only count their posts. Such a positional key means
another post as soon as one is deleted, so these posts are matched by words, author and time.
"""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from zlib import crc32

from knownfix.markup.blocks import blocks_of
from knownfix.model.thread import Post, Thread
from knownfix.model.words import phrases_of, words_of

_COUNTED_KEY = re.compile(r"\d+(?:~\w+)?")
_NUMBER_AT_END = re.compile(r"(?:(?<=/)|(?<=#post-))\d+\Z")
_PHRASE_WORDS = 3
_MOST_SHARING_A_CLUE = 30  # a clue that more posts share identifies none of them
_LEAST_LIKENESS = 0.6
_PAIRS_THAT_OUTWEIGH_A_NAME = 8  # a screen may show a person's full name, and the API a login
_SCREEN_DATE_ERROR = timedelta(days=2)  # in the reader's time zone, and perhaps without an hour


def has_positional_key(post: Post, thread: Thread) -> bool:
    # A forum's page gives an excerpt of its accepted answer as text, under its true number.
    is_copied = post.markup == "text" and not post.accepted
    has_no_address = post.url == thread.url and post.number > 1
    return bool((is_copied or has_no_address) and _COUNTED_KEY.fullmatch(post.key))


def successors(old: Thread, new: Thread) -> dict[str, Post]:
    """For each key of the old copy, the same post in the new one, if that has it."""
    lasting = {post.key: post for post in new.posts if not has_positional_key(post, new)}
    found = {
        post.key: lasting[post.key]
        for post in old.posts
        if post.key in lasting and not has_positional_key(post, old)
    }
    if any(has_positional_key(post, copy) for copy in (old, new) for post in copy.posts):
        ours, theirs = ([p for p in copy.posts if p.key not in found] for copy in (old, new))
        found |= paired(ours, theirs)
    return found


def aligned(copies: Sequence[Thread]) -> list[Thread]:
    """The copies, with one key, number and address for each post in all of them."""
    if not any(has_positional_key(post, copy) for copy in copies for post in copy.posts):
        return list(copies)
    lasting = {p.key: p for copy in copies for p in copy.posts if not has_positional_key(p, copy)}
    known = sorted(lasting.values(), key=lambda post: post.number)
    keys = []
    for copy in copies:
        known, own_keys = _with_posts_of(copy, known)
        keys.append(own_keys)
    places = _numbered(known, lasting)

    def moved(post: Post, own_keys: dict[str, str]) -> Post:
        place = places[own_keys[post.key]]
        reply_to = own_keys.get(post.reply_to, post.reply_to)
        return replace(post, key=place.key, number=place.number, url=place.url, reply_to=reply_to)

    return [
        replace(copy, posts=tuple(moved(post, own_keys) for post in copy.posts))
        for copy, own_keys in zip(copies, keys, strict=True)
    ]


def paired(ours: Sequence[Post], theirs: Sequence[Post]) -> dict[str, Post]:
    """For each of our keys, the one of their posts that says the same, if one does."""
    if not (ours and theirs):
        return {}
    by_clue: dict[Hashable, list[_Wording]] = defaultdict(list)
    for other in map(_Wording, theirs):
        for clue in other.clues():
            by_clue[clue].append(other)
    pairs = []
    for one in map(_Wording, ours):
        sharing = (by_clue.get(clue, []) for clue in one.clues())
        for other in {
            other for few in sharing if len(few) <= _MOST_SHARING_A_CLUE for other in few
        }:
            if score := one.score(other):
                distance = abs(one.post.number - other.post.number)
                pairs.append(((-score, distance, one.post.key, other.post.key), other.post))
    found: dict[str, Post] = {}
    taken = set()
    for (_, _, our_key, their_key), post in sorted(pairs, key=lambda pair: pair[0]):
        if our_key not in found and their_key not in taken:
            found[our_key] = post
            taken.add(their_key)
    return found


class _Wording:
    """What a post says, in whatever markup."""

    def __init__(self, post: Post) -> None:
        self.post = post
        self.words = words_of("\n".join(block.text for block in blocks_of(post)))
        # Any two posts share words; pairs of words are their own.
        self.pairs = set(phrases_of(("", *self.words), 2))
        self.author = post.author.casefold()
        # A screen shows no seconds, and midnight stands for an unknown hour.
        self.minute = "" if "T00:00" in post.created_at else post.created_at[:16]

    def clues(self) -> Iterator[Hashable]:
        yield from (self.post.key, self.words, (self.author, self.minute))
        yield from set(phrases_of(self.words, _PHRASE_WORDS))

    def score(self, other: "_Wording") -> float:
        """0 unless they are the same post; then the more they agree in, the higher."""
        if not _have_compatible_times(self.post, other.post):
            return 0
        shared = len(self.pairs & other.pairs)
        fewer, more = sorted([len(self.pairs), len(other.pairs)])
        likeness = 2 * shared / (fewer + more) if more else 1
        same_author = bool(self.author) and self.author == other.author
        same_minute = bool(self.minute) and self.minute == other.minute
        if self.author and other.author and not same_author:
            is_telling = same_minute or shared >= _PAIRS_THAT_OUTWEIGH_A_NAME
            is_same = is_telling and likeness >= _LEAST_LIKENESS
        elif same_author or self.post.key == other.post.key:
            # One may be an excerpt, or hold the text of a link's preview.
            is_part = shared >= max(_LEAST_LIKENESS * fewer, 1)
            is_opening = self.post.number == other.post.number == 1
            is_same = is_part or not more or (same_author and (same_minute or is_opening))
        else:
            is_same = likeness >= _LEAST_LIKENESS
        return likeness + same_author + same_minute if is_same else 0


def _have_compatible_times(one: Post, other: Post) -> bool:
    if one.created_at == other.created_at or not (one.created_at and other.created_at):
        return True
    gap = datetime.fromisoformat(one.created_at) - datetime.fromisoformat(other.created_at)
    return "text" in (one.markup, other.markup) and abs(gap) <= _SCREEN_DATE_ERROR


def _with_posts_of(copy: Thread, known: Sequence[Post]) -> tuple[list[Post], dict[str, str]]:
    """The known posts with this copy's new ones among them, and the keys there of its posts."""
    keys = {post.key: post.key for post in copy.posts if not has_positional_key(post, copy)}
    twins = paired(*([p for p in posts if p.key not in keys] for posts in (copy.posts, known)))
    keys |= {key: twin.key for key, twin in twins.items()}
    taken = {post.key for post in known}
    before: dict[str, list[Post]] = {}
    new: list[Post] = []
    for post in copy.posts:
        if post.key in keys:
            before[keys[post.key]], new = new, []
        else:
            keys[post.key] = _with_content(post) if post.key in taken else post.key
            new.append(replace(post, key=keys[post.key]))
    return [post for old in known for post in (*before.get(old.key, ()), old)] + new, keys


def _numbered(posts: Sequence[Post], lasting: dict[str, Post]) -> dict[str, Post]:
    """By key. A post with a positional key moves on as far as those before it need."""
    numbered, last = {}, 0
    for post in posts:
        number = post.number if post.key in lasting else max(post.number, last + 1)
        is_in_address = post.url.endswith((f"/{post.number}", f"#post-{post.number}"))
        url = _NUMBER_AT_END.sub(str(number), post.url) if is_in_address else post.url
        numbered[post.key] = replace(post, number=number, url=url)
        last = number
    return numbered


def _with_content(post: Post) -> str:
    content = f"{post.author} {post.created_at} {post.body}".encode(errors="replace")
    return f"{post.key.partition('~')[0]}~{crc32(content):08x}"
