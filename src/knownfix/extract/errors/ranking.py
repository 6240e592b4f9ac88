"""Order a text's errors by how well each explains its failure."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import replace
from math import log1p

from knownfix.extract.error import Error
from knownfix.extract.errors.commonplace import is_announcement
from knownfix.extract.errors.describing import Sighting
from knownfix.extract.errors.rule import SUMMARY
from knownfix.extract.errors.rules.summaries import STEP_END

_GENERIC = 1.5
_DISTANCE = 1.3  # for each e-fold of lines between an error and the end of the failed step
_NEAR = 15  # lines that count as no great distance
_FARTHEST = 5.5
_AFTER_THE_END = 5.0
_RUN_GAP = 25


def rank(sightings: Sequence[Sighting], rows: int) -> list[Error]:
    """One error for each signature, where it was first seen, most telling first."""
    if len(sightings) == 1:
        return [sightings[0].error]
    errors: list[Error] = []
    has_cause = False
    for sighting in best_first(sightings, rows):
        follows = _only_follows(sighting)
        errors.append(
            replace(sighting.error, consequence=True) if follows and has_cause else sighting.error
        )
        has_cause = has_cause or not follows
    return errors


def best_first(sightings: Sequence[Sighting], rows: int) -> list[Sighting]:
    """The first sighting of each signature, in the order of its best score."""
    first: dict[str, Sighting] = {}
    best: dict[str, float] = {}
    for sighting, score in zip(sightings, _scores(sightings, rows), strict=True):
        signature = sighting.error.signature
        first.setdefault(signature, sighting)
        best[signature] = max(score, best.get(signature, score))
    return sorted(first.values(), key=lambda sighting: -best[sighting.error.signature])


def _only_follows(sighting: Sighting) -> bool:
    error, rule = sighting.error, sighting.rule
    return rule.weight == SUMMARY or (
        error.generic and (rule.kind == "signal" or is_announcement(error.signature))
    )


def _scores(sightings: Sequence[Sighting], rows: int) -> list[float]:
    ends = [sighting.last_row for sighting in sightings if sighting.rule is STEP_END]
    scores = []
    for sighting, row in zip(sightings, _run_ends(sightings), strict=True):
        score = sighting.rule.weight - _GENERIC * sighting.error.generic
        following = bisect_left(ends, row)
        if following < len(ends):
            distance = ends[following] - row
        else:
            distance = max(rows - row, 0)
            score -= _AFTER_THE_END * bool(ends)
        scores.append(score - min(_DISTANCE * log1p(distance / _NEAR), _FARTHEST))
    return scores


def _run_ends(sightings: Sequence[Sighting]) -> list[int]:
    """For each error, where its run of errors of one kind ends. Within a run the first leads."""
    ends: list[int] = []
    later: dict[str, tuple[int, int]] = {}  # for each kind: where its next error and that run are
    for sighting in reversed(sightings):
        kind, end = sighting.error.kind, sighting.last_row
        if kind in later and later[kind][0] - end <= _RUN_GAP and sighting.rule.weight != SUMMARY:
            end = later[kind][1]
        later[kind] = sighting.error.line_number, end
        ends.append(end)
    return ends[::-1]
