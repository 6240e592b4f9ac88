"""When a fix needs more than an even chance to be offered. A wrong one costs more than none."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from knownfix.model.fix import Fix
from knownfix.search.index.segment import Flags, Floats
from knownfix.search.rank.assessing import Assessment
from knownfix.search.rank.shortlist import Candidate

SURE_FROM = 0.85
_LIKELY_FROM = 0.7
_MANY_REPORTS = 3
_AS_LIKELY = 0.05  # two chances within this of each other
_TITLE_ON_TOPIC = 0.7  # the share of a question that it has, or of it that the question has


def least_chances_of_fixes(found: Assessment, chances: Floats) -> Floats:
    """For each thread, the chance that it needs if it has a known fix; 0 if any offer will do."""
    signals = found.signals
    if found.in_words:
        overlap = np.maximum(signals["title_recall"], signals["title_precision"])
        return np.where(overlap < _TITLE_ON_TOPIC, SURE_FROM, _LIKELY_FROM)
    has_likelier = chances < chances.max(initial=0)
    is_doubtful = _is_second_best(found, has_likelier) | _is_outlived(found.candidates, chances)
    is_doubtful |= (signals["only_plain"] > 0) | _mends_another_bug(found, has_likelier)
    return np.where(is_doubtful, SURE_FROM, _LIKELY_FROM * (signals["first_error"] == 0))


def _is_second_best(found: Assessment, has_likelier: Flags) -> Flags:
    """A look-alike, where another thread has the very error or is likelier."""
    is_bettered = found.signals["first_error"].any() | has_likelier
    is_second_best: Flags = (found.signals["same"] == 0) & is_bettered
    return is_second_best


def _mends_another_bug(found: Assessment, has_likelier: Flags) -> Flags:
    """A change to the project mends one bug, so it is no cure for an everyday message.

    Nor is it one for a side error, where a likelier thread is about something else.
    """
    signals, candidates = found.signals, found.candidates
    reports = Counter(candidate.like for candidate in candidates if candidate.is_same)
    is_common = np.array([reports[one.like] >= _MANY_REPORTS for one in candidates], bool)
    is_aside = (signals["first_error"] == 0) & has_likelier
    is_change = np.array([_change_of(candidate) is not None for candidate in candidates], bool)
    mends_another: Flags = is_change & (is_common & (signals["plain"] > 0) | is_aside)
    return mends_another


def _is_outlived(candidates: Sequence[Candidate], chances: Floats) -> Flags:
    """A change mends one cause, so a report from after it that is as likely may have another."""
    pairs = list(zip(candidates, chances.tolist(), strict=True))
    reports = [(candidate, chance) for candidate, chance in pairs if candidate.is_same]
    is_outlived = [
        any(theirs >= ours - _AS_LIKELY and outlives(report, fixed) for report, theirs in reports)
        for fixed, ours in pairs
    ]
    return np.array(is_outlived, bool)


def outlives(report: Candidate, fixed: Candidate) -> bool:
    """Whether a thread has the very error that a change, made before it, was to end."""
    if (change := _change_of(fixed)) is None:
        return False
    is_again = report.is_same and report.like == fixed.like
    return is_again and "" < change.created_at < report.details.created_at


def _change_of(candidate: Candidate) -> Fix | None:
    reply = candidate.details.reply
    return reply if reply and reply.evidence == "merged" else None
