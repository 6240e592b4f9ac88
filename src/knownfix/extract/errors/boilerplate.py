"""Learn from thread titles which lines are a community's problems, and which are its noise."""

from collections.abc import Sequence
from typing import NamedTuple

from knownfix.extract.errors.pattern import Pattern

FEWEST_THREADS = 8
# A compiler's or a language's own error is seldom noise, so it takes more to show that it is.
_FEWEST_FOR_A_KNOWN_TOOL = 3 * FEWEST_THREADS
_ANY_TOOL = ("other", "system")
_MOST_MENTIONED = 0.05  # the share of its threads whose title may speak of it
_MOST_LEADING = 0.1  # the share in which it may be the first error
_LEAST_VARIED = 0.6  # how many different other errors stand beside it, for each thread

_TITLE_WORD = Pattern(r"[a-z\d]+")
_LONG_WORD = Pattern(r"[a-z]{4,}")
_IN_ANY_TITLE = frozenset({"error", "failed", "cannot", "could", "with", "from", "when", "file"})
_FEWEST_WORDS, _FEWEST_LETTERS = 3, 16
_LONGEST_READ = 400


class Appearance(NamedTuple):
    """A thread that has the signature."""

    title: str
    position: int  # among its errors, from 1
    other_error: int | None  # the signature id of the first of its other errors


def is_boilerplate(signature: str, kind: str, appearances: Sequence[Appearance]) -> bool:
    """Whether it stands in many threads, beside unrelated errors, and is not their problem.

    It is not, if another error nearly always tells more; or mostly does, and titles pass it over.
    """
    threads = len(appearances)
    others = {appearance.other_error for appearance in appearances} - {None}
    if threads < FEWEST_THREADS or len(others) < _LEAST_VARIED * threads:
        return False
    mentioned = sum(mentions(appearance.title, signature) for appearance in appearances)
    leading = sum(appearance.position == 1 for appearance in appearances)
    is_outranked = threads >= 2 * FEWEST_THREADS and leading <= _MOST_LEADING * threads
    is_passed_over = mentioned <= _MOST_MENTIONED * threads and 2 * leading <= threads
    has_evidence = kind in _ANY_TOOL or threads >= _FEWEST_FOR_A_KNOWN_TOOL
    return is_outranked or (is_passed_over and has_evidence)


def quoted_length(title: str, line: str) -> int:
    """The letters in the longest run of words that both have; 0 if that could be chance."""
    title_words = _TITLE_WORD.compiled.findall(title[:_LONGEST_READ].lower())
    words = f" {' '.join(_TITLE_WORD.compiled.findall(line[:_LONGEST_READ].lower()))} "
    longest = start = 0
    for stop in range(_FEWEST_WORDS, len(title_words) + 1):
        while stop - start >= _FEWEST_WORDS:
            run = title_words[start:stop]
            if f" {' '.join(run)} " in words:
                longest = max(longest, sum(map(len, run)))
                break
            start += 1
    return longest if longest >= _FEWEST_LETTERS else 0


def mentions(title: str, signature: str) -> bool:
    """Whether the title speaks of the error, if only in some of its words."""
    words = {*_LONG_WORD.compiled.findall(signature.lower())} - _IN_ANY_TITLE
    shared = words.intersection(_LONG_WORD.compiled.findall(title.lower()))
    return len(shared) >= min(2, len(words))
