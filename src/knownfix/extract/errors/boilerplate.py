"""Lines that a community pastes with every sort of problem, and that are never the problem.

No rule can know a project's start-up noise, but its threads do.
"""

from collections.abc import Sequence
from typing import NamedTuple

from knownfix.extract.errors.titles import mentions

FEWEST_THREADS = 8
_MOST_MENTIONED = 0.05  # the share of its threads whose title may speak of it
_LEAST_VARIED = 0.6  # how many different other errors stand beside it, for each thread


class Appearance(NamedTuple):
    """A thread that has the signature."""

    title: str
    other_error: int | None  # the signature id of the first of its other errors


def is_boilerplate(signature: str, appearances: Sequence[Appearance]) -> bool:
    """Whether it stands in many threads, beside unrelated errors, and their titles pass it over."""
    threads = len(appearances)
    others = {appearance.other_error for appearance in appearances} - {None}
    if threads < FEWEST_THREADS or len(others) < _LEAST_VARIED * threads:
        return False
    return sum(mentions(title, signature) for title, _ in appearances) <= _MOST_MENTIONED * threads
