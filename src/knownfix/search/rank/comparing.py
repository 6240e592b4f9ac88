"""Signals that mean the same in every database: what a thread and a query share, and what not.

They weigh a word by its rarity in other communities as well as in this one, since sixty
threads cannot tell that `FileNotFoundError` is ordinary.
"""

import json
import math
import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import chain, compress
from typing import NamedTuple

import numpy as np

from knownfix.model.error import Error, is_specific
from knownfix.search.index.segment import Flags
from knownfix.search.index.terms import spellings, text_terms
from knownfix.search.rank.lines import LONGEST_QUESTION
from knownfix.search.rank.matching import Matching
from knownfix.search.rank.model import Signals, rarity_of
from knownfix.search.rank.shortlist import Candidate
from knownfix.search.stop_words import STOP_WORDS

_WORD = re.compile(r"<\w+>|(\w+)")  # a mask such as "<addr>" is passed over
_ENDING = re.compile(r"(?<=\w{3})(?:e|ed|ing|ion)?s?$")
# So many threads may have a word just because they are about one problem.
_THREADS_OF_A_PROBLEM = 3
# Counted on top of the real ones, so that a few threads cannot make a word common.
_UNSEEN_THREADS = 50
# A word is plain up to this rarity in other communities, or up to that in this one.
_PLAIN_ABROAD, _PLAIN_HERE = 0.75, 0.3

Words = frozenset[str]


class _Asked(NamedTuple):
    """An error of the query, or its question."""

    error: Error | None
    words: Words
    names: Words  # the words that its family masks
    rare: Words  # the words that are not plain
    beyond: Words  # the query's rare terms that this error does not have


class _Pair(NamedTuple):
    """One thread against what it is to answer."""

    same: float
    reports: float  # how many threads have that same error
    title_shared: float  # how much of the query its title has
    title_precision: float  # and what share of the title that is
    title_recall: float  # the share of a question that its title or error line has
    absent: float  # the rarity of the error's most telling word that the whole thread lacks
    other_name: float  # all that they share is a stock phrase, and the name in it differs
    only_vague: float  # all that they share is an error that unrelated problems print
    only_plain: float  # or some of an error that is all plain words
    plain: float  # the error is all plain words, whatever else they share
    other_frames: float  # both have a backtrace, with no function in common
    errors: float  # how many the thread has: of many, one will match by luck
    duplicates: float


class Comparison:
    """A query, ready to be set against threads. `abroad` has the rarity of common words."""

    def __init__(self, matching: Matching, abroad: Mapping[str, float]) -> None:
        self._matching, self._abroad = matching, abroad
        terms, found = matching.words.terms, matching.words.found
        others = found.frequency - matching.is_stored
        thread_count = len(matching.catalog.thread_ids) + _UNSEEN_THREADS
        self._rarity_abroad = np.array([abroad.get(term, 1.0) for term in terms])
        here = rarity_of((others - _THREADS_OF_A_PROBLEM) / thread_count)
        self._squares = np.minimum(self._rarity_abroad, here) ** 2
        self._weights = dict(zip(terms, self._squares.tolist(), strict=True))
        self._terms = frozenset(terms)
        self._rare_terms = frozenset(compress(terms, (self._squares > _PLAIN_ABROAD**2).tolist()))
        self._asked: dict[int, _Asked] = {}

    def signals(self, candidates: Sequence[Candidate], has_terms: Flags) -> Signals:
        """`has_terms` is a table of the candidates by the query's terms."""
        words, squares, abroad = self._matching.words, self._squares, self._rarity_abroad
        may_have = has_terms | words.found.is_skipped
        pairs = [
            self._pair(candidate, frozenset(compress(words.terms, row)))
            for candidate, row in zip(candidates, may_have.tolist(), strict=True)
        ]
        values = np.fromiter(chain.from_iterable(pairs), np.float64)
        columns = values.reshape(-1, len(_Pair._fields)).T
        return dict(zip(_Pair._fields, columns, strict=True)) | {
            "shared_abroad": np.log1p(may_have @ abroad**2),
            "coverage": may_have @ squares / (squares.sum() or 1),
            "length": np.full(len(pairs), math.log1p(len(squares))),
        }

    def _pair(self, candidate: Candidate, terms: Words) -> _Pair:
        asked, details = self._ask(max(candidate.like, 0)), candidate.details
        error, line, title = asked.error, _words(details.signature), _words(details.matched_title)
        absent = (asked.words - terms - line) & self._terms
        in_title = self._weight(title & self._terms)
        is_partly_plain = not asked.rare and not asked.words <= line
        is_sole_link = asked.beyond.isdisjoint(terms)  # no rare word but the error's is shared
        return _Pair(
            same=candidate.is_same,
            reports=math.log(max(details.reports, 1)) if candidate.is_same else 0,
            title_shared=math.log1p(in_title),
            title_precision=in_title / (self._weight(title) or 1),
            title_recall=0 if error else max(self._recall(asked, said) for said in (title, line)),
            absent=max([self._abroad.get(word, 1.0) for word in absent], default=0),
            other_name=self._has_other_name(asked, candidate, terms),
            only_vague=bool(error and not is_specific(error) and is_sole_link),
            only_plain=bool(error and is_partly_plain and is_sole_link),
            plain=not asked.rare,
            other_frames=bool(error and _differ(error.frames, details.frames)),
            errors=math.log1p(details.error_count),
            duplicates=math.log1p(len(details.duplicates)),
        )

    def _recall(self, asked: _Asked, said: Words) -> float:
        """People ask how to "rotate a sprite", and a title says "Rotating sprites".

        Every word of a question matters, so here a rare one outweighs the rest by less.
        """
        stems = set(map(_stem, said))
        rarities = {word: math.sqrt(self._weights.get(word, 0)) for word in asked.words}
        found = sum(rarity for word, rarity in rarities.items() if _stem(word) in stems)
        return found / (sum(rarities.values()) or 1)

    def _has_other_name(self, asked: _Asked, candidate: Candidate, terms: Words) -> bool:
        """As `No module named 'yaml'` has beside `No module named 'torch'`."""
        if asked.error is None or candidate.is_same:
            return False
        details = candidate.details
        line = _words(details.signature)
        # Where its own line has another name, it means nothing that a post mentions this one.
        said = line | (terms & asked.words) if candidate.match == "related" else line
        if not asked.rare.isdisjoint(said):
            return False
        has_own_name = any(map(_is_name, line - asked.words))
        if has_own_name and asked.error.family == details.family:
            return True
        return not asked.names <= said or (has_own_name and bool(asked.rare))

    def _ask(self, rank: int) -> _Asked:
        if rank not in self._asked:
            errors = self._matching.errors
            error = errors[rank] if errors else None
            words = _words(error.signature if error else self._matching.text[:LONGEST_QUESTION])
            spelled = filter(None, _WORD.findall(error.signature)) if error else ()
            rare = words.intersection(w.lower() for w in spelled if not self._is_plain(w))
            names = filter(_is_name, words - _words(error.family)) if error else ()
            beyond = self._rare_terms.difference(text_terms(error.signature) if error else ())
            self._asked[rank] = _Asked(error, words, frozenset(names), rare, beyond)
        return self._asked[rank]

    def _is_plain(self, word: str) -> bool:
        """A name that is made of plain words, as `ModuleNotFoundError` is, counts as one."""
        whole, *parts = spellings(word) or ("",)
        if not _is_name(word) or self._weights.get(whole, 1) <= _PLAIN_HERE**2:
            return True
        rarest_part = max([self._abroad.get(part, 1) for part in parts], default=1)
        return min(self._abroad.get(whole, 1), rarest_part) <= _PLAIN_ABROAD

    def _weight(self, words: Words) -> float:
        weights, abroad = self._weights, self._abroad
        return sum([weights.get(word) or abroad.get(word, 1.0) ** 2 for word in words])


@lru_cache(maxsize=4096)
def _words(line: str) -> Words:
    return frozenset(filter(None, _WORD.findall(line.lower()))) - STOP_WORDS


@lru_cache(maxsize=4096)
def _stem(word: str) -> str:
    return _ENDING.sub("", word)


def _is_name(word: str) -> bool:
    """Counts, sizes and names such as `x` differ from one report of a problem to the next."""
    return len(word) > 1 and not word[0].isdigit()


def _differ(frames: tuple[str, ...], stored: str) -> bool:
    """Whether both have a backtrace, and the two have no function in common."""
    return bool(frames) and stored != "[]" and set(frames).isdisjoint(json.loads(stored))
