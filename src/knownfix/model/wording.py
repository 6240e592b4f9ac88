"""How verdicts, advice and evidence are put to people, in every front end alike."""

import re
from collections.abc import Callable, Mapping, Sequence

from knownfix.model.answer import MOST_ADVICE, Advice, Answer, LiveSearch, Match, Result, Searched
from knownfix.model.fix import VOUCHED, Evidence, Fix

# Sets off a word that is not ours, such as a version, where a format needs that.
Quoted = Callable[[str], str]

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
    "documentation": "from the documentation",
}
SEARCHED_AS_WORDS = "No error line found, so the text was searched as words."
NO_FIX = "No known fix."
PRIVATE = "private"
MATCHING = "Matching threads:"
SHARE_WORDS = "Threads that may only share words with it:"
CONFIRMED = "Confirmed"
OBJECTED = "Later reported not to work"

_LONG_SHOT = 0.12  # advice with a lower chance is seldom right
_MOST_SOURCES_NAMED = 3
# Not `calendar`, whose names follow the locale.
_MONTHS = (
    "January", "February", "March", "April", "May", "June", "July", "August", "September",
    "October", "November", "December",
)  # fmt: skip


def headline(answer: Answer) -> str:
    """The sentence that an answer opens with: about its first remedy and the main error."""
    if answer.advice:
        return _about_advice(answer, answer.advice[0])
    if not answer.offered:
        return _about_nothing(answer)
    if all(other_error(answer, result) for result in answer.offered):
        return "Others had another of your errors, but not the main one."
    if any(result.reply for result in answer.offered):
        return f"{_others(answer)}, but no reply is clearly the answer."
    return f"{_others(answer)}, but no fix is known."


def _others(answer: Answer) -> str:
    return "Others had this" if answer.errors else "Others asked about this"


def _about_advice(answer: Answer, first: Advice) -> str:
    is_for_other = bool(other_error(answer, first))
    others = _others(answer) + " for another name" * first.other_name
    if first.evidence == "note" and not first.asked:
        return "The maintainers have answered this question."
    if first.evidence == "note":
        known = "another of your errors" if is_for_other else "this error"
        return f"The maintainers know {known}, and here is their fix."
    if is_for_other:
        return "The best advice is for another of your errors, not the main one."
    if first.evidence == "documentation" and not first.is_known:
        lead = f"{others}. " * bool(answer.offered)
        return f"{lead}This section of the documentation may help."
    if first.history:
        return f"{others} before an old change, so your cause may be new."
    if first.is_fix:
        has_many = sum(one.is_fix for one in answer.advice) == MOST_ADVICE
        outcome = "fixed it" if answer.errors else "worked"
        return f"{others}, and here is what {outcome}." + " It may have several causes." * has_many
    return _about_unsure_advice(answer, first, others)


def _about_unsure_advice(answer: Answer, first: Advice, others: str) -> str:
    if answer.errors and answer.errors[0].generic:
        return "This message has many causes, and yours may be another. This advice may help."
    if not (first.likely or _is_offered(answer, first)):
        return "No thread is clearly about this, but this advice may help."
    if first.chance < _LONG_SHOT:
        return f"{others}, but no reply is clearly the answer. These come closest."
    if first.is_known:
        return f"{others}. This worked for them, and may for you."
    if first.objection:
        return f"{others}. The likeliest advice did not work for everyone."
    return f"{others}. The likeliest advice is not confirmed."


def _is_offered(answer: Answer, advice: Advice) -> bool:
    return any({one.url, *one.duplicates} & {*advice.threads} for one in answer.offered)


def _about_nothing(answer: Answer) -> str:
    if answer.filtered_out:
        return f"{_others(answer)}, but your filters hide their threads."
    where = _searched(answer.searched)
    signatures = {result.signature for result in answer.results}
    if any(error.generic or error.signature in signatures for error in answer.errors[:1]):
        return f"This message has many causes, and nothing is clearly about yours in {where}."
    return f"Nothing on this in {where}."


def _searched(sources: Sequence[Searched]) -> str:
    if not sources:
        return "the threads that were searched"
    *others, last = (" ".join(one.source.split())[:100] for one in sources)
    names = f"{', '.join(others)} or {last}" if others else last
    if len(sources) > _MOST_SOURCES_NAMED:
        names = counted(len(sources), "source")
    newest = re.match(r"(\d{4})-(0[1-9]|1[0-2])", max(one.until for one in sources))
    until = f" up to {_MONTHS[int(newest[2]) - 1]} {newest[1]}" if newest else ""
    threads, sections = sum(s.threads for s in sources), sum(s.sections for s in sources)
    amounts = [counted(threads, "thread") + until] if threads or not sections else []
    if sections:
        amounts.append(counted(sections, "section"))
    return f"{names}, {' and '.join(amounts)}"


def live_search(search: LiveSearch) -> str:
    """Which words went to a source, and what came of it."""
    place = search.url.partition("://")[2]
    words = ", then ".join(f'"{query}"' for query in search.sent)
    if search.failure:
        sent = f" (It was sent {words}.)" if words else ""
        return f"{place}: {search.failure}{sent}" if place else search.failure
    read = (
        f"read {counted(search.threads, 'new thread')}" if search.threads else "found nothing new"
    )
    if search.cached:
        done = f"Asked {place} the same within a day, so nothing was sent."
    elif words:
        done = f"Asked {place} for {words}, and {read}."
    else:
        done = f"Sent no words to {place}, and {read}."
    return f"{done} {search.note}".strip()


def hidden_by_filters(answer: Answer) -> str:
    if not answer.filtered_out:
        return ""
    threads = counted(answer.filtered_out, "more thread" if answer.offered else "thread")
    return f"Without the filters, {threads} would match."


def is_fix(fix: Fix) -> bool:
    """Whether it is called a fix, and shown in green. Advice must fit the user's problem too."""
    return fix.is_fix if isinstance(fix, Advice) else fix.is_known


def fix_heading(fix: Fix) -> str:
    """What a quotation is, and why to believe it."""
    if isinstance(fix, Advice) and fix.history:
        return f"An old change, which your version {'' if fix.release else 'probably '}has"
    return f"Fix: {evidence(fix)}" if is_fix(fix) else evidence(fix).capitalize()


def evidence(fix: Fix) -> str:
    if fix.objection and not fix.is_known:
        return "suggested, but reported not to work"
    is_half_confirmed = fix.evidence == "suggested" and fix.confirmation
    if is_half_confirmed or (fix.evidence in VOUCHED and not fix.is_known):
        return "suggested, and may have worked"
    if isinstance(fix, Advice) and fix.confirmed_in and fix.evidence in ("confirmed", "suggested"):
        if fix.evidence == "suggested":
            return "suggested"
        if not {*fix.threads[:1]} & {*fix.confirmed_in}:
            return "confirmed in another thread"
    if fix.evidence == "confirmed" and not fix.signatures:
        return "confirmed by someone who tried it"
    return EVIDENCE[fix.evidence]


def agreement(advice: Advice) -> str:
    """How many threads say the same, if several do."""
    if len(advice.threads) < 2:
        return ""
    confirmed = f", confirmed in {len(advice.confirmed_in):,}" if advice.confirmed_in else ""
    if advice.evidence == "documentation":
        return f"linked from {counted(len(advice.threads) - 1, 'thread')}{confirmed}"
    return f"given in {len(advice.threads):,} threads{confirmed}"


def differences(answer: Answer, advice: Advice) -> list[tuple[str, str]]:
    """How a remedy's problem is not the user's main error: each a label and an error line."""
    found = []
    if other := other_error(answer, advice):
        found.append(("For another of your errors", other))
    if advice.line and _words(advice.line) != _words(advice.asked):
        found.append(("For another name" if advice.other_name else "Their error", advice.line))
    return found


def _words(line: str) -> list[str]:
    return re.findall(r"\w+", line)


def outcome(result: Result) -> str:
    """What a thread came to for its own asker."""
    if result.is_fixed:
        return "solved"
    return "has advice" if result.reply else "not solved"


def fixed_in(fix: Fix, quoted: Quoted = str) -> str:
    """The release that has a fix or, for a change that names none, its day."""
    if fix.fixed_in:
        return f"Fixed in {quoted(fix.fixed_in)}."
    day = re.match(r"\d{4}-\d\d-\d\d", fix.created_at)
    is_change = fix.evidence == "merged" and fix.is_known
    return f"Use a version from after {quoted(day[0])}." if day and is_change else ""


def release_advice(fix: Fix, quoted: Quoted = str) -> str:
    """The release that has a fix and, for advice, what that means for the user's version."""
    fixed = fixed_in(fix, quoted)
    if not isinstance(fix, Advice):
        return fixed
    if fix.history:
        fixed = f"Released in {quoted(fix.fixed_in)}." if fix.fixed_in else ""
    yours = quoted(fix.your_version)
    return {
        "": fixed,
        "upgrade": f"{fixed} You have {yours}: upgrade.",
        "installed": f"{fixed} You have {yours}, so this may be something new.",
        "long_installed": f"{fixed[:-1]}, long before your {yours}, so this may be something new.",
    }[fix.release]


def listed_versions(versions: Mapping[str, str]) -> str:
    return ", ".join(f"{name} {version}" for name, version in versions.items())


def other_error(answer: Answer, found: Advice | Result) -> str:
    """The line of the paste that it answers, unless that is the main error."""
    return found.asked if answer.errors and found.asked != answer.errors[0].line else ""


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"
