"""Choose which of a thread's unmarked replies to keep as its fixes."""

from knownfix.extract.fixes.conversation import Conversation
from knownfix.extract.fixes.model import FixModel
from knownfix.extract.fixes.posts import fix_of, quotes
from knownfix.extract.fixes.screening import candidates_among
from knownfix.extract.fixes.weighing import Guess, weigh_replies
from knownfix.model.fix import VOUCHED, Fix

_LEAST_CONFIDENCE = 0.03
_LEAST_CONFIDENCE_IN_ISSUE = 0.1
_LEAST_CONFIDENCE_OF_TALK = 0.35
_MOST_SUGGESTIONS = 3
_MOST_INFERRED = 30


def inferred_fixes(conversation: Conversation, model: FixModel, recorded: list[Fix]) -> list[Fix]:
    """Fixes to add to those on record: the best for each error, and a few alternatives."""
    candidates = candidates_among(conversation.replies, conversation)
    taken = {fix.post for fix in recorded}
    if all(turn.post.number in taken for turn in candidates):
        return []
    guesses = weigh_replies(candidates, conversation, model)
    solved = {signature for fix in recorded for signature in fix.signatures}
    fixes: list[Fix] = []
    for guess in [g for g in guesses if g.turn.post.number not in taken][:_MOST_INFERRED]:
        turn, evidence, confidence, answer = guess
        signatures, better = conversation.reports.solved_by(turn), recorded + fixes
        if better and solved.issuperset(signatures):
            is_kept = _is_alternative(guess, better)
        else:
            is_kept = confidence >= _least_confidence(guess, conversation)
        if is_kept:
            fixes.append(fix_of(turn, evidence, confidence, signatures, answer=answer))
            solved.update(signatures)
    return fixes


def _least_confidence(guess: Guess, conversation: Conversation) -> float:
    """The model learnt from help forums. In a tracker, what is not plain advice may be talk."""
    turn = guess.turn
    if not conversation.is_issue or guess.evidence != "suggested" or "workaround" in turn.cues:
        return _LEAST_CONFIDENCE
    is_plain = "released" in turn.cues or (turn.is_brief and (turn.advises or turn.has_code))
    return _LEAST_CONFIDENCE_IN_ISSUE if is_plain else _LEAST_CONFIDENCE_OF_TALK


def _is_alternative(guess: Guess, better: list[Fix]) -> bool:
    """Whether a reply is worth keeping for an error that has a better fix."""
    turn, is_vouched = guess.turn, guess.evidence in VOUCHED
    quoting = [fix for fix in better if quotes(fix, turn)]
    if any(fix.is_known or not is_vouched for fix in quoting):
        return False
    if is_vouched:
        return turn.has_code or all(fix.confirmation_url != turn.post.url for fix in better)
    if len(better) >= _MOST_SUGGESTIONS or turn.objection():
        return False
    is_undecided = not any(fix.is_known for fix in better)
    offers_more = turn.tells_own_fix or turn.says("advice", "remedy", "explains")
    return "workaround" in turn.cues or (is_undecided and offers_more)
