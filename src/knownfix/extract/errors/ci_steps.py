"""The course of a job: where its commands begin, where tools give up, and where steps fail."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence

from knownfix.extract.errors.describing import Candidate
from knownfix.extract.errors.rules.summaries import CUT_SHORT, STEP_END
from knownfix.extract.errors.steps import CLOSING_LINES

ENDINGS = (STEP_END, CUT_SHORT)
_LONGEST_PASTE = 200  # lines


class CiSteps:
    """Answers, for a row of the text, what happened after it."""

    def __init__(self, candidates: Sequence[Candidate], commands: Sequence[int], rows: int) -> None:
        summaries = [candidate for candidate in candidates if candidate.rule.is_summary]
        self._ends = [candidate.last_row for candidate in candidates if candidate.rule in ENDINGS]
        self._summaries = [summary.message_end for summary in summaries]
        self._test_summaries = [s.message_end for s in summaries if s.rule.kind == "test"]
        self._commands = commands
        self.has_failed = bool(self._ends)
        self.is_job = self.has_failed or rows > _LONGEST_PASTE
        self._rows = rows

    def end_after(self, row: int) -> int:
        """Where the next step fails, or else where the text ends."""
        return self._next(self._ends, row)

    def summary_after(self, row: int) -> int:
        """Where a tool next says that it has failed, or else where the text ends."""
        return self._next(self._summaries, row)

    def has_test_summary(self, row: int, end: int) -> bool:
        return self._next(self._test_summaries, row) < end

    def closes_a_failed_step(self, row: int) -> bool:
        return bisect_right(self._ends, row) < bisect_right(self._ends, row + CLOSING_LINES)

    def is_in_a_failed_step(self, row: int) -> bool:
        """A paste is one step, which failed."""
        return not self.is_cleaning_up(row) and self.is_one_step(row, self.end_after(row))

    def has_failed_before(self, row: int) -> bool:
        return bool(self._ends) and row > self._ends[0]

    def is_cleaning_up(self, row: int) -> bool:
        """Whether the last failed step is over."""
        return bool(self._ends) and row > self._ends[-1]

    def is_one_step(self, row: int, later: int) -> bool:
        """Whether no step fails and no command begins in between. A paste is one step."""
        if not self._ends:
            return True
        commands = bisect_left(self._commands, later) - bisect_right(self._commands, row)
        return commands <= 0 and later <= self.end_after(row)

    def _next(self, rows: Sequence[int], row: int) -> int:
        place = bisect_left(rows, row)
        return rows[place] if place < len(rows) else max(self._rows, row)
