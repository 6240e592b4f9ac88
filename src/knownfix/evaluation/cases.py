"""Threads with an accepted answer, as they would read had nobody marked it."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from knownfix.extract.findings import read_post
from knownfix.extract.fixes.conversation import Conversation
from knownfix.extract.fixes.turn import ReadPost
from knownfix.model.thread import Post, Thread

_SOLVED_TAG = re.compile(r"[\[(]? ?\b(?:re)?solved\b ?[\]):]?", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Case:
    """A thread without its marks, and the numbers of the replies that had them."""

    thread: Thread
    posts: tuple[ReadPost, ...]
    answers: frozenset[int]

    @property
    def has_rivals(self) -> bool:
        """Whether there are two or more replies to pick from."""
        return len(self.posts) > 2

    def whole(self) -> Conversation:
        return Conversation(self.thread, self.posts, {})

    def before_answer(self) -> Conversation | None:
        """The thread as it stood until its answer came, if anyone had replied by then."""
        opening, *replies = self.posts
        answered = min(_moment(read.post) for read in replies if read.post.number in self.answers)
        earlier = [read for read in replies if _moment(read.post) < answered]
        return Conversation(self.thread, [opening, *earlier], {}) if earlier else None


def cases_in(threads: Iterable[Thread]) -> Iterator[Case]:
    for thread in threads:
        answers = frozenset(post.number for post in thread.posts[1:] if post.accepted)
        if answers:
            posts = tuple(replace(post, accepted=False) for post in thread.posts)
            title = _SOLVED_TAG.sub("", thread.title).strip()
            unmarked = replace(thread, title=title, posts=posts, links=())
            yield Case(unmarked, tuple(map(read_post, posts)), answers)


def _moment(post: Post) -> tuple[str, int]:
    return post.created_at, post.number
