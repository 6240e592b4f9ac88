"""The fixes of a question whose answers are rivals, ranked by their readers' votes."""

from knownfix.extract.fixes.conversation import Conversation
from knownfix.extract.fixes.posts import fix_of
from knownfix.extract.fixes.turn import Turn
from knownfix.model.fix import Evidence, Fix

# Votes say that an answer is useful, and not that it cured this error.
_WITHOUT_VOTES, _WITH_ALL_VOTES = 0.3, 0.75
_HALF_OF_ALL_VOTES = 3
_VOUCHED_FOR = 0.5
_MOST_ANSWERS = 5


def voted_fixes(conversation: Conversation, recorded: list[Fix]) -> list[Fix]:
    """The answers that were not voted down, and a comment in which the asker tells the fix."""
    taken = {fix.post for fix in recorded}
    turns = [
        turn
        for turn in conversation.replies
        if (turn.is_voted_answer or (_is_own_fix(turn) and not turn.subject))
        and turn.post.likes >= 0
        and not (turn.refused or turn.post.number in taken)
    ]
    signatures = conversation.reports.of_opener()
    fixes = [fix_of(turn, *_weighed(turn, conversation), signatures) for turn in turns]
    return sorted(fixes, key=lambda fix: -fix.confidence)[:_MOST_ANSWERS]


def _is_own_fix(turn: Turn) -> bool:
    return turn.by_opener and turn.tells_own_fix and turn.vouches


def _weighed(turn: Turn, conversation: Conversation) -> tuple[Evidence, float]:
    share = turn.post.likes / (turn.post.likes + _HALF_OF_ALL_VOTES)
    by_votes = _WITHOUT_VOTES + (_WITH_ALL_VOTES - _WITHOUT_VOTES) * share
    when_vouched = 1 - (1 - by_votes) * (1 - _VOUCHED_FOR)
    # Who answers their own "what is ...?" has only an opinion, like anyone else.
    if _is_own_fix(turn) and conversation.purpose == "trouble":
        return "self_solved", when_vouched
    return ("confirmed", when_vouched) if turn.confirmation else ("suggested", by_votes)
