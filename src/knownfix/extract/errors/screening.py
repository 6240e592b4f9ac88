"""Which guesses are errors. A line with no label needs the right words in the right place."""

from collections.abc import Sequence

from knownfix.extract.errors.ci_steps import CiSteps
from knownfix.extract.errors.describing import Candidate
from knownfix.extract.errors.model import ErrorModel
from knownfix.extract.errors.pattern import Pattern
from knownfix.extract.errors.rule import COMPLAINT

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
