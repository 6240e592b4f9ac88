"""Order a text's errors by how well each explains its failure."""

from bisect import bisect_right
from dataclasses import replace
from itertools import pairwise
from math import inf, log1p

from knownfix.extract.errors.ci_steps import ENDINGS, CiSteps
from knownfix.extract.errors.commonplace import is_announcement, is_verdict
from knownfix.extract.errors.describing import Sighting
from knownfix.extract.errors.rule import COMPLAINT, LABELLED, SYMPTOM
from knownfix.model.error import Error

MOST_ERRORS = 1000

# What is taken from a rule's weight.
_GENERIC = 1.5
_VERDICT = 3.0
_SURVIVED = 2.0
_DISTANCE = 1.0  # for each e-fold of the lines between an error and the end of the failed step
_FARTHEST = 4.5  # so that a sure error, however early, stays above every summary
_OTHER_STEP = 4.0  # the job went on to another command
_LATER_FAILURE = 0.5  # its step may have failed because an earlier one did
_CLEAN_UP = 5.5  # it came after the last failed step
_CONFIRMED = 1.0  # is given to a test that its runner counts, and to a step's last complaint

_NEAR = 15  # lines that count as no great distance
_REASON_GAP = 4  # lines between the name of a failed test and its reason
_RUN_GAP = 25  # lines between errors that are still one run

_GO_ON_AFTER_ERRORS = frozenset({"test", "compiler", "lint"})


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
        course = CiSteps(self._sightings, self._commands, self._rows)
        run_ends = _run_ends(self._sightings, course)
        scores = [
            _merit(sighting, self._rows) - _remoteness(sighting, row, course)
            for sighting, row in zip(self._sightings, run_ends, strict=True)
        ]
        for place, (test, reason) in enumerate(pairwise(self._sightings)):
            if _is_reason_for(test, reason):
                scores[place + 1] = max(scores[place + 1], scores[place] + 0.01)
        return scores

    def _forget_the_least(self) -> None:
        ends = [sighting for sighting in self._sightings if sighting.rule in ENDINGS]
        kept = [sighting for pair in self._best_first() for sighting in pair] + ends[-MOST_ERRORS:]
        by_row = {sighting.error.line_number: sighting for sighting in kept}
        self._sightings = [by_row[row] for row in sorted(by_row)]
        following = {bisect_right(self._commands, sighting.last_row) for sighting in kept}
        self._commands = [row for index, row in enumerate(self._commands) if index in following]


def _merit(sighting: Sighting, rows: int) -> float:
    error = sighting.error
    merit = sighting.rule.weight - _GENERIC * error.generic - (error.kind == "ci")
    if sighting.rule.weight >= LABELLED and is_verdict(error.signature):
        merit -= _VERDICT
    if sighting.is_survived:
        merit -= _SURVIVED
    if error.line.startswith(("Caused by", "---> ")):
        merit += error.line_number / (rows + 1) / 10  # the innermost cause is printed last
    return merit


def _remoteness(sighting: Sighting, row: int, course: CiSteps) -> float:
    """How little an error, whose run ends at `row`, seems to have to do with the failure."""
    rule, end = sighting.rule, course.end_after(row)
    remoteness = _distance(end - row)
    if rule.kind in _GO_ON_AFTER_ERRORS:
        remoteness /= 2
    if not rule.is_summary:
        # A tool that gives up soon after has seconded the error, however long the job goes on.
        seconded = _distance(min(course.summary_after(row), end) - row)
        remoteness = min(remoteness, (remoteness + seconded) / 2)
        if rule.kind == "test" and course.has_test_summary(row, end):
            remoteness -= _CONFIRMED
    if rule.weight < COMPLAINT and not rule.is_summary and course.closes_a_failed_step(row):
        remoteness -= _CONFIRMED
    if course.is_cleaning_up(row):
        return remoteness + _CLEAN_UP
    if course.has_failed_before(row):
        remoteness += _LATER_FAILURE
    return remoteness if course.is_one_step(row, end) else remoteness + _OTHER_STEP


def _distance(rows: int) -> float:
    return min(_DISTANCE * log1p(rows / _NEAR), _FARTHEST)


def _is_reason_for(test: Sighting, reason: Sighting) -> bool:
    """The reason says more than the name of the test that stands just above it."""
    is_marked = reason.error.line.startswith("E  ")  # by pytest, below the test's source
    return (
        _is_failed_test(test)
        and (is_marked or reason.first_row - test.message_end <= _REASON_GAP)
        and reason.rule.weight >= SYMPTOM
        and not reason.error.generic
        and not _is_failed_test(reason)
    )


def _is_failed_test(sighting: Sighting) -> bool:
    return sighting.rule.kind == "test" and sighting.error.signature.startswith("FAIL: ")


def _only_follows(sighting: Sighting) -> bool:
    error = sighting.error
    is_bare_crash = error.generic and error.kind == "signal"
    return sighting.rule.is_summary or is_bare_crash or is_announcement(error.signature)


def _run_ends(sightings: list[Sighting], course: CiSteps) -> list[int]:
    """Where each error's run of errors of one kind ends, so that the first of a run leads."""
    ends = []
    later: dict[str, tuple[int, int]] = {}  # by kind: where the next error begins and its run ends
    for sighting in reversed(sightings):
        kind, end = sighting.error.kind, sighting.last_row
        # However much they print, the failed tests of one step are one run.
        gap = inf if _is_failed_test(sighting) else _RUN_GAP
        begins, run_end = later.get(kind, (end, end))
        if kind != "ci" and begins - end <= gap and course.is_one_step(end, begins):
            end = run_end
        later[kind] = sighting.first_row, end
        ends.append(end)
    return ends[::-1]
