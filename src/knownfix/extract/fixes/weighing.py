"""Join the model's chance for each reply with what the phrases say of it."""

from collections.abc import Mapping
from typing import NamedTuple

from knownfix.extract.fixes.conversation import Conversation
from knownfix.extract.fixes.features import describe
from knownfix.extract.fixes.model import FixModel
from knownfix.extract.fixes.screening import answer_beneath
from knownfix.extract.fixes.turn import Turn
from knownfix.model.fix import VOUCHED, Evidence

# Phrases alone are often wrong about which reply helped, so the model has to agree.
_LEAST_CHANCE_TO_VOUCH = 0.65
_MOST_CONFIDENCE = 0.94  # below what is on record
_MOST_CONFIDENCE_WHEN_UNTRIED = 0.75

# The model learns from one accepted answer a thread, in forums. So it underrates the fix of an
# earlier error, and what maintainers say in a tracker. These signs give a confidence of their own.
_WHEN_THANKED = 0.8
_WHEN_WITNESSED = 0.5
_WHEN_RULED = 0.5
_WHEN_HELPFUL = 0.3

_WORDS_TO_THE_POINT = 60
_STEMS_TO_THE_POINT = 3


class Guess(NamedTuple):
    turn: Turn
    evidence: Evidence
    confidence: float
    answer: Turn | None = None  # the decisive reply, if this post stands for a whole branch


def weigh_replies(
    candidates: Mapping[Turn, Evidence], conversation: Conversation, model: FixModel
) -> list[Guess]:
    """A guess for each candidate, the likeliest first."""
    confidences = model.confidences(describe(conversation, candidates))
    chances = {
        turn: min(confidence, _MOST_CONFIDENCE)
        for turn, confidence in zip(candidates, confidences, strict=True)
    }
    guesses = [
        _vouched(Guess(turn, evidence, chances[turn]), chances, conversation)
        or _unvouched(Guess(turn, evidence, chances[turn]), conversation)
        for turn, evidence in candidates.items()
    ]
    return sorted(guesses, key=lambda guess: -guess.confidence)


def _vouched(
    guess: Guess, chances: Mapping[Turn, float], conversation: Conversation
) -> Guess | None:
    """The guess as a known fix, if somebody vouches for it and there is reason to believe them."""
    turn, evidence, chance, _ = guess
    if evidence not in VOUCHED:
        return None
    if evidence == "confirmed" and _is_thanked(turn, conversation):
        return guess._replace(confidence=max(chance, _WHEN_THANKED))
    is_believed = (
        chance >= _LEAST_CHANCE_TO_VOUCH
        or _has_likely_twin(turn, chances, conversation)
        or _is_witnessed(turn, conversation)
    )
    return guess._replace(confidence=max(chance, _WHEN_WITNESSED)) if is_believed else None


def _unvouched(guess: Guess, conversation: Conversation) -> Guess:
    turn, evidence, chance, _ = guess
    answer = answer_beneath(turn, conversation) if conversation.has_branches else None
    if answer and answer.vouches and answer.tells_own_fix and chance >= _LEAST_CHANCE_TO_VOUCH:
        return Guess(turn, "self_solved", chance, answer)
    confidence = max(chance, _least_confidence(guess, conversation))
    last_word = conversation.last_by_asker
    if last_word.verdict == "will_try" and last_word in turn.reactions:
        confidence = min(confidence, _MOST_CONFIDENCE_WHEN_UNTRIED)
    return Guess(turn, "suggested" if evidence in VOUCHED else evidence, confidence, answer)


def _least_confidence(guess: Guess, conversation: Conversation) -> float:
    turn = guess.turn
    if conversation.is_issue and guess.evidence == "explained" and "explains" in turn.cues:
        return _WHEN_RULED
    if conversation.is_issue and (guess.evidence == "explained" or "workaround" in turn.cues):
        return _WHEN_HELPFUL
    changed_the_error = turn.seems_to_have_helped and conversation.reports.solved_by(turn)
    return _WHEN_HELPFUL if turn.advises and changed_the_error else 0


def _is_thanked(turn: Turn, conversation: Conversation) -> bool:
    """Whether the asker's last word is a plain "thanks, that worked" for this advice."""
    answer = turn.confirmation
    if answer is not conversation.last_by_asker or (conversation.has_branches and turn.parent):
        return False
    is_plain = answer.is_brief and not (answer.shows_code or answer.says("but", "progress"))
    return is_plain and {"thanks", "worked"} <= answer.cues and turn.has_substance


def _has_likely_twin(turn: Turn, chances: Mapping[Turn, float], conversation: Conversation) -> bool:
    """Askers accept a reply, its bare confirmation or its branch, and mean the same fix."""
    if not (turn.confirmation and turn.has_substance):
        return False
    twins = [] if turn.confirmation.tells_own_fix else [turn.confirmation]
    twins += [turn.parent] if turn.parent and conversation.has_branches else []
    return any(chances.get(twin, 0) > _WHEN_WITNESSED for twin in twins)


def _is_witnessed(turn: Turn, conversation: Conversation) -> bool:
    """Whether someone says outright that this post, and no other, cured an error of theirs."""
    witness = turn if turn.tells_own_fix else turn.confirmation or turn
    is_outright = witness.says("worked", "solved", "further") or witness.is_brief
    had_it = witness.by_asker or "same" in witness.cues
    if not (is_outright and had_it and conversation.reports.solved_by(turn)):
        return False
    if witness is turn:
        return not (turn.questions or "but" in turn.cues)
    between = conversation.turns[turn.index + 1 : witness.index]
    is_alone = witness.addressee is turn or all(t.is_chatter or t.by_asker for t in between)
    # A long post may be pleased with something else.
    shared = witness.stems & turn.stems - conversation.opening.stems
    is_to_the_point = witness.word_count < _WORDS_TO_THE_POINT or len(shared) >= _STEMS_TO_THE_POINT
    return turn.advises and is_alone and is_to_the_point
