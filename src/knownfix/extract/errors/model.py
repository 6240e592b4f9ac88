"""The fitted model and its features: which guesses are errors, and which error comes first."""

import json
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import asdict, dataclass, field
from functools import cache
from itertools import pairwise, repeat
from math import fsum, inf, log1p, tanh
from operator import mul
from pathlib import Path

from knownfix.extract.errors.candidates import Candidate, is_failed_test, names_a_cause
from knownfix.extract.errors.pattern import Pattern
from knownfix.extract.errors.rules.general import LAST_WORDS
from knownfix.extract.errors.rules.rule import COMPLAINT
from knownfix.extract.errors.rules.vocabulary import is_signed
from knownfix.extract.errors.steps import CiSteps, is_suspect

SHIPPED = Path(__file__).with_name("weights.json")
INTERCEPT = "(intercept)"

Features = dict[str, float]

_WORD = Pattern(r"[A-Z]?[a-z]{2,}(?:'t)?|[A-Z]{2,}|\bi\b")
_MARK = Pattern(r"//|/\*|=>|->|::|:=|==|\(\"|\b\(|[{}=;#$@|<*?`]|: |, |\. ")
_SENTENCE = Pattern(r"(?:\S++ ){9}.*[.?!]$")
_LONGEST_READ = 200  # characters
_MOST_WORDS = 12
_WORD_VALUE = 0.5  # below 1, so that the fit leans on structure before it leans on words
_NEAR = 15  # lines that count as no great distance
_ADJACENT = 3
_MANY = 8
_RUN_GAP = 25  # lines between errors that are still one run
_CLOSING_LINES = 4
# Log odds. Below 0, since about a third of the blocks that the fit takes for harmless are not.
_BELIEVED = -1.8
_SPELLED_OUT = 1.7  # more for a whole sentence of complaint, which no report has as a row


@dataclass(frozen=True, slots=True)
class ErrorModel:
    """Linear models, as weights by name. `knownfix fit errors` makes them."""

    wording: dict[str, float]
    # A paste and the log of a whole job are read differently, so each has its own order.
    paste: dict[str, float] = field(default_factory=dict)
    job: dict[str, float] = field(default_factory=dict)
    # For a text whose candidates are all doubtful: the log odds of each against "no error".
    doubtful: dict[str, float] = field(default_factory=dict)

    def sounds_like_error(self, message: str) -> float:
        """The log odds that these words are a tool's error message."""
        return sum(map(self.wording.get, [INTERCEPT, *wording(message)], repeat(0.0)))

    def scores(self, candidates: Sequence[Candidate], steps: CiSteps) -> list[float]:
        """How telling each candidate is, beside the others."""
        weights = self.job if steps.is_job else self.paste
        return [_score(weights, features) for features in features_of(candidates, steps, self)]

    def believes(self, candidate: Candidate) -> bool:
        """Whether a doubtful candidate would be an error in a text that had no other."""
        odds = _score(self.doubtful, doubt_features(candidate, self))
        if candidate.rule.strength == COMPLAINT and _SENTENCE.match(candidate.message):
            odds += 0 if candidate.is_ignored or candidate.ends_well else _SPELLED_OUT
        return not candidate.is_talk and odds >= _BELIEVED

    def to_json(self) -> str:
        return json.dumps(asdict(self), indent=0, sort_keys=True) + "\n"


@cache
def shipped_model() -> ErrorModel:
    return ErrorModel(**json.loads(SHIPPED.read_bytes()))


def _score(weights: dict[str, float], features: Features) -> float:
    return fsum(map(mul, map(weights.get, features, repeat(0.0)), features.values()))


def wording(message: str) -> Collection[str]:
    """The words and marks that tell a tool's complaint from source code, chatter and talk."""
    message = message[:_LONGEST_READ].strip().lower()
    words = _WORD.compiled.findall(message)
    terms = [*words, *map(" ".join, pairwise(words)), *_MARK.compiled.findall(message)]
    if words:
        terms.append(f"^{words[0]}")
    if message and not message[-1].isalnum():
        terms.append(f"{message[-1]}$")
    return dict.fromkeys(terms)


def doubt_features(candidate: Candidate, model: ErrorModel) -> Features:
    line, rule = candidate.error.line, candidate.rule
    return {
        INTERCEPT: 1,
        rule.strength: 1,
        f"logged as {candidate.level}": bool(candidate.level),
        "wording": min(model.sounds_like_error(candidate.message), 4) / 3,
        "ignored": candidate.is_ignored,
        "ends well": candidate.ends_well,
        "closing": candidate.lines_after <= _CLOSING_LINES,
        "outlived": _distance(5 * min(candidate.lines_after, 200)),
        "short paste": candidate.lines_before + candidate.lines_after <= _CLOSING_LINES,
        "opens the text": candidate.lines_before < _ADJACENT,
        "signed": is_signed(line) and candidate.lines_after <= _CLOSING_LINES,
        "ends by failing": "fail" in line.lower() and candidate.lines_after <= 1,
        "below a report": candidate.fields_above,
        "indented": bool(candidate.indent),
        "has frames": bool(candidate.error.frames),
    }


def features_of(
    candidates: Sequence[Candidate], steps: CiSteps, model: ErrorModel
) -> Iterator[Features]:
    repeats = Counter(candidate.error.signature for candidate in candidates)
    run_ends, run_places = _runs(candidates, steps)
    specific = [found for found in candidates if _is_specific(found) and is_suspect(found, steps)]
    sure = [found for found in specific if not (steps.is_job and found.is_logged)]
    seen = 0
    for place, candidate in enumerate(candidates):
        is_reason = place > 0 and _is_reason_for(candidates[place - 1], candidate)
        features = {
            **dict.fromkeys(_traits(candidate), 1.0),
            **dict.fromkeys(_neighbours(candidates, place), 1.0),
            **_position(candidate, run_ends[place], steps),
            "repeats": _count(repeats[candidate.error.signature] - 1),
            "wording": tanh(model.sounds_like_error(candidate.message) / 3),
            "not believed": candidate.is_doubtful and not model.believes(candidate),
            "reason of a failed test": is_reason and not run_places[place - 1],
            "errors before": _count(seen),
            "first": bool(sure) and candidate is sure[0],
            "last": bool(sure) and candidate is sure[-1] and not (steps.is_job or is_reason),
            "place in run": _count(run_places[place]),
            "leads a run": not run_places[place],
        }
        seen += _is_specific(candidate) and is_suspect(candidate, steps)
        words = _WORD.compiled.findall(candidate.error.signature[:_LONGEST_READ])[:_MOST_WORDS]
        features["words"] = log1p(len(words))
        features.update({f"word {word.lower()}": _WORD_VALUE for word in words})
        yield features


def _is_specific(candidate: Candidate) -> bool:
    is_harmless = candidate.is_doubtful or candidate.is_survived
    is_vague = candidate.is_wrapper or candidate.error.generic
    return candidate.rule.is_sure and not (is_harmless or is_vague)


def _is_reason_for(test: Candidate, reason: Candidate) -> bool:
    is_next = reason.first_row - test.last_row <= _ADJACENT and reason.rule.is_sure
    return is_next and is_failed_test(test) and not is_failed_test(reason)


def _traits(candidate: Candidate) -> Iterator[str]:
    rule, error = candidate.rule, candidate.error
    yield rule.strength
    if not rule.is_guess and rule.kind in ("test", "compiler", "lint", "signal", "other"):
        yield f"{rule.strength} of {rule.kind}"
    traits = {
        f"logged as {candidate.level}": candidate.level,
        "generic": error.generic,
        "wrapper": candidate.is_wrapper and not rule.is_summary,
        "survived": candidate.is_survived,
        "ignored": candidate.is_ignored,
        "logged": candidate.is_logged,
        "closing": candidate.lines_after <= _CLOSING_LINES,
        "crash": rule.crash,
        "last words": rule is LAST_WORDS,
        "below a heading": rule.heading,
        "completed from below": candidate.message_end > candidate.row,
        "has frames": error.frames,
        "completed by frames": error.frames and error.signature.endswith(error.frames[:2]),
        "has a code": error.code,
        "has notes": candidate.last_row > candidate.message_end,
        "has a traceback": candidate.first_row < candidate.row,
        "has no message": not candidate.message.strip(),
        "indented": candidate.indent,
        "failed test": is_failed_test(candidate),
        "names a cause": names_a_cause(candidate),
    }
    yield from filter(traits.get, traits)


def _neighbours(candidates: Sequence[Candidate], place: int) -> Iterator[str]:
    candidate = candidates[place]
    if place and candidate.first_row - (before := candidates[place - 1]).last_row <= _ADJACENT:
        yield f"after {_role(before)}"
    for after in candidates[place + 1 : place + 2]:
        if after.first_row - candidate.last_row <= _ADJACENT:
            yield f"before {_role(after)}"


def _role(candidate: Candidate) -> str:
    if candidate.rule.crash:
        return "a crash"
    if candidate.is_wrapper or candidate.error.generic:
        return "a wrapper"
    return "a guess" if candidate.rule.is_guess else "an error"


def _position(candidate: Candidate, run_end: int, steps: CiSteps) -> Features:
    row, end = candidate.last_row, steps.end_after(run_end)
    features = {
        "far from the end": _distance(end - row),
        "run far from the end": _distance(end - run_end),
        "after a failed step": steps.has_failed_before(row),
        "closes a failed step": steps.closes_a_failed_step(row),
    }
    if not candidate.rule.is_summary:
        # A tool that gives up soon after has seconded the error, however long the job goes on.
        features["far from a summary"] = _distance(min(steps.summary_after(run_end), end) - run_end)
    if candidate.rule.kind in ("test", "compiler", "lint"):  # these go on after an error
        features["goes on, far from the end"] = _distance(end - run_end)
        features["counted by its runner"] = steps.has_test_summary(run_end, end)
    return features


def _count(count: int) -> float:
    return log1p(min(count, _MANY))


def _distance(rows: int) -> float:
    return log1p(max(rows, 0) / _NEAR)


def _runs(candidates: Sequence[Candidate], steps: CiSteps) -> tuple[list[int], list[int]]:
    """For each candidate, where its run of errors of one sort ends, and its place in that run."""
    runs: list[list[Candidate]] = []
    places = []
    latest: dict[tuple[str, bool, bool], list[Candidate]] = {}
    for candidate in candidates:
        sort = candidate.error.kind, candidate.rule.is_guess, candidate.is_wrapper
        run = latest.get(sort)
        if run is None or not _continues(run[-1], candidate, steps):
            run = latest[sort] = []
        places.append(len(run))
        run.append(candidate)
        runs.append(run)
    return [run[-1].last_row for run in runs], places


def _continues(earlier: Candidate, later: Candidate, steps: CiSteps) -> bool:
    # However much they print, the failed tests of one step are one run.
    gap = inf if is_failed_test(earlier) else _RUN_GAP
    return (
        later.rule.kind != "ci"
        and later.first_row - earlier.last_row <= gap
        and steps.is_one_step(earlier.last_row, later.first_row)
    )
