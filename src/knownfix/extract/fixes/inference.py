"""Infer the fixes of a thread in which nobody marked one."""

from collections.abc import Mapping
from typing import NamedTuple

from knownfix.extract.fixes.conversation import Conversation
from knownfix.extract.fixes.features import describe
from knownfix.extract.fixes.model import Model
from knownfix.extract.fixes.posts import fix_of
from knownfix.extract.fixes.screening import answer_beneath, candidates_among
from knownfix.extract.fixes.turn import Turn
from knownfix.model.fix import VOUCHED, Evidence, Fix

# Phrases alone are often wrong about which reply helped, so the model has to agree.
_LEAST_CONFIDENCE_TO_VOUCH = 0.65
_MOST_CONFIDENCE = 0.94  # below all that is on record
_MOST_CONFIDENCE_WHEN_UNTRIED = 0.75
_LEAST_CONFIDENCE = 0.03
_LEAST_CONFIDENCE_IN_ISSUE = 0.1
_LEAST_CONFIDENCE_OF_TALK = 0.35
_MOST_SUGGESTIONS = 3
_MOST_WEIGHED = 30

# The model learns from one accepted answer a thread, in forums. So it underrates the fix of an
# earlier error, and what maintainers say in a tracker. These signs give a confidence of their own.
_WHEN_THANKED = 0.8
_WHEN_WITNESSED = 0.5
_WHEN_RULED = 0.5
_WHEN_HELPFUL = 0.3


class _Guess(NamedTuple):
    turn: Turn
    evidence: Evidence
    confidence: float


def inferred_fixes(conversation: Conversation, model: Model, recorded: list[Fix]) -> list[Fix]:
    """Fixes to add to those on record."""
    solved = {signature for fix in recorded for signature in fix.signatures}
    fixes: list[Fix] = []
    for guess in _guesses(conversation, model, taken={fix.post for fix in recorded}):
        signatures = conversation.reports.solved_by(guess.turn)
        if not (recorded or fixes) or not solved.issuperset(signatures):
            is_kept = guess.confidence >= _least_confidence(guess, conversation)
        else:
            is_kept = _is_alternative(guess, recorded + fixes)
        if is_kept:
            fixes.append(_fix(guess, signatures, conversation))
            solved.update(signatures)
    return _without_repeats(fixes)


def _fix(guess: _Guess, signatures: tuple[str, ...], conversation: Conversation) -> Fix:
    """A branch's first comment stands for the branch, so it is quoted with the decisive reply."""
    turn, evidence, confidence = guess
    is_open_ended = conversation.has_branches and evidence not in VOUCHED
    answer = answer_beneath(turn, conversation) if is_open_ended else None
    if (
        answer
        and answer.vouches
        and answer.tells_own_fix
        and confidence >= _LEAST_CONFIDENCE_TO_VOUCH
    ):
        evidence = "self_solved"
    return fix_of(turn, evidence, confidence, signatures, answer=answer)


def _without_repeats(fixes: list[Fix]) -> list[Fix]:
    """Leave out a reply that a better fix already quotes."""
    return [
        fix
        for at, fix in enumerate(fixes)
        if not any(
            f"\n{fix.url}\n" in better.text and better.is_known >= fix.is_known
            for better in fixes[:at]
        )
    ]


def _weighed(
    turn: Turn, evidence: Evidence, chances: Mapping[Turn, float], conversation: Conversation
) -> _Guess:
    """Join the model's chance for a reply with what the phrases say of it."""
    chance, last_word = chances[turn], conversation.last_by_asker
    if evidence == "confirmed" and turn.confirmation is last_word and _is_thanked(turn):
        return _Guess(turn, evidence, max(chance, _WHEN_THANKED))
    if evidence in VOUCHED and chance >= _LEAST_CONFIDENCE_TO_VOUCH:
        return _Guess(turn, evidence, chance)
    # Askers accept a reply, its confirmation or the head of its branch, and mean the same fix.
    kin = [turn.parent] if conversation.has_branches else []
    kin += [turn.confirmation] if turn.confirmation and not turn.confirmation.tells_own_fix else []
    is_likely = evidence == "confirmed" and any(
        chances.get(k, 0) > _WHEN_WITNESSED for k in kin if k
    )
    if is_likely or (evidence in VOUCHED and _is_witnessed(turn, conversation)):
        return _Guess(turn, evidence, max(chance, _WHEN_WITNESSED))
    if evidence == "explained" and conversation.is_issue:
        least = _WHEN_RULED if "explains" in turn.cues else _WHEN_HELPFUL
        return _Guess(turn, evidence, max(chance, least))
    if _is_helpful(turn, conversation):
        chance = max(chance, _WHEN_HELPFUL)
    if last_word.verdict == "will_try" and last_word in turn.reactions:
        chance = min(chance, _MOST_CONFIDENCE_WHEN_UNTRIED)
    return _Guess(turn, "suggested" if evidence in VOUCHED else evidence, chance)


def _is_thanked(turn: Turn) -> bool:
    """Whether advice was answered by a plain "thanks, that worked"."""
    answer = turn.confirmation
    if not answer or turn.parent or answer.says("but", "progress") or answer.shows_code:
        return False
    return answer.is_brief and {"thanks", "worked"} <= answer.cues and turn.has_substance


def _is_witnessed(turn: Turn, conversation: Conversation) -> bool:
    """Whether someone says outright that this post, and no other, cured an error of theirs."""
    witness = turn.confirmation or turn
    had_it = witness.by_asker or "same" in witness.cues
    if not (had_it and witness.says("worked", "solved", "further")):
        return False
    if not conversation.reports.solved_by(turn):
        return False
    if witness is turn:
        return not (turn.questions or "but" in turn.cues)
    between = conversation.turns[turn.index + 1 : witness.index]
    is_alone = witness.addressee is turn or all(
        other.is_chatter or other.by_asker for other in between
    )
    return turn.advises and is_alone


def _is_helpful(turn: Turn, conversation: Conversation) -> bool:
    """Whether a reply is a workaround in a tracker, or advice after which an error changed."""
    if conversation.is_issue and "workaround" in turn.cues:
        return True
    return turn.advises and turn.seems_to_have_helped and bool(conversation.reports.solved_by(turn))


def _least_confidence(guess: _Guess, conversation: Conversation) -> float:
    """The model learnt from help forums. In a tracker, what is not plain advice may be talk."""
    turn = guess.turn
    if not conversation.is_issue or guess.evidence != "suggested" or "workaround" in turn.cues:
        return _LEAST_CONFIDENCE
    is_plain = "released" in turn.cues or (turn.is_brief and (turn.advises or turn.has_code))
    return _LEAST_CONFIDENCE_IN_ISSUE if is_plain else _LEAST_CONFIDENCE_OF_TALK


def _is_alternative(guess: _Guess, better: list[Fix]) -> bool:
    """Whether a reply is worth keeping for an error that has a better fix."""
    if guess.evidence in VOUCHED:
        return True
    if len(better) >= _MOST_SUGGESTIONS or guess.turn.objection():
        return False
    if "workaround" in guess.turn.cues:
        return True
    is_undecided = not any(fix.is_known for fix in better)
    return is_undecided and (
        guess.turn.tells_own_fix or guess.turn.says("advice", "remedy", "explains")
    )


def _guesses(conversation: Conversation, model: Model, taken: set[int | None]) -> list[_Guess]:
    candidates = candidates_among(conversation.replies, conversation)
    if all(turn.post.number in taken for turn in candidates):
        return []
    confidences = model.confidences(describe(conversation, candidates))
    chances = {
        turn: min(confidence, _MOST_CONFIDENCE)
        for turn, confidence in zip(candidates, confidences, strict=True)
    }
    guesses = [
        _weighed(turn, evidence, chances, conversation)
        for turn, evidence in candidates.items()
        if turn.post.number not in taken
    ]
    return sorted(guesses, key=lambda guess: -guess.confidence)[:_MOST_WEIGHED]
