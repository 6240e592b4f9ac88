"""Infer the fixes of a thread in which nobody marked one."""

from dataclasses import replace
from typing import NamedTuple

from knownfix.extract.fixes.conversation import Conversation
from knownfix.extract.fixes.features import describe
from knownfix.extract.fixes.model import Model
from knownfix.extract.fixes.posts import fix_of, with_sequel, with_verdicts
from knownfix.extract.fixes.screening import answer_beneath, candidates_among
from knownfix.extract.fixes.turn import Turn
from knownfix.model.fix import Evidence, Fix

# The model learns from one accepted answer a thread, so it underrates the fix of an earlier
# error. If its reporter saw that error go, the fix is at least as likely right as not.
_LEAST_CONFIDENCE_WHEN_WITNESSED = 0.5
_LEAST_CONFIDENCE_WHEN_THANKED = 0.8
_MOST_CONFIDENCE_WHEN_UNTRIED = 0.75
_LEAST_CONFIDENCE = 0.03
_LEAST_CONFIDENCE_IN_ISSUE = 0.1
_LEAST_CONFIDENCE_OF_TALK = 0.35
_MOST_SUGGESTIONS = 3
_MOST_WEIGHED = 30


class _Guess(NamedTuple):
    turn: Turn
    evidence: Evidence
    confidence: float


def inferred_fixes(conversation: Conversation, model: Model, known: list[Fix]) -> list[Fix]:
    """Fixes to add to the known ones."""
    taken = {fix.post for fix in known}
    solved = {signature for fix in known for signature in fix.signatures}
    fixes: list[Fix] = []
    for guess in _guesses(conversation, model, taken):
        signatures = conversation.reports.solved_by(guess.turn)
        if not (known or fixes) or not solved.issuperset(signatures):
            confidence = _confidence_as_first(guess, conversation)
        else:
            confidence = guess.confidence if _is_alternative(guess, known + fixes) else None
        if confidence is not None:
            fix = fix_of(guess.turn, guess.evidence, confidence, signatures)
            fixes.append(_with_its_branch(fix, guess.turn, conversation))
            solved.update(signatures)
    return fixes


def _with_its_branch(fix: Fix, head: Turn, conversation: Conversation) -> Fix:
    """A branch's first comment stands for the branch, so it is quoted with the decisive reply."""
    is_open_ended = conversation.has_branches and fix.evidence == "suggested"
    answer = answer_beneath(head, conversation) if is_open_ended else None
    if not answer:
        return fix
    fix = with_sequel(fix, answer)
    if answer.confirmation:
        fix = with_verdicts(replace(fix, evidence="confirmed"), answer.confirmation, None)
    return fix


def _confidence_as_first(guess: _Guess, conversation: Conversation) -> float | None:
    """The confidence to give the first fix of an error, unless it is better to give none."""
    turn, last_word = guess.turn, conversation.last_by_asker
    if turn.confirmation is last_word and not turn.parent and _is_plain_success(last_word):
        return max(guess.confidence, _LEAST_CONFIDENCE_WHEN_THANKED)
    if guess.evidence != "suggested":
        return max(guess.confidence, _LEAST_CONFIDENCE_WHEN_WITNESSED)
    if guess.confidence < _least_confidence(turn, conversation):
        return None
    is_untried = last_word.verdict == "will_try" and last_word in turn.reactions
    return min(guess.confidence, _MOST_CONFIDENCE_WHEN_UNTRIED if is_untried else 1)


def _is_plain_success(turn: Turn) -> bool:
    return turn.is_brief and {"thanks", "worked"} <= turn.cues and not turn.says("but", "progress")


def _least_confidence(turn: Turn, conversation: Conversation) -> float:
    """The model learnt from help forums. In a tracker, what is not plain advice may be talk."""
    if not conversation.is_issue or "workaround" in turn.cues:
        return _LEAST_CONFIDENCE
    is_plain = "released" in turn.cues or (turn.is_brief and (turn.advises or turn.has_code))
    return _LEAST_CONFIDENCE_IN_ISSUE if is_plain else _LEAST_CONFIDENCE_OF_TALK


def _is_alternative(guess: _Guess, better: list[Fix]) -> bool:
    """Whether a reply is worth showing for an error that has a better fix."""
    if guess.evidence != "suggested":
        return guess.confidence >= _LEAST_CONFIDENCE
    if len(better) >= _MOST_SUGGESTIONS or guess.turn.objection():
        return False
    is_undecided = all(fix.evidence == "suggested" for fix in better)
    return "workaround" in guess.turn.cues or (is_undecided and guess.turn.says("advice", "remedy"))


def _guesses(conversation: Conversation, model: Model, taken: set[int | None]) -> list[_Guess]:
    candidates = candidates_among(conversation.replies, conversation)
    if all(turn.post.number in taken for turn in candidates):
        return []
    confidences = model.confidences(describe(conversation, candidates))
    guesses = [
        _Guess(turn, evidence, confidence)
        for (turn, evidence), confidence in zip(candidates.items(), confidences, strict=True)
        if turn.post.number not in taken
    ]
    return sorted(guesses, key=lambda guess: -guess.confidence)[:_MOST_WEIGHED]
