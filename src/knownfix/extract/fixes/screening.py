"""Rules that keep an unsolved thread from getting a fix.

Accepted answers teach only which reply is best. Most threads have no answer at all, and
their best reply is a request for logs, a "same here" or an opinion.
"""

from knownfix.extract.fixes.conversation import Conversation
from knownfix.extract.fixes.turn import Turn


def could_be_fix(turn: Turn, conversation: Conversation) -> bool:
    """Whether a reply is a rival for the place of the answer."""
    if turn.refused or not (turn.word_count or turn.has_code or turn.has_link):
        return False
    return True


def is_worth_suggesting(turn: Turn, conversation: Conversation) -> bool:
    """Whether a reply that nobody confirmed still tells the reader what to do or why."""
    objection = turn.objection()
    if turn.is_chatter or (objection and objection.by_asker):
        return False
    return True
