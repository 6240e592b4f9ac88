"""Order a text's errors by how well each explains its failure."""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import replace

from knownfix.extract.errors.causes import with_causes_first
from knownfix.extract.errors.ci_steps import ENDINGS, CiSteps
from knownfix.extract.errors.describing import Candidate
from knownfix.extract.errors.model import ErrorModel, shipped_model
from knownfix.extract.errors.screening import screened
from knownfix.model.error import Error

MOST_ERRORS = 1000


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
