"""The answers of several databases as one."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate

from knownfix.model.answer import Answer, Result
from knownfix.model.urls import thread_key
from knownfix.search.rank.doubts import SURE_FROM
from knownfix.search.rank.ranking import best_of
from knownfix.search.rank.same_fix import fold_same_fixes


def merged(answers: Sequence[Answer], affinities: Sequence[float], limit: int) -> Answer:
    """Notes and offered results first, then by chance. Each database keeps its own order.

    Every database has some threads that share a few words. Low chances tell those apart
    poorly, so they are weighed by the database's affinity to the query.
    """
    ranked = [
        (chance if result.offered else chance * affinity, result)
        for answer, affinity in zip(_without_look_alikes(answers), affinities, strict=True)
        for chance, result in _with_chances(answer.results)
    ]
    ranked.sort(key=lambda pair: (not pair[1].is_note, not pair[1].offered, -pair[0]))
    results = fold_same_fixes(_each_once(result for _, result in ranked))
    # A text that is a stored signature is an error only to the databases that have it.
    errors = max((answer.errors for answer in answers), key=len)
    hidden = sum(answer.filtered_out for answer in answers)
    return Answer(errors=errors, results=best_of(results, limit), filtered_out=hidden)


def _without_look_alikes(answers: Sequence[Answer]) -> Sequence[Answer]:
    """Where one database has the very error, the others offer one like it only if it is sure."""

    def doubted(answer: Answer) -> Answer:
        results = [
            replace(result, offered=False)
            if result.match != "same" and result.chance < SURE_FROM
            else result
            for result in answer.results
        ]
        return replace(answer, results=tuple(results))

    if not any(map(_has_very_error, answers)):
        return answers
    return [answer if _has_very_error(answer) else doubted(answer) for answer in answers]


def _has_very_error(answer: Answer) -> bool:
    first = [error.line for error in answer.errors[:1]]
    return any(result.match == "same" and result.asked in first for result in answer.offered)


def _with_chances(results: Sequence[Result]) -> Iterator[tuple[float, Result]]:
    """A result that was ranked above a likelier one, as for its fix, takes that one's chance."""
    best_below = list(accumulate((result.chance for result in reversed(results)), max))
    return zip(reversed(best_below), results, strict=True)


def _each_once(results: Iterable[Result]) -> list[Result]:
    """Of two copies of a thread, one may be old, and lack the fix that the other has."""
    kept: dict[str, Result] = {}
    folded: set[str] = set()
    for result in results:
        key = thread_key(result.url)
        first = kept.get(key)
        if first is None and key not in folded:
            kept[key] = result
            folded.update(map(thread_key, (*result.duplicates, *result.same_fix)))
        elif first and result.is_fixed and not first.is_fixed and result.offered == first.offered:
            kept[key] = result
    return list(kept.values())
