"""The report that the command line and the site both show."""

import sqlite3
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from math import ceil
from typing import Literal, NamedTuple, get_args

from knownfix.exceptions import InputError
from knownfix.model.dates import now
from knownfix.model.note import Note
from knownfix.model.wording import counted
from knownfix.reports.groups import ErrorGroup, grouped, repeated
from knownfix.reports.periods import RECENT_DAYS, Period, days_up_to
from knownfix.reports.trends import returned, rising
from knownfix.search.query import sources_called
from knownfix.store.notes import load_notes
from knownfix.store.queries.reports import (
    ErrorThread,
    SourceCount,
    count_sources,
    load_error_threads,
)

ListName = Literal["repeated", "rising", "returned", "unfixed", "most-reported"]
LIST_NAMES: tuple[ListName, ...] = get_args(ListName)
ROWS_IN_SUMMARY, ROWS_IN_ONE_LIST = 5, 20


class ErrorList(NamedTuple):
    """One page of a list."""

    name: ListName
    title: str
    advice: str
    groups: Sequence[ErrorGroup]
    page: int
    size: int

    @property
    def skipped(self) -> int:
        return (self.page - 1) * self.size

    @property
    def rows(self) -> Sequence[ErrorGroup]:
        return self.groups[self.skipped : self.skipped + self.size]

    @property
    def pages(self) -> int:
        return ceil(len(self.groups) / self.size)

    @property
    def threads(self) -> int:
        return sum(len(group.threads) for group in self.groups)

    @property
    def totals(self) -> str:
        whole = f"{counted(len(self.groups), 'error')} in {counted(self.threads, 'thread')}"
        if self.rows and self.pages > 1:
            return f"{self.skipped + 1:,} to {self.skipped + len(self.rows):,} of {whole}."
        if self.groups and not self.rows:
            return f"{whole}, which end on page {self.pages:,}."
        return f"{whole}." if self.groups else "None."


@dataclass(frozen=True, slots=True)
class Report:
    period: Period
    coverage: Sequence[SourceCount]
    history: Sequence[ErrorThread]  # of all time, newest first
    notes: Mapping[str, Note]
    groups: Sequence[ErrorGroup]

    @property
    def summary(self) -> str:
        opened = counted(sum(source.threads for source in self.coverage), "thread")
        when = f" in {self.period.label}" if self.period.start else ""
        if not self.groups:
            last = self.history[0].created_at[:10] if self.history else ""
            latest = f" The latest is from {last}." if last else ""
            return f"No error was reported{when}.{latest}"
        threads = sum(len(group.threads) for group in self.groups)
        unfixed = sum(len(group.unfixed) for group in self.groups)
        still_open = sum(len(group.open) for group in self.groups)
        return (
            f"{opened}{when}, {threads:,} with an error. "
            f"Of those, {unfixed:,} unfixed and {still_open:,} still open."
        )

    def lists(self, only: str = "", page: int = 1, size: int | None = None) -> list[ErrorList]:
        """The top of each list, or a page of one."""
        if only and only not in LIST_NAMES:
            raise InputError(f"The list must be one of {', '.join(LIST_NAMES)}.")
        size = size or (ROWS_IN_ONE_LIST if only else ROWS_IN_SUMMARY)
        names = [name for name in LIST_NAMES if only in ("", name)]
        return [ErrorList(name, *self._list(name), page, size) for name in names]

    def _list(self, name: ListName) -> tuple[str, str, Sequence[ErrorGroup]]:
        match name:
            case "repeated":
                return (
                    "Asked again and again, with no note",
                    "One note would answer each from now on, if its variants share a cause.",
                    repeated(self.groups),
                )
            case "rising":
                period = self.period if self.period.before else self._latest_quarter()
                assert period.before
                return (
                    "Rising or new",
                    f"Threads in {period.label}, against {period.before.label}.",
                    rising(self.history, self.notes, period, period.before),
                )
            case "returned":
                return (
                    "Back after its fix",
                    "Reported on a version that should have the fix. The cause may be another.",
                    returned(self.history, self.notes, self.period),
                )
            case "unfixed":
                unfixed = [group for group in self.groups if group.unfixed]
                return (
                    "Most threads with no known fix",
                    "The largest open backlog first, whether or not another thread has a fix.",
                    sorted(unfixed, key=lambda group: (-len(group.open), -len(group.unfixed))),
                )
            case "most-reported":
                return "Most reported", "Every error, with or without a note.", self.groups

    def _latest_quarter(self) -> Period:
        """All time has no period before it. A mail's wrong clock must not set the end."""
        today = now()
        times = (thread.created_at for thread in self.history if "1970" < thread.created_at < today)
        return days_up_to(datetime.fromisoformat(next(times, today)), RECENT_DAYS["quarter"])


def load_report(
    conn: sqlite3.Connection, source: str, period: Period, *, public: bool = False
) -> Report:
    """`public` leaves private threads out of every list and count."""
    source_ids = sources_called(conn, source) if source else []
    history = [t for t in load_error_threads(conn, source_ids) if not (public and t.private)]
    notes = {note.name: note for note in load_notes(conn)}
    groups = grouped((thread for thread in history if period.holds(thread.created_at)), notes)
    coverage = count_sources(conn, source_ids, period.start, period.end, public=public)
    return Report(period, coverage, history, notes, groups)
