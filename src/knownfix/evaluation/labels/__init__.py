"""The model-labelled data that the shipped models are fitted on. It holds no text of any post.

Fields are split by tabs. In the first two files, a line is about a thread, named by `label_key`.

`replies.tsv` has the thread; the role of each reply, as in `4A` or `7W>6`, which is a post's
number, a letter of `ROLE_LETTERS` and the post that it reacts to; and the posts that answer the
thread's question, or `?` if only some of its replies were read, for their roles alone.

`answers.tsv` has the thread that asks; `error` or `title`, which of the two was looked up; the
passages of other threads that help; and those that were read and do not. A passage is written
`THREAD POST.PART`, with the post 0 for a change, and commas stand between passages.

`examples.tsv` has replies that were written for this purpose, since the plainest wordings are
rare in real threads: a role's letter; `op` for the thread's opener, or `other`; and the text.
"""

import re
from collections.abc import Iterator
from functools import cache
from hashlib import blake2b
from pathlib import Path
from typing import NamedTuple

from knownfix.extract.advice.roles import Roles

ROLE_LETTERS = dict(zip("AEXRSTWOPFC", Roles._fields, strict=True))


class ReplyLabels(NamedTuple):
    """All by the posts' numbers."""

    roles: dict[int, str]
    subjects: dict[int, int]
    answers: frozenset[int] | None  # None if only some replies were read


class AnswerLabels(NamedTuple):
    thread: str
    asks: str
    helps: dict[str, bool]  # by `passage_key`


def label_key(thread_key: str) -> str:
    """A mail's id looks like its sender's address, so it is hashed."""
    is_mail = "@" in thread_key or thread_key.startswith("mid:")
    return blake2b(thread_key.encode(), digest_size=6).hexdigest() if is_mail else thread_key


def passage_key(thread_key: str, post: int | None, part: int) -> str:
    return f"{label_key(thread_key)} {post or 0}.{part}"


@cache
def reply_labels() -> dict[str, ReplyLabels]:
    labels = {}
    for thread, replies, answers in _rows("replies.tsv"):
        found = re.findall(r"(\d+)([A-Z])(?:>(\d+))?", replies)
        labels[thread] = ReplyLabels(
            roles={int(post): ROLE_LETTERS[letter] for post, letter, _ in found},
            subjects={int(post): int(subject) for post, _, subject in found if subject},
            answers=None if answers == "?" else frozenset(map(int, answers.split())),
        )
    return labels


def example_replies() -> Iterator[tuple[str, bool, str]]:
    """Each one's role, whether the opener wrote it, and its text."""
    return ((ROLE_LETTERS[role], by == "op", text) for role, by, text in _rows("examples.tsv"))


def answer_labels() -> Iterator[AnswerLabels]:
    for thread, asks, helpful, useless in _rows("answers.tsv"):
        helps = dict.fromkeys(useless.split(","), False) | dict.fromkeys(helpful.split(","), True)
        helps.pop("", None)
        yield AnswerLabels(thread, asks, helps)


def _rows(name: str) -> Iterator[list[str]]:
    lines = Path(__file__).with_name(name).read_text("utf-8").splitlines()
    return (line.split("\t") for line in lines)
