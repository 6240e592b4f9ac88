"""Fixes that a person marked: a moderator here, or the asker at the source."""

from knownfix.extract.fixes.conversation import Conversation
from knownfix.extract.fixes.posts import fix_of
from knownfix.extract.fixes.screening import answer_beneath
from knownfix.extract.fixes.turn import Turn
from knownfix.model.fix import Fix

_CONFIDENCE = 0.97
_CONFIDENCE_OF_A_REQUEST = 0.4
_MOST_MARKED = 100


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
    confidence = _CONFIDENCE_OF_A_REQUEST if _only_asks(turn) else _CONFIDENCE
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
