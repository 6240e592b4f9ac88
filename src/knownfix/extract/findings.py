"""Extract a thread's errors, its advice, and its links to other threads."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from knownfix.extract.advice.conversation import Conversation, ReadPost
from knownfix.extract.advice.fixes import find_fixes
from knownfix.extract.advice.model import AdviceModel, shipped_model
from knownfix.extract.advice.passages import find_passages, score_replies, section_passages
from knownfix.extract.advice.problems import Problems
from knownfix.extract.advice.referrals import find_referrals
from knownfix.extract.errors import errors_in_blocks
from knownfix.markup.blocks import blocks_of
from knownfix.model.error import Error
from knownfix.model.fix import Fix, MarkDetails, Passage, Referral
from knownfix.model.thread import Mark, Post, Thread


class PostedError(NamedTuple):
    error: Error
    post: Post


@dataclass(frozen=True, slots=True, kw_only=True)
class Findings:
    posts: tuple[ReadPost, ...]
    errors: tuple[PostedError, ...]  # one for each signature, where it first appears
    fixes: tuple[Fix, ...]  # best first
    passages: tuple[Passage, ...]
    referrals: tuple[Referral, ...]


def read_post(post: Post) -> ReadPost:
    blocks = blocks_of(post)
    return ReadPost(post, blocks, errors_in_blocks(blocks))


def examine(
    thread: Thread,
    marks: Mapping[str, Mark] | None = None,
    details: Mapping[str, MarkDetails] | None = None,
    read: Sequence[ReadPost] = (),
    model: AdviceModel | None = None,
) -> Findings:
    """Read a thread. Both mappings are by a post's key, or by the URL of a change.

    `read` has its posts, if they have been read already.
    """
    model, posts = model or shipped_model(), tuple(read or map(read_post, thread.posts))
    if thread.source.traits.is_documentation:
        passages = tuple(section_passages(thread, posts[0]))
        errors = _first_reports(posts)
        return Findings(posts=posts, errors=errors, fixes=(), passages=passages, referrals=())
    conversation = Conversation(thread, posts, marks or {})
    conversation.classify(model.roles)
    conversation.link_reactions(model.subject)
    problems = Problems(conversation)
    replies = score_replies(conversation, problems, model)
    fixes = find_fixes(conversation, problems, replies, details or {})
    answers = {fix.post for fix in fixes if not fix.is_weak and fix.evidence != "merged"}
    return Findings(
        posts=posts,
        errors=_first_reports(posts),
        fixes=tuple(fixes),
        passages=tuple(find_passages(conversation, replies, fixes)),
        referrals=tuple(find_referrals(conversation, problems, answers)),
    )


def _first_reports(posts: Sequence[ReadPost]) -> tuple[PostedError, ...]:
    errors: dict[str, PostedError] = {}
    for read in posts:
        for error in read.errors:
            errors.setdefault(error.signature, PostedError(error, read.post))
    return tuple(errors.values())
