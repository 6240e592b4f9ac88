"""Showing once the threads that give the same fix."""

import re
from collections.abc import Iterable
from dataclasses import replace

from knownfix.model.answer import Result
from knownfix.model.fix import Fix

_CODE = re.compile(r"^(`{3,}).*\n((?s:.*?))\n\1$", re.MULTILINE)
_PROMPT = re.compile(r"^\s*(?:[$#>] )?(?:sudo )?", re.MULTILINE)
_WORD = re.compile(r"\w+")


def fold_same_fixes(results: Iterable[Result]) -> list[Result]:
    """Each offered fix for an error under its first result, which names the other threads."""
    results = list(results)
    if sum(result.offered and result.is_fixed for result in results) < 2:
        return results
    kept: list[Result] = []
    places: dict[tuple[str, str], int] = {}
    for result in results:
        fix = result.fix if result.offered else None
        marks = [(result.asked, mark) for mark in _marks(fix)] if fix else []
        place = next((places[mark] for mark in marks if mark in places), len(kept))
        if place == len(kept):
            kept.append(result)
        else:
            kept[place] = _folded(kept[place], result)
        places = dict.fromkeys(marks, place) | places
    return kept


def _folded(first: Result, later: Result) -> Result:
    """A thread that only points to the fix gives its place to the one where it was written."""
    if first.fix and first.fix.via == later.url:
        first, later = replace(later, score=first.score), first
    return replace(first, same_fix=(*first.same_fix, later.url, *later.same_fix))


def _marks(fix: Fix) -> list[str]:
    """Two fixes are the same if they share one: the post or change, or else what it says to do.

    That is its code, whatever is said around it. A change's title says too little to go by.
    """
    if fix.evidence == "merged":
        return [fix.url]
    code = "\n".join(block for _, block in _CODE.findall(fix.text))
    gist = _PROMPT.sub("", code).split() or _WORD.findall(fix.text.lower())
    return [fix.url, " ".join(gist) or fix.url]
