"""Fixes that a person marked: a moderator here, or the asker at the source."""

from knownfix.extract.fixes.conversation import Conversation
from knownfix.extract.fixes.posts import fix_of
from knownfix.extract.fixes.screening import answer_beneath
from knownfix.extract.fixes.turn import Turn
from knownfix.model.fix import Fix

_CONFIDENCE = 0.97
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
    is_outdone = answer and (
        not turn.has_substance or turn.objection() or answer.confirmation or answer.vouches
    )
    return fix_of(turn, "accepted", _CONFIDENCE, signatures, answer=answer if is_outdone else None)
