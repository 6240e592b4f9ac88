"""Who reported which errors in a thread, and which of them a given post speaks to."""

from bisect import bisect
from dataclasses import dataclass

from knownfix.extract.fixes.turn import Turn

_MOST_PROBLEMS_A_FIX_SOLVES = 20


@dataclass(slots=True, eq=False)
class _Report:
    """The errors of one problem, each with the index of the turn that first had it."""

    start: int
    signatures: dict[str, int]
    settled_by: Turn | None = None

    def is_open_at(self, turn: Turn) -> bool:
        return not self.settled_by or self.settled_by.index >= turn.index


class Reports:
    """The problems of a thread, by asker. Whoever reports an error is its asker."""

    def __init__(self, opening: Turn) -> None:
        self._opening = opening
        self._by_asker: dict[str, list[_Report]] = {}
        self._unsettled: dict[str, list[_Report]] = {}
        self._reporters: list[Turn] = []
        self._seen: set[str] = set()
        self.note(opening, last_offer=None)

    @property
    def has_errors(self) -> bool:
        return bool(self._seen)

    def has_asked(self, speaker: str) -> bool:
        return speaker in self._by_asker

    def is_repeated_in(self, turn: Turn) -> bool:
        """Whether a post pastes its author's last error once more."""
        reports = self._by_asker.get(turn.speaker)
        if not reports or not turn.errors:
            return False
        return turn.errors[0].signature in reports[-1].signatures

    def note(self, turn: Turn, last_offer: Turn | None) -> None:
        """Take in a post's errors, as a new problem or as more about its author's last."""
        new = {e.signature: turn.index for e in turn.errors if e.signature not in self._seen}
        self._seen.update(new)
        if not (new or turn is self._opening or turn.verdict == "progress"):
            return
        if turn.advises and not turn.by_asker:
            return  # a helper's illustration
        unsettled = self._unsettled.setdefault(turn.speaker, [])
        if unsettled and self._continues(turn, unsettled[-1], last_offer):
            unsettled[-1].signatures.update(new)
        else:
            unsettled.append(_Report(turn.index, new))
            self._by_asker.setdefault(turn.speaker, []).append(unsettled[-1])
        self._reporters.append(turn)

    def settle(self, verdict: Turn, fix: Turn) -> None:
        """Success ends all of an asker's problems; getting to a new error ends only the last."""
        unsettled = self._unsettled.get(verdict.speaker, [])
        while unsettled:
            unsettled.pop().settled_by = fix
            if verdict.verdict == "progress":
                break

    def solved_by(self, turn: Turn, *, for_opener: bool = False) -> tuple[str, ...]:
        """The signatures that a post solves, supposing that it is a fix."""
        reports = self._reports_before(self._asker_of(turn, for_opener), turn)
        if turn.confirmation and turn.confirmation.verdict == "progress":
            reports = reports[-1:]
        meant = [report for report in reports if report.is_open_at(turn)] or reports[-1:]
        known = [s for report in meant for s, at in report.signatures.items() if at <= turn.index]
        # A fix may be the first post to spell out the error that it is for.
        return tuple(known or (error.signature for error in turn.errors))

    def of_opener(self) -> tuple[str, ...]:
        """The signatures of the problem that the thread was opened for."""
        reports = self._by_asker[self._opening.speaker]
        first = next((turn for turn in self._reporters if turn.errors), self._opening)
        own = tuple(signature for report in reports for signature in report.signatures)
        return own or tuple(error.signature for error in first.errors)

    def _continues(self, turn: Turn, report: _Report, last_offer: Turn | None) -> bool:
        advised_since = last_offer is not None and last_offer.index > report.start
        elaborates = not report.signatures or not advised_since or self.is_repeated_in(turn)
        return elaborates and turn.verdict != "progress"

    def _reports_before(self, asker: str, turn: Turn) -> list[_Report]:
        reports = self._by_asker[asker]
        end = bisect(reports, turn.index, key=lambda report: report.start)
        return reports[max(end - _MOST_PROBLEMS_A_FIX_SOLVES, 0) : end]

    def _asker_of(self, turn: Turn, for_opener: bool) -> str:
        """Whose problem a post is about."""
        opener = self._opening.speaker
        clues = (turn.confirmation, turn if turn.tells_own_fix else None, turn.addressee)
        for clue in () if for_opener else filter(None, clues):
            if self.has_asked(clue.speaker) and self._has_errors(clue.speaker, turn):
                return clue.speaker
        waiting = any(
            r.is_open_at(turn) and r.signatures for r in self._reports_before(opener, turn)
        )
        if waiting or (for_opener and self._has_errors(opener, turn)):
            return opener
        latest = bisect(self._reporters, turn.index, key=lambda reporter: reporter.index) - 1
        return self._reporters[latest].speaker

    def _has_errors(self, asker: str, turn: Turn) -> bool:
        return any(report.signatures for report in self._reports_before(asker, turn))
