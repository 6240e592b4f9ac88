"""All that can be learnt from one thread: its errors, their fixes, and where it points."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from knownfix.extract.error import Error
from knownfix.extract.errors import errors_in_blocks
from knownfix.extract.fix import Fix, Referral
from knownfix.extract.quotation import as_text
from knownfix.markup.blocks import blocks_of
from knownfix.thread import Block, Mark, Post, Thread


class ReadPost(NamedTuple):
    post: Post
    blocks: list[Block]


class PostedError(NamedTuple):
    error: Error
    post: Post


@dataclass(frozen=True, slots=True, kw_only=True)
class Findings:
    posts: tuple[ReadPost, ...]  # less those that a moderator hid
    errors: tuple[PostedError, ...]  # one for each signature, where it first appears
    fixes: tuple[Fix, ...]  # best first
    referrals: tuple[Referral, ...]


def examine(thread: Thread, marks: Mapping[str, Mark] | None = None) -> Findings:
    """Read a thread. `marks` holds what moderators said of its posts, by post key."""
    marks = marks or {}
    posts = [ReadPost(p, blocks_of(p)) for p in thread.posts if marks.get(p.key) != "hide"]
    errors: dict[str, PostedError] = {}
    for post, blocks in posts:
        for error in errors_in_blocks(blocks):
            errors.setdefault(error.signature, PostedError(error, post))
    fixes = [
        Fix(
            url=p.url,
            text=as_text(blocks),
            evidence="accepted",
            confidence=0.95,
            author=p.author,
            created_at=p.created_at,
            post=p.number,
            signatures=tuple(errors),
        )
        for p, blocks in posts
        if p.accepted
    ]
    return Findings(
        posts=tuple(posts), errors=tuple(errors.values()), fixes=tuple(fixes), referrals=()
    )
