"""Drop unlikely guesses, and order the other errors by how well each explains the failure."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from knownfix.extract.errors.candidates import Candidate, is_failed_test, names_a_cause
from knownfix.extract.errors.model import ErrorModel, shipped_model
from knownfix.extract.errors.pattern import Pattern
from knownfix.extract.errors.rules.rule import COMPLAINT, DIAGNOSIS, HINT
from knownfix.extract.errors.steps import ENDINGS, CiSteps, is_suspect
from knownfix.model.error import Error

MOST_ERRORS = 1000

# The log odds that a guess's wording must reach.
_BESIDE_A_FAILURE = -2.5
_COMPLAINT_ALONE = -1.0
_HINT_ALONE = 0.5
_SHORT_PASTE = 3  # lines, of which somebody chose each
_PROGRAM = Pattern(r"[a-z][\w.+-]*: \S+ \S")

# Something that people seldom put into a sentence of their own.
_MACHINE_MADE = Pattern(
    r"[_/\\\[(=]|\w:[ \d]\S|\w\.\w|(?<!\w)['\"`]|\.\.\.|[a-z][A-Z]|[A-Z]{3} [A-Z]{3}|FAILED",
    r"^\W*(?:Can(?:not|'t)|Could(?: not|n't)|Unable to|Failed to) ",
    r"^(?:\S+ ){1,4}(?:failed|denied|refused)[.!]$|(?i:\bpid \d)|^There are not? ",
)

_REASON_GAP = 4  # lines between an error and the reason that is printed below it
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
        return screened(self._candidates, steps, model), steps

    def errors(self, model: ErrorModel | None = None) -> list[Error]:
        """One error for each signature, where it was first seen, most telling first."""
        if len(self._candidates) < 2 and not any(c.rule.is_guess for c in self._candidates):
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
        scores = with_causes_first(candidates, model.scores(candidates, steps), steps)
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


def screened(candidates: Sequence[Candidate], steps: CiSteps, model: ErrorModel) -> list[Candidate]:
    """The candidates, less the guesses that are not believed."""
    has_failure = not all(candidate.rule.is_guess for candidate in candidates)
    if any(c.level in ("warning", "error") or (c.rule.is_sure and not c.level) for c in candidates):
        candidates = [candidate for candidate in candidates if not _is_chatter(candidate)]
    return [
        candidate
        for candidate in candidates
        if not candidate.rule.is_guess
        or candidate.rule.crash
        or steps.closes_a_failed_step(candidate.last_row)
        or _is_believed(candidate, model, has_failure=has_failure)
    ]


def _is_chatter(candidate: Candidate) -> bool:
    """Its logger thought it worth no warning, and nothing in its shape says otherwise."""
    return candidate.level == "info" and not (candidate.rule.is_sure or candidate.rule.is_summary)


def _is_believed(guess: Candidate, model: ErrorModel, *, has_failure: bool) -> bool:
    odds = model.sounds_like_error(guess.message)
    if has_failure:
        return odds >= _BESIDE_A_FAILURE
    # A program that goes on after a warning, or to its end, has coped.
    if guess.ends_well or (guess.level and not (guess.is_closing or guess.row < _SHORT_PASTE)):
        return False
    line = guess.error.line
    if not (guess.level or _MACHINE_MADE.search(line)):
        return False
    if guess.level or (guess.is_closing and (guess.row < _SHORT_PASTE or _PROGRAM.match(line))):
        return odds >= _BESIDE_A_FAILURE
    return odds >= (_COMPLAINT_ALONE if guess.rule.strength == COMPLAINT else _HINT_ALONE)


def with_causes_first(
    candidates: Sequence[Candidate], scores: Sequence[float], steps: CiSteps
) -> list[float]:
    """The scores, with a failed step's errors above the others, and a cause above its effect."""
    raised = list(scores)
    if steps.has_failed:
        span = max(scores, default=0) - min(scores, default=0) + _JUST_ABOVE
        raised = [s + span * is_suspect(c, steps) for c, s in zip(candidates, scores, strict=True)]
    for effect, cause in _explanations(candidates, raised.copy(), steps):
        raised[cause] = max(raised[cause], raised[effect] + _JUST_ABOVE)
    return raised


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
    for cause, effect in reversed([*pairwise(causes)]):  # Python prints the innermost first
        if candidates[effect].above.startswith("The above exception was the direct cause"):
            yield effect, cause


def _could_explain(candidate: Candidate) -> bool:
    return not (candidate.is_wrapper or candidate.error.generic or candidate.is_survived)


def _is_near(wrapper: Candidate, other: Candidate, steps: CiSteps) -> bool:
    first, last = sorted((wrapper.row, other.row))
    reach = 2 * _REASON_GAP if other.rule.is_guess else _LONGEST_TRACE
    return last - first <= reach and steps.is_one_step(first, last)


def _explains(inner: Candidate, outer: Candidate) -> bool:
    gap = inner.first_row - outer.message_end
    is_nested = gap == 1 and inner.indent > outer.indent
    if is_failed_test(outer):
        is_marked = inner.error.line.startswith("E  ")  # by pytest, below the test's source
        if is_failed_test(inner):
            return is_nested
        return inner.rule.strength != HINT and (is_marked or gap <= _REASON_GAP)
    if names_a_cause(inner):
        return gap <= _LONGEST_TRACE and bool(inner.message.strip())
    is_diagnosis = outer.rule.strength == DIAGNOSIS and not outer.rule.heading
    return is_nested and not is_diagnosis and inner.rule.strength != HINT
