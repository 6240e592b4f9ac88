"""How verdicts, matches and evidence are put to people, in the terminal and on the site alike."""

from collections.abc import Mapping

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
    "moderator": "marked as the fix by a moderator",
    "accepted": "accepted answer",
    "merged": "merged change that closed the issue",
    "confirmed": "confirmed by someone who had the error",
    "self_solved": "self-solved by the asker",
    "suggested": "suggested, but nobody confirmed it",
    "explained": "a maintainer's explanation",
}
SEARCHED_AS_WORDS = "No error line found, so the text was searched as words."
NO_FIX = "No known fix."
ONLY_RELATED = "Nothing close: no thread shows this error. These only share words with it."
NOTHING_CLOSE = "Nothing close was found."
SHARE_WORDS = "These threads only share words with it:"


def verdict(answer: Answer) -> str:
    """The sentence that an answer opens with."""
    if answer.verdict != "unknown":
        return VERDICTS[answer.verdict]
    if answer.filtered_out:
        return "Others had this, but your filters hide their threads."
    return VERDICTS["unknown"] if answer.errors else "No thread is clearly about this."


def hidden_by_filters(answer: Answer) -> str:
    if not answer.filtered_out:
        return ""
    return f"Without the filters, {counted(answer.filtered_out, 'more thread')} would match."


def fix_heading(fix: Fix) -> str:
    """What a quotation is, and why to believe it. Only a known fix is called one."""
    if fix.is_known:
        return f"Fix: {EVIDENCE[fix.evidence]}"
    if fix.objection:
        return "Suggested, but reported not to work"
    return EVIDENCE[fix.evidence].capitalize()


def worked_in(result: Result) -> str:
    threads = len(result.same_fix) + 1
    return f"This worked in {threads:,} threads." if threads > 1 else ""


def release_advice(result: Result) -> str:
    """The release that has a result's fix, and what that means for the user's version."""
    if not result.fix or not (fixed_in := result.fix.fixed_in):
        return ""
    yours = result.your_version
    return {
        "": f"Fixed in {fixed_in}.",
        "upgrade": f"Fixed in {fixed_in}. You have {yours}: upgrade.",
        "installed": f"Fixed in {fixed_in}, so your {yours} should have this fix already.",
        "long_installed": (
            f"Fixed in {fixed_in}, long before your {yours}, so this may be something new."
        ),
    }[result.release]


def listed_versions(versions: Mapping[str, str]) -> str:
    return ", ".join(f"{name} {version}" for name, version in versions.items())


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
