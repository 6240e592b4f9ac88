"""Who reported which errors in a thread, and which of them a given post speaks to."""

import re
from bisect import bisect
from dataclasses import dataclass
from datetime import datetime, timedelta

from knownfix.extract.fixes.turn import Turn
from knownfix.model.error import Error, is_specific

_MOST_REPORTS_IN_MIND = 20
# An error that came up along the way is taken to be behind an asker who goes on without it.
_POSTS_TO_FORGET = 3
_FIRST_REPLIES = 3
_TIME_TO_MOVE_ON = timedelta(days=14)
# Such as `libfoo.so`, `CUDA_HOME` or `InflowBC`: no two people write these by chance.
_NAME = re.compile(r"\b(?=\w*(?:[a-z][A-Z_]|[A-Z]_|[a-z]\.[a-z]))[A-Za-z][\w.]{4,40}\w")


@dataclass(slots=True, eq=False)
class _Report:
    """The errors of one problem, each with the index of the turn that first had it."""

    first: Turn
    errors: dict[str, tuple[Error, int]]
    last_shown: Turn  # the asker's last post that still had it
    posts_since: int = 0
    settled_by: Turn | None = None
    left_at: int | None = None  # the index from which its asker speaks of other things

    def show_in(self, turn: Turn) -> None:
        self.last_shown, self.posts_since, self.left_at = turn, 0, None

    def is_open_at(self, turn: Turn) -> bool:
        return not self.settled_by or self.settled_by.index >= turn.index

    def is_recalled_in(self, turn: Turn) -> bool:
        """Whether a post goes back to it: by a quotation, by its telling words, or to sum up."""
        if not self.is_open_at(turn):
            return False
        sums_up = not self.first.index and turn.by_opener and turn.is_marked_fix
        if sums_up or (turn.addressee is self.first and turn.addressee is not turn.parent):
            return True
        lines = " ".join(error.signature for error, _ in self.errors.values() if is_specific(error))
        own_words = " ".join(block.text for block in turn.blocks if block.kind != "quote")
        return any(name in own_words for name in _NAME.findall(lines))


class Reports:
    """The problems of a thread, by asker. Whoever reports an error is its asker."""

    def __init__(self, opening: Turn, *, has_branches: bool) -> None:
        self._opening, self._has_branches = opening, has_branches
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
        return turn.errors[0].signature in reports[-1].errors

    def note(self, turn: Turn, last_offer: Turn | None) -> None:
        """Take in a post's errors, as a new problem or as more about its author's last."""
        new = {e.signature: (e, turn.index) for e in turn.errors if e.signature not in self._seen}
        self._seen.update(new)
        if turn.advises and not turn.by_asker:
            return  # a helper's illustration
        unsettled = self._unsettled.setdefault(turn.speaker, [])
        if not (new or turn is self._opening or turn.verdict == "progress"):
            self._follow(turn)
            return
        if unsettled and _continues(turn, unsettled[-1], last_offer):
            unsettled[-1].errors.update(new)
        else:
            unsettled.append(_Report(turn, new, last_shown=turn))
            self._by_asker.setdefault(turn.speaker, []).append(unsettled[-1])
        unsettled[-1].show_in(turn)
        self._reporters.append(turn)

    def settle(self, verdict: Turn, fix: Turn) -> None:
        """Success ends all of an asker's problems; getting to a new error ends only the last."""
        unsettled = self._unsettled.get(verdict.speaker, [])
        while unsettled and (verdict.vouches or verdict.verdict == "progress"):
            unsettled.pop().settled_by = fix
            if verdict.verdict == "progress":
                break

    def solved_by(self, turn: Turn, *, for_opener: bool = False) -> tuple[str, ...]:
        """The signatures that a post solves, supposing that it is a fix.

        It answers the problem that its asker had just then, and an earlier one only by naming it.
        """
        reports = self._reports_before(self._asker_of(turn, for_opener), turn)
        if len(reports) > 1 and reports[-1].first is turn and _moves_on(turn, reports[-2]):
            reports = reports[:-1]
        meant = [
            report
            for report in reports
            if (report is reports[-1] and self._is_at_hand(report, turn))
            or report.is_recalled_in(turn)
        ]
        known = [s for report in meant for s, (_, at) in report.errors.items() if at <= turn.index]
        # A fix may be the first post to spell out the error that it is for.
        is_first = not (any(report.errors for report in reports) or "progress" in turn.cues)
        return tuple(error.signature for error in turn.errors) if is_first else tuple(known)

    def of_opener(self, until: str = "") -> tuple[str, ...]:
        """The signatures of the problem that the thread was opened for, as known at some time.

        Others add to them by saying "same here", or by showing at once what the opener did not.
        """
        first = self._by_asker[self._opening.speaker][0]
        others = [turn for turn in self._reporters if turn.errors and turn.index]
        if until:
            others = [turn for turn in others if turn.post.created_at <= until]
        shown = [turn for turn in others if turn.says("same", "reproduces")]
        if not first.errors:
            shown += [turn for turn in others if turn.index <= _FIRST_REPLIES][:1]
        theirs = (error.signature for turn in shown for error in turn.errors)
        return tuple(dict.fromkeys([*first.errors, *theirs]))

    def _is_at_hand(self, report: _Report, turn: Turn) -> bool:
        """Whether the talk had neither moved on by a post's time, nor gone to another branch."""
        if report.left_at is not None and report.left_at < turn.index:
            return False
        if not self._has_branches or any(at == 0 for _, at in report.errors.values()):
            return True
        branch = report.last_shown.parent
        return branch is None or turn.parent in (None, branch)

    def _follow(self, turn: Turn) -> None:
        """Note whether a post with no new error is still about its author's last problem."""
        if not (reports := self._by_asker.get(turn.speaker)):
            return
        report = reports[-1]
        if self.is_repeated_in(turn) or ("same" in turn.cues and not report.left_at):
            report.show_in(turn)
            return
        report.posts_since += not (turn.is_content or turn.verdict == "will_try")
        if report.settled_by:
            has_moved_on = turn.questions > 0 or not (turn.vouches or turn.is_content)
        else:
            has_moved_on = report.first.index > 0 and report.posts_since >= _POSTS_TO_FORGET
        if has_moved_on and not report.left_at:
            report.left_at = turn.index

    def _reports_before(self, asker: str, turn: Turn) -> list[_Report]:
        reports = self._by_asker[asker]
        end = bisect(reports, turn.index, key=lambda report: report.first.index)
        return reports[max(end - _MOST_REPORTS_IN_MIND, 0) : end]

    def _asker_of(self, turn: Turn, for_opener: bool) -> str:
        """Whose problem a post is about."""
        opener = self._opening.speaker
        if for_opener:
            return opener
        for clue in filter(None, (turn.confirmation, turn if turn.tells_own_fix else None)):
            if self.has_asked(clue.speaker):
                return clue.speaker
        if turn.addressee and self._has_errors(turn.addressee.speaker, turn):
            return turn.addressee.speaker
        if any(r.is_open_at(turn) and r.errors for r in self._reports_before(opener, turn)):
            return opener
        latest = bisect(self._reporters, turn.index, key=lambda reporter: reporter.index) - 1
        return self._reporters[latest].speaker

    def _has_errors(self, asker: str, turn: Turn) -> bool:
        reports = self._reports_before(asker, turn) if self.has_asked(asker) else ()
        return any(report.errors for report in reports)


def _continues(turn: Turn, report: _Report, last_offer: Turn | None) -> bool:
    """Whether a post with new errors tells more of its author's last problem."""
    if any(error.signature in report.errors for error in turn.errors if is_specific(error)):
        return True
    if turn.verdict == "progress" or _time_between(report.last_shown, turn) > _TIME_TO_MOVE_ON:
        return False
    is_advised = last_offer is not None and last_offer.index > report.last_shown.index
    is_awaited = not report.errors and report.posts_since < _POSTS_TO_FORGET
    return is_awaited or turn.verdict == "failed" or (bool(report.errors) and not is_advised)


def _moves_on(turn: Turn, last: _Report) -> bool:
    """Whether the error that a post brings is its author's next, and not the one just cured."""
    return bool(last.errors or turn.questions) or turn.says("progress", "but")


def _time_between(earlier: Turn, later: Turn) -> timedelta:
    start, end = earlier.post.created_at, later.post.created_at
    if not (start and end):
        return timedelta()
    return datetime.fromisoformat(end) - datetime.fromisoformat(start)
