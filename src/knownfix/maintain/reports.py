"""Reports for maintainers: the errors that are repeated, rising, or back after their fix."""

import sqlite3
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from math import ceil, sqrt
from typing import Literal, NamedTuple, get_args

from knownfix.exceptions import InputError
from knownfix.extract.versions import compare, project_of
from knownfix.maintain.periods import RECENT_DAYS, Period, days_up_to
from knownfix.markup.output import code, link
from knownfix.model.answer import Json
from knownfix.model.dates import now
from knownfix.model.note import NOTE_SCHEME, Note
from knownfix.model.wording import PRIVATE, counted
from knownfix.privacy import Privacy
from knownfix.search.query import sources_called
from knownfix.store.derived import signature_id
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

# In standard deviations of the difference between two counts: 0 to 3 is a rise, as is 4 to 10.
_LEAST_RISE = 1.5


@dataclass(frozen=True, slots=True)
class ErrorGroup:
    """A row of a report: the threads whose main error has one note, or else one family."""

    key: str
    threads: Sequence[ErrorThread]  # newest first
    note: Note | None
    remark: str = ""  # why it is in its list, where the counts do not say

    @property
    def id(self) -> int:
        return signature_id(self.key)

    @property
    def label(self) -> str:
        """The note's title, else the signature that all its threads share, else their family."""
        if self.note:
            return self.note.title
        newest = self.threads[0]
        return newest.family if len(self.signatures) > 1 else newest.signature

    @property
    def signatures(self) -> Counter[str]:
        return Counter(thread.signature for thread in self.threads)

    @property
    def commonest(self) -> str:
        return self.signatures.most_common(1)[0][0]

    @property
    def example(self) -> str:
        """The shortest line that prints its commonest error."""
        commonest = self.commonest
        return min((t.line for t in self.threads if t.signature == commonest), key=len)

    @property
    def is_answered(self) -> bool:
        return bool(self.note and self.note.is_answer)

    @property
    def is_broad(self) -> bool:
        """Whether its variants are separate problems, which no one note could answer.

        A compiler or a language says `<name> is not defined` of any mistake, so there the name
        is the problem. A project's own message, of no listed kind, has one meaning for all names.
        """
        is_from_tool = any(thread.kind != "other" for thread in self.threads)
        return is_from_tool and not self.note and len(self.signatures) > len(self.threads) / 2

    @property
    def unfixed(self) -> list[ErrorThread]:
        return [thread for thread in self.threads if not thread.is_fixed]

    @property
    def open(self) -> list[ErrorThread]:
        """The threads that are unfixed and still open."""
        return [thread for thread in self.unfixed if thread.is_open]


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
                    _repeated(self.groups),
                )
            case "rising":
                period = self.period if self.period.before else self._latest_quarter()
                assert period.before
                return (
                    "Rising or new",
                    f"Threads in {period.label}, against {period.before.label}.",
                    _rising(self.history, self.notes, period, period.before),
                )
            case "returned":
                return (
                    "Back after its fix",
                    "Reported on a version that should have the fix. The cause may be another.",
                    _returned(self.history, self.notes, self.period),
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
        """The 90 days up to the newest thread, passing over impossible dates."""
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
    groups = _grouped((thread for thread in history if period.holds(thread.created_at)), notes)
    coverage = count_sources(conn, source_ids, period.start, period.end, public=public)
    return Report(period, coverage, history, notes, groups)


def as_json(report: Report, lists: Sequence[ErrorList]) -> Json:
    return {
        "period": report.period.label,
        "sources": [source._asdict() for source in report.coverage],
        "lists": {
            shown.name: {
                "errors": len(shown.groups),
                "threads": shown.threads,
                "page": shown.page,
                "next_page": shown.page + 1 if shown.page < shown.pages else None,
                "rows": list(map(_group_json, shown.rows)),
            }
            for shown in lists
        },
    }


def as_markdown(report: Report, lists: Sequence[ErrorList], privacy: Privacy) -> Iterator[str]:
    """The paragraphs of a public report."""
    names = ", ".join(code(privacy.source_name(source.name)) for source in report.coverage)
    yield f"# Errors in {names}" if names else "# Errors"
    yield report.summary
    for shown in lists if report.groups else ():
        yield f"## {shown.title}"
        yield f"{shown.advice} {shown.totals}"
        groups = (privacy.public(group, group.threads[0].source) for group in shown.rows)
        if rows := [_markdown_row(*pair) for pair in enumerate(groups, shown.skipped + 1)]:
            yield "\n".join(rows)


def counts_of(group: ErrorGroup) -> str:
    threads = counted(len(group.threads), "thread")
    return f"{threads}, {len(group.unfixed):,} unfixed, {len(group.open):,} open"


def facts_of(group: ErrorGroup) -> list[str]:
    """A row's other facts. None holds text from a thread."""
    variants = len(group.signatures)
    facts = [f"{variants:,} variants" * (variants > 1), "has a note" * group.is_answered]
    private = sum(thread.private for thread in group.threads)
    return list(filter(None, [*facts, f"{private:,} {PRIVATE}" * (private > 0)]))


def thread_to_read(group: ErrorGroup) -> tuple[str, ErrorThread]:
    return ("Latest open", group.open[0]) if group.open else ("Latest", group.threads[0])


def _by_family(thread: ErrorThread) -> str:
    return NOTE_SCHEME + thread.note if thread.note else thread.family


def _by_signature(thread: ErrorThread) -> str:
    return NOTE_SCHEME + thread.note if thread.note else thread.signature


def _grouped(
    threads: Iterable[ErrorThread],
    notes: Mapping[str, Note],
    key_of: Callable[[ErrorThread], str] = _by_family,
) -> list[ErrorGroup]:
    """The largest first, and among equals the one that came up last."""
    by_key = defaultdict(list)
    for thread in threads:
        by_key[key_of(thread)].append(thread)
    largest_first = sorted(by_key.items(), key=lambda pair: -len(pair[1]))
    return [ErrorGroup(key, some, notes.get(some[0].note)) for key, some in largest_first]


def _repeated(groups: Iterable[ErrorGroup]) -> list[ErrorGroup]:
    """The groups that one more note could answer. Each variant of a broad family stands alone."""
    narrow = [
        part
        for group in groups
        for part in (_grouped(group.threads, {}, _by_signature) if group.is_broad else [group])
        if len(part.threads) > 1 and not part.is_answered
    ]
    return sorted(narrow, key=lambda group: -len(group.threads))


def _rising(
    threads: Sequence[ErrorThread], notes: Mapping[str, Note], period: Period, before: Period
) -> list[ErrorGroup]:
    """The clearest rise first. An error that nobody had before needs only two threads."""
    earlier = Counter(_by_family(thread) for thread in threads if before.holds(thread.created_at))
    old = {_by_family(thread) for thread in threads if thread.created_at < period.start}
    rises = []
    for group in _grouped((t for t in threads if period.holds(t.created_at)), notes):
        key, count = group.key, len(group.threads)
        rise = (count - earlier[key]) / sqrt(count + earlier[key])
        if rise >= _LEAST_RISE or (count > 1 and key not in old):
            remark = f"up from {earlier[key]:,}" if key in old else "new"
            rises.append((rise, replace(group, remark=remark)))
    return [group for _, group in sorted(rises, key=lambda pair: -pair[0])]


def _returned(
    threads: Sequence[ErrorThread], notes: Mapping[str, Note], period: Period
) -> list[ErrorGroup]:
    """Only the threads whose version should have the fix count toward each row."""
    released = defaultdict(list)
    for thread in threads:
        if thread.fixed_in:
            released[thread.source, thread.signature].append(thread)
    releases = {}
    for thread in threads:
        if period.holds(thread.created_at):
            fixed = released.get((thread.source, thread.signature), [])
            if release := _release_that_failed(thread, fixed, notes.get(thread.note)):
                releases[thread] = release
    return [
        replace(group, remark=f"fixed in {releases[newest]}, reported on {newest.version}")
        for group in _grouped(releases, notes, _by_signature)
        for newest in group.threads[:1]
    ]


def _release_that_failed(
    thread: ErrorThread, fixed: Sequence[ErrorThread], note: Note | None
) -> str:
    """The release of the latest earlier fix for this very error, if the asker had it already."""
    if not thread.version or thread.version_of != project_of(thread.source):
        return ""
    earlier = [
        other
        for other in fixed
        if max(other.created_at, other.fixed_at) < thread.created_at
        and other.fix_url != thread.fix_url
    ]
    latest = max(earlier, key=lambda other: other.fixed_at, default=None)
    release = (note and note.fixed_in) or (latest.fixed_in if latest else "")
    return release if compare(thread.version, release) in ("installed", "long_installed") else ""


def _markdown_row(number: int, group: ErrorGroup) -> str:
    words, thread = thread_to_read(group)
    facts = [counts_of(group), code(group.remark), *facts_of(group), link(words, thread.url)]
    return f"{number}. {code(group.label)}: {' · '.join(filter(None, facts))}"


def _group_json(group: ErrorGroup) -> Json:
    return {
        "error": group.label,
        "example": group.example,
        "note": group.note and group.note.name,
        "remark": group.remark,
        "count": len(group.threads),
        "unfixed": len(group.unfixed),
        "open": len(group.open),
        "threads": list(map(_thread_json, group.threads)),
    }


def _thread_json(thread: ErrorThread) -> Json:
    named = {name: getattr(thread, name) for name in ("url", "title", "created_at", "signature")}
    flags = {"fixed": thread.is_fixed, "open": thread.is_open, "private": thread.private}
    return named | {name: bool(flag) for name, flag in flags.items()}
