"""Gather a thread's fixes from every kind of evidence, the strongest first."""

from collections.abc import Sequence

from knownfix.extract.fix import Evidence, Fix
from knownfix.extract.fixes.conversation import Conversation
from knownfix.extract.fixes.edits import edited_in_fix
from knownfix.extract.fixes.inference import inferred_fixes
from knownfix.extract.fixes.merged import merged_fixes
from knownfix.extract.fixes.model import Model
from knownfix.extract.fixes.posts import fix_of
from knownfix.extract.fixes.turn import Turn
from knownfix.thread import Link

_CONFIDENCE: dict[Evidence, float] = {"moderator": 1.0, "accepted": 0.97}
_MOST_MARKED = 50


def find_fixes(conversation: Conversation, links: Sequence[Link], model: Model) -> list[Fix]:
    chosen = [turn for turn in conversation.turns if turn.mark == "fix"]
    accepted = [turn for turn in conversation.turns if turn.post.accepted and not turn.mark]
    known = [
        *_marked(chosen, "moderator", conversation),
        *_marked(accepted, "accepted", conversation),
        *merged_fixes(conversation, links),
    ]
    inferred = inferred_fixes(conversation, model, known)
    edit = edited_in_fix(conversation.opening)
    if edit and all(fix.post != edit.post for fix in known):
        inferred = sorted([edit, *inferred], key=lambda fix: -fix.confidence)
    return known + inferred


def _marked(turns: list[Turn], evidence: Evidence, conversation: Conversation) -> list[Fix]:
    # Only the opener can accept an answer, while a moderator may mark one for anybody's error.
    for_opener = evidence == "accepted"
    fixes = [
        fix_of(
            turn,
            evidence,
            _CONFIDENCE[evidence],
            conversation.reports.solved_by(turn, for_opener=for_opener),
        )
        for turn in turns[:_MOST_MARKED]
    ]
    return sorted(fixes, key=lambda fix: -fix.confidence)
