"""How matches and evidence are put to people, in the terminal and on the site alike."""

from knownfix.model.answer import Answer, Match, Result
from knownfix.model.fix import Evidence

MATCHES: dict[Match, str] = {
    "same": "same error",
    "similar": "similar error",
    "related": "related",
}
EVIDENCE: dict[Evidence, str] = {
    "moderator": "marked as the fix by a moderator",
    "accepted": "accepted answer",
    "merged": "merged change that closed the issue",
    "confirmed": "confirmed by someone who had the error",
    "self_solved": "self-solved by the asker",
    "suggested": "suggested, but nobody confirmed it",
}
SEARCHED_AS_WORDS = "No error line found, so the text was searched as words."
NO_FIX = "No known fix."
ONLY_RELATED = "Nothing close: no thread shows this error. These only share words with it."
NOTHING_CLOSE = "Nothing close was found."


def caveat(answer: Answer) -> str:
    """What to say above the results, if they are not what was hoped for."""
    if not answer.results:
        return NOTHING_CLOSE
    is_loose = answer.errors and all(result.match == "related" for result in answer.results)
    return ONLY_RELATED if is_loose else ""


def other_error(answer: Answer, result: Result) -> str:
    """The line of the paste that a result answers, unless that is the error that was picked."""
    return result.asked if answer.errors and result.asked != answer.errors[0].line else ""


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"
