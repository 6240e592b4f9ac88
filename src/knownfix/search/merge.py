"""The answers of several databases as one."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate
from typing import NamedTuple, Self

import numpy as np

from knownfix.model.answer import MOST_ADVICE, Advice, Answer, Result
from knownfix.model.urls import thread_key
from knownfix.search.index.reader import Index
from knownfix.search.index.segment import Floats, Level
from knownfix.search.index.terms import term_hashes, text_terms

_MOST_TERMS = 300
_POOLED_SHARE = 0.2  # so that one missing term does not rule a database out


class TermCounts(NamedTuple):
    """How many threads of one database have each term of a text."""

    counts: Floats
    threads: int

    @classmethod
    def of(cls, index: Index, text: str) -> Self:
        hashes = term_hashes(list(text_terms(text))[:_MOST_TERMS])
        return cls(index.frequencies(Level.THREADS, hashes), index.document_count(Level.THREADS))


def merged(answers: Sequence[Answer], databases: Sequence[TermCounts], limit: int) -> Answer:
    """Notes and offered results first, then by chance. Each database keeps its own order.

    Every database has some threads that share a few words. Low chances tell those apart
    poorly, so they are weighed by how much of the query's vocabulary the database has.
    """
    ranked = [
        (chance if result.offered else chance * share, result)
        for answer, share in zip(answers, _vocabulary_shares(databases), strict=True)
        for chance, result in _with_chances(answer.results)
    ]
    ranked.sort(key=lambda pair: (not pair[1].is_note, not pair[1].offered, -pair[0]))
    advice = _each_remedy_once(one for answer in answers for one in answer.advice)
    together = Answer(
        # A text that is a stored signature is an error only to the databases that have it.
        errors=max((answer.errors for answer in answers), key=len),
        results=tuple(_each_thread_once(result for _, result in ranked)[:limit]),
        advice=tuple(advice[: min(limit, MOST_ADVICE)]),
        filtered_out=sum(answer.filtered_out for answer in answers),
        versions={name: had for answer in answers for name, had in answer.versions.items()},
    )
    searched = {one.source: one for answer in reversed(answers) for one in answer.searched}
    is_unknown = together.verdict == "unknown"
    return (
        replace(together, searched=tuple(reversed(searched.values()))) if is_unknown else together
    )


def _vocabulary_shares(databases: Sequence[TermCounts]) -> list[float]:
    """For each, the geometric mean over the terms of the share of its threads that have one."""
    counts = np.array([database.counts for database in databases])
    counts = counts[:, counts.any(axis=0)]
    if not counts.size:
        return [1.0] * len(databases)
    threads = np.array([[max(database.threads, 1)] for database in databases])
    pooled = counts.sum(axis=0) / threads.sum()
    shares = (1 - _POOLED_SHARE) * counts / threads + _POOLED_SHARE * pooled
    return [float(mean) for mean in np.exp(np.log(shares).mean(axis=1))]


def _with_chances(results: Sequence[Result]) -> Iterator[tuple[float, Result]]:
    """A result that was ranked above a likelier one takes that one's chance."""
    best_below = list(accumulate((result.chance for result in reversed(results)), max))
    return zip(reversed(best_below), results, strict=True)


def _each_thread_once(results: Iterable[Result]) -> list[Result]:
    """Of two copies of a thread, one may be old, and lack the fix that the other has."""
    kept: dict[str, Result] = {}
    folded: set[str] = set()
    for result in results:
        key = thread_key(result.url)
        first = kept.get(key)
        if first is None and key not in folded:
            kept[key] = result
            folded.update(map(thread_key, result.duplicates))
        elif first and result.is_fixed and not first.is_fixed and result.offered == first.offered:
            kept[key] = result
    return list(kept.values())


def _each_remedy_once(advice: Iterable[Advice]) -> list[Advice]:
    """The likeliest first. Those with the same words are one, with the threads of them all."""
    kept: dict[str, Advice] = {}
    for one in sorted(advice, key=lambda one: (one.history, -one.chance, not one.is_known)):
        first = kept.setdefault(" ".join(one.text.split()), one)
        kept[" ".join(one.text.split())] = replace(
            first,
            threads=tuple(dict.fromkeys(first.threads + one.threads)),
            confirmed_in=tuple(dict.fromkeys(first.confirmed_in + one.confirmed_in)),
        )
    return list(kept.values())
