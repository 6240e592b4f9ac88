"""All that can be learnt from one thread: its errors, their fixes, and where it points."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from knownfix.extract.errors import errors_in_blocks
from knownfix.extract.fixes.conversation import Conversation
from knownfix.extract.fixes.gathering import find_fixes
from knownfix.extract.fixes.model import shipped_model
from knownfix.extract.fixes.turn import ReadPost
from knownfix.extract.referrals import find_referrals
from knownfix.markup.blocks import blocks_of
from knownfix.model.error import Error
from knownfix.model.fix import Fix, MarkDetails, Referral
from knownfix.model.thread import Mark, Post, Thread


class PostedError(NamedTuple):
    error: Error
    post: Post


@dataclass(frozen=True, slots=True, kw_only=True)
class Findings:
    posts: tuple[ReadPost, ...]
    errors: tuple[PostedError, ...]  # one for each signature, where it first appears
    fixes: tuple[Fix, ...]  # best first
    referrals: tuple[Referral, ...]


def read_post(post: Post) -> ReadPost:
    blocks = blocks_of(post)
    return ReadPost(post, blocks, errors_in_blocks(blocks))


def examine(
    thread: Thread,
    marks: Mapping[str, Mark] | None = None,
    details: Mapping[str, MarkDetails] | None = None,
    read: Callable[[Post], ReadPost] = read_post,
) -> Findings:
    """Read a thread. Both mappings are by a post's key, or by the URL of a change."""
    marks = marks or {}
    posts = tuple(map(read, thread.posts))
    conversation = Conversation(thread, posts, marks)
    fixes = find_fixes(conversation, shipped_model(), details)
    return Findings(
        posts=posts,
        errors=_first_sightings(posts),
        fixes=tuple(fixes),
        referrals=tuple(find_referrals(conversation, fixes)),
    )


def _first_sightings(posts: Sequence[ReadPost]) -> tuple[PostedError, ...]:
    errors: dict[str, PostedError] = {}
    for read in posts:
        for error in read.errors:
            errors.setdefault(error.signature, PostedError(error, read.post))
    return tuple(errors.values())
