"""Infer the fixes of a thread in which nobody marked one."""

from typing import NamedTuple

from knownfix.extract.fix import Evidence, Fix
from knownfix.extract.fixes.conversation import Conversation
from knownfix.extract.fixes.features import describe
from knownfix.extract.fixes.model import Model
from knownfix.extract.fixes.posts import fix_of
from knownfix.extract.fixes.screening import evidence_for
from knownfix.extract.fixes.turn import Turn

# The model learns from one accepted answer a thread, so it underrates the fix of an earlier
# error. If its reporter saw that error go, the fix is at least as likely right as not.
_LEAST_CONFIDENCE_WHEN_WITNESSED = 0.5
_LEAST_CONFIDENCE_OF_FIRST = 0.05
_LEAST_CONFIDENCE_OF_FURTHER = 0.08
_MOST_SUGGESTIONS = 3
_MOST_WEIGHED = 30


class _Guess(NamedTuple):
    turn: Turn
    evidence: Evidence
    confidence: float


def candidates_in(conversation: Conversation) -> list[Turn]:
    """The replies that vie for the place of the answer."""
    replies = (turn for turn in conversation.turns[1:] if not turn.refused)
    return [turn for turn in replies if turn.word_count or turn.has_code or turn.has_link]


def inferred_fixes(conversation: Conversation, model: Model, known: list[Fix]) -> list[Fix]:
    """Fixes to add to the known ones, best first."""
    taken = {fix.post for fix in known}
    solved = {signature for fix in known for signature in fix.signatures}
    fixes: list[Fix] = []
    for turn, evidence, confidence in _guesses(conversation, model)[:_MOST_WEIGHED]:
        if turn.post.number in taken:
            continue
        signatures = conversation.reports.solved_by(turn)
        is_first = not (known or fixes) or not solved.issuperset(signatures)
        if is_first and evidence != "suggested":
            confidence = max(confidence, _LEAST_CONFIDENCE_WHEN_WITNESSED)
        if confidence < (_LEAST_CONFIDENCE_OF_FIRST if is_first else _LEAST_CONFIDENCE_OF_FURTHER):
            continue
        has_enough = len(fixes) >= _MOST_SUGGESTIONS or (known and "workaround" not in turn.cues)
        if evidence == "suggested" and has_enough and not is_first:
            continue
        fixes.append(fix_of(turn, evidence, confidence, signatures))
        solved.update(signatures)
    return sorted(fixes, key=lambda fix: -fix.confidence)


def _guesses(conversation: Conversation, model: Model) -> list[_Guess]:
    candidates = candidates_in(conversation)
    worthy = {
        turn: evidence for turn in candidates if (evidence := evidence_for(turn, conversation))
    }
    if not worthy:
        return []
    confidences = model.confidences(describe(conversation, candidates))
    guesses = [
        _Guess(turn, worthy[turn], confidence)
        for turn, confidence in zip(candidates, confidences, strict=True)
        if turn in worthy
    ]
    return sorted(guesses, key=lambda guess: -guess.confidence)
