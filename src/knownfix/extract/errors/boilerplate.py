"""Lines that a community pastes with every sort of problem, and that are never the problem.

No rule can know a project's start-up noise, but its threads do.
"""

from collections.abc import Sequence
from typing import NamedTuple

from knownfix.extract.errors.titles import mentions

FEWEST_THREADS = 8
# A compiler's or a language's own error is seldom noise, so it takes more to show that it is.
_FEWEST_FOR_A_KNOWN_TOOL = 3 * FEWEST_THREADS
_ANY_TOOL = ("other", "system")
_MOST_MENTIONED = 0.05  # the share of its threads whose title may speak of it
_MOST_LEADING = 0.1  # the share in which it may be the first error
_LEAST_VARIED = 0.6  # how many different other errors stand beside it, for each thread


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
