"""Where a thread points: to its original, or to the thread that solves it."""

from collections.abc import Iterator, Sequence

from knownfix.extract.fixes.conversation import Conversation
from knownfix.extract.fixes.duplicates import denies_duplicate, original_named
from knownfix.extract.fixes.references import threads_named
from knownfix.extract.fixes.turn import Turn
from knownfix.model.fix import Fix, Referral
from knownfix.model.urls import thread_key

_MOST_REFERRALS = 200
# An answer this short is little more than its link, and a post with more links is a list.
_WORDS_OF_A_POINTER = 40
_LINKS_OF_A_POINTER = 3


def find_referrals(conversation: Conversation, fixes: Sequence[Fix]) -> list[Referral]:
    """One referral for each thread named: as an original if it ever is, at its earliest."""
    answers = {fix.post for fix in fixes if fix.is_known and fix.evidence != "merged"}
    denied_at = _last_denial(conversation)
    referrals = [
        _original(link.url, link.created_at)
        for link in conversation.thread.links
        if link.kind == "duplicate" and not conversation.is_struck(link)
    ]
    for turn in conversation.turns:
        referrals += _referrals_in(
            turn,
            conversation,
            is_answer=turn.post.number in answers,
            may_name_original=turn.index > denied_at,
        )
    strongest: dict[str, Referral] = {}
    for referral in sorted(referrals, key=lambda referral: referral.kind != "duplicate"):
        strongest.setdefault(referral.target_key, referral)
    return list(strongest.values())[:_MOST_REFERRALS]


def _referrals_in(
    turn: Turn, conversation: Conversation, *, is_answer: bool, may_name_original: bool
) -> Iterator[Referral]:
    thread, when = conversation.thread, turn.post.created_at
    urls: list[str] = []
    for block in turn.blocks:
        if block.kind != "code" and (named := threads_named(block, thread)):
            urls += named
            may_claim = may_name_original and block.kind == "prose" and not turn.refused
            if may_claim and (original := original_named(block, named, thread)):
                yield _original(original, when)
    urls = list(dict.fromkeys(urls))
    if 0 < len(urls) <= _LINKS_OF_A_POINTER and _points_to_fix(turn, is_answer=is_answer):
        for url in urls:
            yield Referral(
                kind="solved_there",
                url=url,
                target_key=thread_key(url),
                created_at=when,
                signatures=conversation.reports.solved_by(turn),
            )


def _original(url: str, when: str) -> Referral:
    return Referral(kind="duplicate", url=url, target_key=thread_key(url), created_at=when)


def _points_to_fix(turn: Turn, *, is_answer: bool) -> bool:
    # A question cites the solutions that it has already tried.
    if not turn.index or turn.refused or turn.verdict == "failed" or turn.objection():
        return False
    return "elsewhere" in turn.cues or (is_answer and turn.word_count <= _WORDS_OF_A_POINTER)


def _last_denial(conversation: Conversation) -> int:
    """The index of the last "not a duplicate" that kept the thread open, else the opening's."""
    replies = conversation.replies if conversation.thread.state == "open" else ()
    return max((turn.index for turn in replies if denies_duplicate(turn.post.body)), default=0)
