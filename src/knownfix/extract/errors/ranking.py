"""Drop unlikely guesses, and order the other errors by how well each explains the failure."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from knownfix.extract.errors.candidates import Candidate, is_failed_test, names_a_cause
from knownfix.extract.errors.model import ErrorModel, shipped_model
from knownfix.extract.errors.rules.rule import DIAGNOSIS, HINT
from knownfix.extract.errors.steps import ENDINGS, CiSteps, is_suspect
from knownfix.model.error import Error

MOST_ERRORS = 1000

_BESIDE_A_FAILURE = -2.5  # the log odds that the wording of a guess must reach
_REASON_GAP = 4  # lines between an error and the reason that is printed below it
_AFTERMATH = 12  # lines between an error and what a debugger says of it
_NEXT_TO = 2  # lines
_LONGEST_TRACE = 300  # lines
_NEIGHBOURS = 20  # candidates on either side of a wrapper
_JUST_ABOVE = 1e-3


class Ranking:
    """Collects candidates, in the order of their rows, and the rows at which commands begin."""

    def __init__(self) -> None:
        self._candidates: list[Candidate] = []
        self._commands: list[int] = []
        self._rows = 0

    def __iter__(self) -> Iterator[Candidate]:
        return iter(self._candidates)

    def add(self, candidates: list[Candidate], commands: list[int], rows: int) -> None:
        """Take a further part of the text, which ends after `rows` lines in all."""
        self._candidates += candidates
        self._commands += commands
        self._rows = rows
        if len(self._candidates) + len(self._commands) > 8 * MOST_ERRORS:
            self._forget_the_least()

    def believed(self, model: ErrorModel) -> tuple[list[Candidate], CiSteps]:
        """The candidates that are errors, and the course of the job around them."""
        steps = CiSteps(self._candidates, self._commands, self._rows)
        return _screened(self._candidates, steps, model), steps

    def errors(self, model: ErrorModel | None = None) -> list[Error]:
        """One error for each signature, where it was first seen, most telling first."""
        if len(self._candidates) < 2 and not any(c.is_doubtful for c in self._candidates):
            return [candidate.error for candidate in self._candidates]
        by_context = sorted((c.error for c in self._candidates), key=lambda e: len(e.context))
        fullest = {error.signature: error for error in by_context}
        errors = []
        has_cause = False
        for first, _ in self._best_first(model or shipped_model()):
            error, full = first.error, fullest[first.error.signature]
            if len(full.context) > len(error.context):
                error = replace(error, context=full.context, frames=full.frames)
            is_consequence = first.is_wrapper and has_cause
            errors.append(replace(error, consequence=True) if is_consequence else error)
            has_cause = has_cause or not first.is_wrapper
        return errors

    def _best_first(self, model: ErrorModel) -> list[tuple[Candidate, Candidate]]:
        """The first and the best candidate of each signature, in the order of the best."""
        candidates, steps = self.believed(model)
        if len(candidates) < 2:
            return [(candidate, candidate) for candidate in candidates]
        scores = _with_causes_first(candidates, steps, model)
        first: dict[str, Candidate] = {}
        best: dict[str, tuple[float, Candidate]] = {}
        for candidate, score in zip(candidates, scores, strict=True):
            signature = candidate.error.signature
            first.setdefault(signature, candidate)
            if signature not in best or score > best[signature][0]:
                best[signature] = score, candidate
        order = sorted(best, key=lambda signature: -best[signature][0])[:MOST_ERRORS]
        return [(first[signature], best[signature][1]) for signature in order]

    def _forget_the_least(self) -> None:
        ends = [candidate for candidate in self._candidates if candidate.rule in ENDINGS]
        kept = [candidate for pair in self._best_first(shipped_model()) for candidate in pair]
        by_row = {candidate.row: candidate for candidate in kept + ends[-MOST_ERRORS:]}
        self._candidates = [by_row[row] for row in sorted(by_row)]
        following = {bisect_right(self._commands, c.last_row) for c in self._candidates}
        self._commands = [row for index, row in enumerate(self._commands) if index in following]


def _screened(candidates: list[Candidate], steps: CiSteps, model: ErrorModel) -> list[Candidate]:
    """The candidates, less the doubtful ones that the model does not believe."""
    if any(c.level in ("warning", "error") or (c.rule.is_sure and not c.level) for c in candidates):
        candidates = [
            c for c in candidates if c.level != "info" or c.rule.is_sure or c.rule.is_summary
        ]
    if all(candidate.is_doubtful for candidate in candidates):
        return [candidate for candidate in candidates if model.believes(candidate)]
    return [
        candidate
        for candidate in candidates
        if not (candidate.rule.is_guess and candidate.is_doubtful)
        or steps.closes_a_failed_step(candidate.last_row)
        or model.sounds_like_error(candidate.message) >= _BESIDE_A_FAILURE
    ]


def _with_causes_first(
    candidates: Sequence[Candidate], steps: CiSteps, model: ErrorModel
) -> list[float]:
    """The model's scores, with a failed step first, outlived lines last, and causes raised."""
    scores = model.scores(candidates, steps)
    span = max(scores) - min(scores) + _JUST_ABOVE
    raised = [s + span * tier for s, tier in zip(scores, _tiers(candidates, steps), strict=True)]
    for effect, cause in _explanations(candidates, raised.copy(), steps):
        raised[cause] = max(raised[cause], raised[effect] + _JUST_ABOVE)
    return raised


def _tiers(candidates: Sequence[Candidate], steps: CiSteps) -> Iterator[int]:
    """A program outlives what it ignores, what it only warns of, and sentences in mid-output."""
    has_error = any(c.rule.is_sure or c.level == "error" for c in candidates if not c.is_mild)
    has_crash = any(c.rule.crash for c in candidates)
    for found in candidates:
        is_outlived = (
            found.is_ignored
            or (has_error and found.is_mild and found.is_doubtful)
            or (has_crash and found.rule.strength == HINT)
            or (steps.summary_after(found.last_row) - found.last_row > _NEXT_TO and found.is_talk)
        )
        yield 2 * (steps.has_failed and is_suspect(found, steps)) - is_outlived


def _explanations(
    candidates: Sequence[Candidate], scores: Sequence[float], steps: CiSteps
) -> Iterator[tuple[int, int]]:
    """Pairs of effect and cause, by their places. An outer pair comes before an inner one."""
    causes = [place for place, found in enumerate(candidates) if _could_explain(found)]
    known = set(causes)
    for place, wrapper in enumerate(candidates):
        if wrapper.is_wrapper:
            around = known.intersection(range(place - _NEIGHBOURS, place + _NEIGHBOURS + 1))
            near = [
                other for other in sorted(around) if _is_near(wrapper, candidates[other], steps)
            ]
            if near:
                yield place, max(near, key=scores.__getitem__)
    last_sure = None
    for previous, inner in pairwise(causes):
        if not candidates[previous].rule.is_guess:
            last_sure = previous
        for outer in {previous, last_sure}:
            if outer is not None and _explains(candidates[inner], candidates[outer]):
                yield outer, inner
    for cause, effect in reversed([*pairwise(causes)]):
        if _follows_from(candidates[effect], candidates[cause]):
            yield effect, cause


def _follows_from(effect: Candidate, cause: Candidate) -> bool:
    """Python prints the innermost exception first, and a dying program its reason."""
    is_aftermath = effect.rule.kind == "backtrace" or cause.rule.kind == "assertion"
    is_near = effect.row - cause.last_row <= _AFTERMATH and cause.rule.strength != HINT
    is_chained = effect.above.startswith("The above exception was the direct cause")
    return is_chained or (is_aftermath and is_near and not effect.rule.is_sure)


def _could_explain(candidate: Candidate) -> bool:
    if candidate.is_wrapper or candidate.error.generic or candidate.is_survived:
        return False
    return not (candidate.is_ignored or (candidate.is_doubtful and candidate.level == "warning"))


def _is_near(wrapper: Candidate, cause: Candidate, steps: CiSteps) -> bool:
    if wrapper.rule.crash and cause.rule.strength == HINT:
        return False
    first, last = sorted((wrapper.row, cause.row))
    is_weak = cause.rule.is_guess or (cause.is_logged and steps.has_failed)
    reach = 2 * _REASON_GAP if is_weak else _LONGEST_TRACE
    if cause.is_talk and cause.indent <= wrapper.indent:
        reach = _NEXT_TO
    return last - first <= reach and steps.is_one_step(first, last)


def _explains(inner: Candidate, outer: Candidate) -> bool:
    gap = inner.first_row - outer.message_end
    is_nested = gap == 1 and inner.indent > outer.indent
    if is_failed_test(outer):
        is_marked = inner.error.line.startswith("E  ")  # by pytest, below the test's source
        if is_failed_test(inner):
            return is_nested or inner.error.signature.startswith(f"{outer.error.signature}/")
        return inner.rule.strength != HINT and (is_marked or gap <= _REASON_GAP)
    if gap <= _NEXT_TO and outer.first_row == outer.row and inner.rule.kind == "python":
        is_fatal = outer.rule.kind == "python" and outer.rule.crash
        if is_fatal or (inner.first_row < inner.row and outer.rule.strength != DIAGNOSIS):
            return True  # it only introduces the exception
    if names_a_cause(inner):
        return gap <= _LONGEST_TRACE and bool(inner.message.strip())
    is_diagnosis = outer.rule.strength == DIAGNOSIS and not outer.rule.heading
    return is_nested and not is_diagnosis and inner.rule.strength != HINT
