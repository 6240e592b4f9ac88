"""Which error explains which. A wrapper yields to its cause, whatever the model thinks of them."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from knownfix.extract.errors.ci_steps import CiSteps
from knownfix.extract.errors.describing import Candidate
from knownfix.extract.errors.pattern import Pattern
from knownfix.extract.errors.rule import DIAGNOSIS, HINT
from knownfix.extract.errors.rules.headings import CAUSE_BELOW

_INTRODUCES_CAUSE = Pattern(
    r"(?i:caused by|root cause|inner ?exception)\b|---> |[╰├]─▶|[1-9]: (?![<\w]+::)"
)
_REASON_GAP = 4  # lines between an error and the reason that is printed below it
_LONGEST_TRACE = 300  # lines
_NEIGHBOURS = 20  # candidates on either side of a wrapper
_JUST_ABOVE = 1e-3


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


def is_suspect(candidate: Candidate, steps: CiSteps) -> bool:
    """Whether it stands in a step that failed. What a job went on from did not fail it."""
    return not candidate.rule.is_summary and steps.is_in_a_failed_step(candidate.row)


def names_a_cause(candidate: Candidate) -> bool:
    """Whether its tool introduces it as the cause of the error above."""
    return bool(
        _INTRODUCES_CAUSE.match(candidate.error.line) or CAUSE_BELOW.pattern.match(candidate.above)
    )


def is_failed_test(candidate: Candidate) -> bool:
    return candidate.rule.kind == "test" and candidate.error.signature.startswith("FAIL: ")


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
