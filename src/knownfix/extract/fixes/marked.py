"""Fixes that a person marked: a moderator here, or the asker at the source."""

import re

from knownfix.extract.fixes.conversation import Conversation
from knownfix.extract.fixes.posts import fix_of
from knownfix.extract.fixes.screening import answer_beneath
from knownfix.extract.fixes.turn import Turn
from knownfix.model.fix import Fix

_CONFIDENCE = 0.97
_CONFIDENCE_WHEN_EMPTY = 0.4
_MOST_MARKED = 100
# A post made of these words alone says that a problem is over, and nothing of how.
_CLOSING_WORDS = """
    a able all and answer any anyway be bug by can close closed closing delete discussion done due
    error everyone everything fault figure figured find fine fix fixed for found good got has have
    help i ignore is issue it just locate m me mind mistake much my myself never nevermind now nvm
    ok okay out own please post problem question resolve resolved s see solution solve solved sorry
    thank thanks the think this thread ticket to topic ve very was working works you your
""".split()  # noqa: SIM905


def marked_fixes(conversation: Conversation) -> list[Fix]:
    marked = [turn for turn in conversation.turns if turn.is_marked_fix]
    marked.sort(key=lambda turn: turn.mark != "fix")
    return [_marked_fix(turn, conversation) for turn in marked[:_MOST_MARKED]]


def _marked_fix(turn: Turn, conversation: Conversation) -> Fix:
    reports = conversation.reports
    if conversation.ranks_by_votes:
        return fix_of(turn, "accepted", _CONFIDENCE, reports.of_opener())
    # It is the opener who accepts, so the answer is to the opener's errors.
    signatures = reports.solved_by(turn, for_opener=turn.mark != "fix")
    # Askers often accept the question or the first guess that began the branch with the fix.
    answer = answer_beneath(turn, conversation)
    if answer and _is_outdone(turn, answer):
        return fix_of(turn, "accepted", _CONFIDENCE, signatures, answer=answer)
    is_empty = _only_asks(turn) or _only_closes(turn)
    confidence = _CONFIDENCE_WHEN_EMPTY if is_empty else _CONFIDENCE
    return fix_of(turn, "accepted", confidence, signatures)


def _is_outdone(head: Turn, answer: Turn) -> bool:
    is_firm = head.vouches if head.by_opener else head.has_substance and not head.objection()
    return not is_firm or answer.confirmation is not None or answer.vouches


def _only_asks(turn: Turn) -> bool:
    """Whether a post was accepted only to close the thread, as it asks for help or for logs."""
    if turn.verdict == "worked" or turn.tells_own_fix or turn.confirmation or turn.has_code:
        return False
    if turn.by_opener:
        return turn.questions > 0 and not turn.advises
    calls_on_others = all(word.startswith("@") for word in turn.post.body.split())
    return calls_on_others or (turn.is_chatter and turn.says("asks_more", "ping", "waiting"))


def _only_closes(turn: Turn) -> bool:
    """Whether an opener accepted their own "never mind, solved", which credits no other post."""
    if not turn.by_opener or turn.subject or turn.has_link or turn.mark == "fix":
        return False
    words = set(re.findall(r"\w+", " ".join(block.text for block in turn.blocks).lower()))
    return bool(words) and words.issubset(_CLOSING_WORDS)
