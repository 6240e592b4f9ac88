"""Order a text's errors by how well each explains its failure."""

from bisect import bisect_left, bisect_right
from dataclasses import replace
from math import log1p

from knownfix.extract.error import Error
from knownfix.extract.errors.commonplace import is_announcement
from knownfix.extract.errors.describing import Sighting
from knownfix.extract.errors.pattern import Pattern
from knownfix.extract.errors.rule import LABELLED
from knownfix.extract.errors.rules.summaries import STEP_END

MOST_ERRORS = 1000

# What is taken from a rule's weight.
_GENERIC = 1.5
_VERDICT = 3.0
_DISTANCE = 1.0  # for each e-fold of the lines between an error and the end of the failed step
_FARTHEST = 4.5  # so that a sure error, however early, stays above every summary
_OTHER_STEP = 3.5  # the job went on to another command, or had already failed

_NEAR = 15  # lines that count as no great distance
_RUN_GAP = 25  # lines between errors that are still one run

_GO_ON_AFTER_ERRORS = frozenset({"test", "compiler"})

# Says how something ended, not why.
_IS_VERDICT = Pattern(
    r"(?i)\b(?:tests?|build|compilation|tasks?|checks?|command|process|script) (?:has |have )?fail"
    r"|\b(?:failed|exited) with (?:exit |error )?(?:code|status)|exit status \d+$|^Total time"
)


class Ranking:
    """Collects sightings, in the order of their rows, and the rows at which commands begin."""

    def __init__(self) -> None:
        self._sightings: list[Sighting] = []
        self._commands: list[int] = []
        self._rows = 0

    def add(self, sightings: list[Sighting], commands: list[int], rows: int) -> None:
        """Take a further part of the text, which ends after `rows` lines in all."""
        self._sightings += sightings
        self._commands += commands
        self._rows = rows
        if len(self._sightings) + len(self._commands) > 8 * MOST_ERRORS:
            self._forget_the_least()

    def errors(self) -> list[Error]:
        """One error for each signature, where it was first seen, most telling first."""
        if len(self._sightings) < 2:
            return [sighting.error for sighting in self._sightings]
        errors = []
        has_cause = False
        for first, best in self._best_first():
            error, follows = first.error, _only_follows(first)
            if len(best.error.context) > len(error.context):
                error = replace(error, context=best.error.context, frames=best.error.frames)
            errors.append(replace(error, consequence=True) if follows and has_cause else error)
            has_cause = has_cause or not follows
        return errors

    def _best_first(self) -> list[tuple[Sighting, Sighting]]:
        """The first and the best sighting of each signature, in the order of the best."""
        first: dict[str, Sighting] = {}
        best: dict[str, tuple[float, Sighting]] = {}
        for sighting, score in zip(self._sightings, self._scores(), strict=True):
            signature = sighting.error.signature
            first.setdefault(signature, sighting)
            if signature not in best or score > best[signature][0]:
                best[signature] = score, sighting
        order = sorted(best, key=lambda signature: -best[signature][0])[:MOST_ERRORS]
        return [(first[signature], best[signature][1]) for signature in order]

    def _scores(self) -> list[float]:
        ends = [sighting.last_row for sighting in self._sightings if sighting.rule is STEP_END]
        scores = []
        for sighting, row in zip(self._sightings, _run_ends(self._sightings), strict=True):
            following = bisect_left(ends, row)
            end = ends[following] if following < len(ends) else max(self._rows, row)
            remoteness = min(_DISTANCE * log1p((end - row) / _NEAR), _FARTHEST)
            if sighting.rule.kind in _GO_ON_AFTER_ERRORS:
                remoteness /= 2
            if ends and (following == len(ends) or self._has_command_between(row, end)):
                remoteness += _OTHER_STEP
            scores.append(_merit(sighting, self._rows) - remoteness)
        return scores

    def _has_command_between(self, row: int, end: int) -> bool:
        return bisect_right(self._commands, row) < bisect_left(self._commands, end)

    def _forget_the_least(self) -> None:
        ends = [sighting for sighting in self._sightings if sighting.rule is STEP_END]
        kept = [sighting for pair in self._best_first() for sighting in pair] + ends[-MOST_ERRORS:]
        by_row = {sighting.error.line_number: sighting for sighting in kept}
        self._sightings = [by_row[row] for row in sorted(by_row)]
        following = {bisect_right(self._commands, sighting.last_row) for sighting in kept}
        self._commands = [row for index, row in enumerate(self._commands) if index in following]


def _merit(sighting: Sighting, rows: int) -> float:
    error = sighting.error
    merit = sighting.rule.weight - _GENERIC * error.generic - (error.kind == "ci")
    if sighting.rule.weight >= LABELLED and _IS_VERDICT.search(error.signature):
        merit -= _VERDICT
    if error.line.startswith(("Caused by", "---> ")):
        merit += error.line_number / (rows + 1) / 10  # the innermost cause is printed last
    return merit


def _only_follows(sighting: Sighting) -> bool:
    error = sighting.error
    is_bare_crash = error.generic and error.kind == "signal"
    return sighting.rule.is_summary or is_bare_crash or is_announcement(error.signature)


def _run_ends(sightings: list[Sighting]) -> list[int]:
    """Where each error's run of errors of one kind ends, so that the first of a run leads."""
    ends = []
    later: dict[str, tuple[int, int]] = {}  # by kind: where the next error begins and its run ends
    for sighting in reversed(sightings):
        kind, end = sighting.error.kind, sighting.last_row
        if kind in later and later[kind][0] - end <= _RUN_GAP and kind != "ci":
            end = later[kind][1]
        later[kind] = sighting.first_row, end
        ends.append(end)
    return ends[::-1]
