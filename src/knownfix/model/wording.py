"""How verdicts, matches and evidence are put to people, in the terminal and on the site alike."""

import re
from collections.abc import Callable, Mapping

from knownfix.model.answer import Answer, Match, Result, Verdict
from knownfix.model.fix import Evidence, Fix

VERDICTS: dict[Verdict, str] = {
    "fixed": "Others had this, and here is what fixed it.",
    "reported": "Others had this, but no fix is known.",
    "unknown": "Nobody has reported this.",
}
MATCHES: dict[Match, str] = {
    "same": "same error",
    "similar": "similar error",
    "related": "related",
}
EVIDENCE: dict[Evidence, str] = {
    "note": "a note by the maintainers",
    "moderator": "marked as the fix by a moderator",
    "accepted": "accepted answer",
    "merged": "a change to the project's code",
    "confirmed": "confirmed by someone who had the error",
    "self_solved": "self-solved by the asker",
    "suggested": "suggested, but nobody confirmed it",
    "explained": "a maintainer's explanation",
}
SEARCHED_AS_WORDS = "No error line found, so the text was searched as words."
NO_FIX = "No known fix."
PRIVATE = "private"
SHARE_WORDS = "Threads that only share words with it:"
_MANY_FIXES = 3


def verdict(answer: Answer) -> str:
    """The sentence that an answer opens with."""
    if answer.results and answer.results[0].is_note:
        known = "another of your errors" if other_error(answer, answer.results[0]) else "this error"
        return f"The maintainers know {known}, and here is their fix."
    if _has_many_fixes(answer):
        return f"{VERDICTS['fixed']} It may have several causes."
    if answer.verdict != "unknown":
        return VERDICTS[answer.verdict]
    if answer.filtered_out:
        return "Others had this, but your filters hide their threads."
    if not answer.errors:
        return "No thread is clearly about this."
    error = answer.errors[0]
    if any(error.generic or result.signature == error.signature for result in answer.results):
        return "This message has many causes, and no thread is clearly about yours."
    return VERDICTS["unknown"]


def _has_many_fixes(answer: Answer) -> bool:
    """Threads with one fix are folded into one result, so those that are left differ."""
    lines = [error.line for error in answer.errors[:1]]
    return sum(r.is_fixed and r.asked in lines for r in answer.offered) >= _MANY_FIXES


def hidden_by_filters(answer: Answer) -> str:
    if not answer.filtered_out:
        return ""
    threads = counted(answer.filtered_out, "more thread" if answer.offered else "thread")
    return f"Without the filters, {threads} would match."


def fix_heading(fix: Fix) -> str:
    """What a quotation is, and why to believe it. Only a known fix is called one."""
    if fix.is_known:
        return f"Fix: {EVIDENCE[fix.evidence]}"
    if fix.objection:
        return "Suggested, but reported not to work"
    return EVIDENCE[fix.evidence].capitalize()


def outcome(result: Result) -> str:
    """What a thread came to, in a few words."""
    if result.fix and result.is_fixed:
        return f"fixed in {result.fix.fixed_in}" if result.fix.fixed_in else "has a fix"
    if result.reply:
        return "explained" if result.reply.evidence == "explained" else "has a suggestion"
    return "no known fix"


def worked_in(result: Result) -> str:
    threads = len(result.same_fix) + 1
    return f"This worked in {threads:,} threads." if threads > 1 else ""


def fixed_in(fix: Fix, quoted: Callable[[str], str] = str) -> str:
    """The release that has a fix or, for a change that names none, its day."""
    if fix.fixed_in:
        return f"Fixed in {quoted(fix.fixed_in)}."
    day = re.match(r"\d{4}-\d\d-\d\d", fix.created_at)
    is_change = fix.evidence == "merged" and fix.is_known
    return f"Use a version from after {quoted(day[0])}." if day and is_change else ""


def release_advice(result: Result, quoted: Callable[[str], str] = str) -> str:
    """The release that has a result's fix, and what that means for the user's version."""
    if not result.fix:
        return ""
    fixed, yours = fixed_in(result.fix, quoted), quoted(result.your_version)
    return {
        "": fixed,
        "upgrade": f"{fixed} You have {yours}: upgrade.",
        "installed": f"{fixed} You have {yours}, so this may be something new.",
        "long_installed": f"{fixed[:-1]}, long before your {yours}, so this may be something new.",
    }[result.release]


def listed_versions(versions: Mapping[str, str]) -> str:
    return ", ".join(f"{name} {version}" for name, version in versions.items())


def other_error(answer: Answer, result: Result) -> str:
    """The line of the paste that a result answers, unless that is the error that was picked."""
    return result.asked if answer.errors and result.asked != answer.errors[0].line else ""


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"
