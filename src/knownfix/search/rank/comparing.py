"""Signals that mean the same in every database: what a thread and a query share, and what not.

They weigh a word by its rarity in other communities as well as in this one, since sixty
threads cannot tell that `FileNotFoundError` is ordinary.
"""

import json
import math
import re
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from knownfix.model.error import Error
from knownfix.search.index.segment import Flags
from knownfix.search.index.terms import spellings
from knownfix.search.rank.lines import LONGEST_QUESTION, is_specific
from knownfix.search.rank.matching import Matching
from knownfix.search.rank.model import Signals, rarity_of
from knownfix.search.rank.shortlist import Candidate, Shortlist
from knownfix.search.stop_words import STOP_WORDS

_WORD = re.compile(r"<\w+>|(\w+)")  # a mask such as "<addr>" is passed over
# So many threads may have a word just because they are about one problem.
_THREADS_OF_A_PROBLEM = 3
# Counted on top of the real ones, so that a few threads cannot make a word common.
_UNSEEN_THREADS = 50


class _Pair(NamedTuple):
    """One thread against the error, or the question, that it is to answer."""

    same: float
    reports: float  # how many threads have that same error
    same_family: float
    vague: float
    line_recall: float
    line_precision: float
    title_shared: float
    title_recall: float
    title_precision: float
    absent: float  # the rarity of the error's most telling word that the whole thread lacks
    names_absent: float  # the share of the error's names that it lacks
    plainness: float  # how ordinary the error's words are, apart from those names
    other_frames: float
    errors: float


def compare(
    matching: Matching, shortlist: Shortlist, has_terms: Flags, ordinary: Mapping[str, float]
) -> Signals:
    """`has_terms` is the candidates' table of terms, and `ordinary` has the common words."""
    terms, found = matching.words.terms, matching.words.found
    others = found.frequency - matching.is_stored
    thread_count = len(matching.catalog.thread_ids) + _UNSEEN_THREADS
    abroad = np.array([ordinary.get(term, 1.0) for term in terms])
    rarity = np.minimum(abroad, rarity_of((others - _THREADS_OF_A_PROBLEM) / thread_count))
    may_have = has_terms | found.is_skipped
    comparison = _Comparison(matching, dict(zip(terms, rarity.tolist(), strict=True)), ordinary)
    pairs = [
        comparison.pair(candidate, {terms[at] for at in row.nonzero()[0].tolist()})
        for candidate, row in zip(shortlist.candidates, may_have, strict=True)
    ]
    columns = np.array(pairs, np.float64).reshape(-1, len(_Pair._fields)).T
    squares = rarity**2
    here = rarity_of((others - 1) / thread_count)
    return dict(zip(_Pair._fields, columns, strict=True)) | {
        "shared": np.log1p(has_terms @ squares),
        "shared_abroad": np.log1p(may_have @ abroad**2),
        "shared_abroad4": np.log1p(may_have @ abroad**4),
        "native": np.log1p(may_have @ np.maximum(abroad - here - 0.2, 0) * 2),
        "coverage": may_have @ squares / (squares.sum() or 1),
        "length": np.full(len(pairs), math.log1p(len(terms))),
    }


class _Comparison:
    def __init__(
        self, matching: Matching, rarities: Mapping[str, float], ordinary: Mapping[str, float]
    ) -> None:
        self._matching, self._rarities, self._ordinary = matching, rarities, ordinary

    def pair(self, candidate: Candidate, terms: set[str]) -> _Pair:
        matching, details = self._matching, candidate.details
        error = matching.asked(candidate.row) or next(iter(matching.errors), None)
        asked = _words(error.signature if error else matching.text[:LONGEST_QUESTION])
        line, title = _words(details.signature), _words(details.matched_title)
        names = asked - _words(error.family) if error else frozenset()
        absent = (asked & self._rarities.keys()) - terms - line
        whole, shared = self._weight(asked) or 1, self._weight(asked & line)
        in_title = self._weight(title & self._rarities.keys())
        is_same = candidate.is_same
        return _Pair(
            same=is_same,
            reports=math.log(details.reports) if is_same else 0,
            same_family=bool(error and error.family == details.family),
            vague=bool(error and not is_specific(error)),
            line_recall=shared / whole,
            line_precision=shared / (self._weight(line) or 1),
            title_shared=math.log1p(in_title),
            title_recall=self._weight(asked & title) / whole,
            title_precision=in_title / (self._weight(title) or 1),
            absent=max((self._ordinary.get(word, 1.0) for word in absent), default=0),
            names_absent=self._weight(names - line - terms) / (self._weight(names) or 1),
            plainness=self._plainness(error) if error else 0,
            other_frames=bool(error and _differ(error.frames, details.frames)),
            errors=math.log1p(details.error_count),
        )

    def _weight(self, words: frozenset[str] | set[str]) -> float:
        rarities, ordinary = self._rarities, self._ordinary
        return sum([(rarities.get(word) or ordinary.get(word, 1.0)) ** 2 for word in words])

    def _plainness(self, error: Error) -> float:
        return 1 - max((self._ordinary.get(part, 1.0) for part in _parts(error.family)), default=0)


@lru_cache(maxsize=4096)
def _words(line: str) -> frozenset[str]:
    return frozenset(_WORD.findall(line.lower())) - STOP_WORDS - {""}


@lru_cache(maxsize=64)
def _parts(line: str) -> frozenset[str]:
    """The plain words that a line is made of: `ModuleNotFoundError` has four."""
    spelled = map(spellings, filter(None, _WORD.findall(line)))
    return frozenset(part for terms in spelled for part in terms[1:] or terms) - STOP_WORDS


def _differ(frames: tuple[str, ...], stored: str) -> bool:
    """Whether both have a backtrace, and the two have no function in common."""
    return bool(frames) and stored != "[]" and set(frames).isdisjoint(json.loads(stored))
