"""Reports for maintainers: the problems that are repeated, rising, or back after their fix."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from math import ceil, sqrt
from typing import Literal, NamedTuple, get_args

from knownfix.exceptions import InputError
from knownfix.extract.quotation import as_blocks
from knownfix.extract.versions import compare, project_of
from knownfix.knowledge_base import KnowledgeBase
from knownfix.maintain.periods import RECENT_DAYS, Period, days_up_to
from knownfix.maintain.problems import Problem, size_and_date
from knownfix.markup.output import code, link
from knownfix.markup.typeset import shortened
from knownfix.model.answer import Advice, Json, fix_json
from knownfix.model.dates import now
from knownfix.model.fix import Fix
from knownfix.model.note import Note
from knownfix.model.wording import PRIVATE, counted, is_fix
from knownfix.privacy import Privacy
from knownfix.search.query import sources_called
from knownfix.store.queries.reports import ProblemThread, SourceCount, count_sources

ListName = Literal["repeated", "rising", "returned", "unfixed", "most-reported"]
LIST_NAMES: tuple[ListName, ...] = get_args(ListName)
ROWS_IN_SUMMARY, ROWS_IN_ONE_LIST = 5, 20

# In standard deviations of the difference between two counts: 0 to 3 is a rise, as is 4 to 10.
_LEAST_RISE = 1.5
_GIST_CHARACTERS = 160


class ProblemList(NamedTuple):
    """One page of a list."""

    name: ListName
    title: str
    advice: str
    problems: Sequence[Problem]
    page: int
    size: int

    @property
    def skipped(self) -> int:
        return (self.page - 1) * self.size

    @property
    def rows(self) -> Sequence[Problem]:
        return self.problems[self.skipped : self.skipped + self.size]

    @property
    def pages(self) -> int:
        return ceil(len(self.problems) / self.size)

    @property
    def threads(self) -> int:
        return sum(len(problem.threads) for problem in self.problems)

    @property
    def totals(self) -> str:
        whole = f"{counted(len(self.problems), 'problem')} in {counted(self.threads, 'thread')}"
        if self.rows and self.pages > 1:
            return f"{self.skipped + 1:,} to {self.skipped + len(self.rows):,} of {whole}."
        if self.problems and not self.rows:
            return f"{whole}, which end on page {self.pages:,}."
        return f"{whole}." if self.problems else "None."


@dataclass(frozen=True)
class Report:
    period: Period
    coverage: Sequence[SourceCount]
    history: Sequence[Problem]  # of all time

    @cached_property
    def problems(self) -> list[Problem]:
        """Those of the period, with its threads alone."""
        return _within(self.history, self.period)

    @property
    def summary(self) -> str:
        when = f" in {self.period.label}" if self.period.start else ""
        if not self.problems:
            last = max((problem.threads[0].created_at[:10] for problem in self.history), default="")
            latest = f" The latest is from {last}." if last else ""
            return f"No error or repeated question was reported{when}.{latest}"
        opened = counted(sum(source.threads for source in self.coverage), "thread")
        with_error = sum(source.with_error for source in self.coverage)
        repeats = sum(len(problem.repeats) for problem in self.problems)
        return (
            f"{opened}{when}, {with_error:,} with an error. "
            f"{repeats:,} brought up a problem that an earlier thread had."
        )

    def lists(self, only: str = "", page: int = 1, size: int | None = None) -> list[ProblemList]:
        """The top of each list, or a page of one."""
        if only and only not in LIST_NAMES:
            raise InputError(f"The list must be one of {', '.join(LIST_NAMES)}.")
        size = size or (ROWS_IN_ONE_LIST if only else ROWS_IN_SUMMARY)
        names = [name for name in LIST_NAMES if only in ("", name)]
        return [ProblemList(name, *self._list(name), page, size) for name in names]

    def _list(self, name: ListName) -> tuple[str, str, Sequence[Problem]]:
        match name:
            case "repeated":
                repeated = (p for p in self.problems if len(p.threads) > 1 and not p.is_answered)
                return (
                    "Asked again and again, with no note",
                    "First the problem where a note would save the most replies.",
                    sorted(repeated, key=lambda problem: -problem.saved_replies),
                )
            case "rising":
                period = self.period if self.period.before else self._latest_quarter()
                assert period.before
                return (
                    "Rising or new",
                    f"Threads in {period.label}, against {period.before.label}.",
                    _rising(self.history, period, period.before),
                )
            case "returned":
                returned = (_returned(problem, self.period) for problem in self.history)
                return (
                    "Back after its fix",
                    "Reported on a version that should have the fix. The cause may be another.",
                    sorted(filter(None, returned), key=size_and_date, reverse=True),
                )
            case "unfixed":
                unfixed = [problem for problem in self.problems if problem.unfixed]
                return (
                    "Most threads with no known fix",
                    "The largest open backlog first, whether or not another thread has a fix.",
                    sorted(unfixed, key=lambda one: (-len(one.open), -len(one.unfixed))),
                )
            case "most-reported":
                return "Most reported", "Every problem, with or without a note.", self.problems

    def _latest_quarter(self) -> Period:
        """The 90 days up to the newest thread, passing over impossible dates."""
        today = now()
        times = (thread.created_at for problem in self.history for thread in problem.threads)
        newest = max((time for time in times if "1970" < time < today), default=today)
        return days_up_to(datetime.fromisoformat(newest), RECENT_DAYS["quarter"])


def load_report(
    conn: sqlite3.Connection,
    problems: Sequence[Problem],
    source: str,
    period: Period,
    *,
    public: bool = False,
) -> Report:
    """`source` and `public` are those that the problems were loaded with."""
    source_ids = sources_called(conn, source) if source else []
    coverage = count_sources(conn, source_ids, period.start, period.end, public=public)
    return Report(period, coverage, problems)


def as_json(report: Report, lists: Sequence[ProblemList], known: KnowledgeBase) -> Json:
    return {
        "period": report.period.label,
        "sources": [source._asdict() for source in report.coverage],
        "lists": {
            shown.name: {
                "errors": len(shown.problems),
                "threads": shown.threads,
                "page": shown.page,
                "next_page": shown.page + 1 if shown.page < shown.pages else None,
                "rows": [_problem_json(problem, known) for problem in shown.rows],
            }
            for shown in lists
        },
    }


def as_markdown(
    report: Report, lists: Sequence[ProblemList], known: KnowledgeBase, privacy: Privacy
) -> Iterator[str]:
    """The paragraphs of a public report."""
    names = ", ".join(code(privacy.source_name(source.name)) for source in report.coverage)
    yield f"# Problems in {names}" if names else "# Problems"
    yield report.summary
    for shown in lists if report.problems else ():
        yield f"## {shown.title}"
        yield f"{shown.advice} {shown.totals}"
        rows = [
            _markdown_row(number, privacy.public(problem, problem.first.source), remedies)
            for number, problem in enumerate(shown.rows, shown.skipped + 1)
            for remedies in [problem.remedies(known, public=True)]
        ]
        if rows:
            yield "\n".join(rows)


def counts_of(problem: Problem) -> str:
    threads = counted(len(problem.threads), "thread")
    return f"{threads}, {len(problem.unfixed):,} unfixed, {len(problem.open):,} open"


def facts_of(problem: Problem) -> list[str]:
    """A row's other facts. None holds text from a thread."""
    saved, variants = problem.saved_replies, len(problem.variants)
    saving = f"a note would save {counted(saved, 'reply', 'replies')}" * (saved > 0)
    private = sum(thread.private for thread in problem.threads)
    facts = (
        "has a note" if problem.is_answered else saving,
        f"{variants:,} variants" * (variants > 1),
        f"{private:,} {PRIVATE}" * (private > 0),
    )
    return list(filter(None, facts))


def thread_to_read(problem: Problem) -> tuple[str, ProblemThread]:
    return ("Latest open", problem.open[0]) if problem.open else ("Latest", problem.threads[0])


def gist(remedy: Fix) -> tuple[str, str]:
    """What to call a remedy, and its start on one line."""
    text = " ".join(block.text for block in as_blocks(remedy.text))
    return "Fix" if is_fix(remedy) else "Advice", shortened(text, _GIST_CHARACTERS)


def _within(problems: Iterable[Problem], period: Period) -> list[Problem]:
    parts = (p.among(t for t in p.threads if period.holds(t.created_at)) for p in problems)
    return sorted((part for part in parts if part.threads), key=size_and_date, reverse=True)


def _rising(problems: Iterable[Problem], period: Period, before: Period) -> list[Problem]:
    """The clearest rise first. A problem that nobody had before needs only two threads."""
    rises = []
    for problem in problems:
        recent = [thread for thread in problem.threads if period.holds(thread.created_at)]
        earlier = sum(before.holds(thread.created_at) for thread in problem.threads)
        rise = (len(recent) - earlier) / sqrt(len(recent) + earlier or 1)
        is_new = problem.first.created_at >= period.start
        if rise >= _LEAST_RISE or (is_new and len(recent) > 1):
            rises.append((rise, problem.among(recent, "new" if is_new else f"up from {earlier:,}")))
    return [problem for _, problem in sorted(rises, key=lambda pair: -pair[0])]


def _returned(problem: Problem, period: Period) -> Problem | None:
    """The problem with only the threads whose version should have the fix, if there are any."""
    fixed = defaultdict(list)
    for thread in problem.threads:
        if thread.fixed_in:
            fixed[thread.source, thread.signature].append(thread)
    releases = {}
    for thread in problem.threads:
        same_error = fixed[thread.source, thread.signature]
        release = _release_that_failed(thread, same_error, problem.note)
        if release and period.holds(thread.created_at):
            releases[thread] = release
    if not releases:
        return None
    newest, release = next(iter(releases.items()))
    return problem.among(releases, f"fixed in {release}, reported on {newest.version}")


def _release_that_failed(
    thread: ProblemThread, fixed: Sequence[ProblemThread], note: Note | None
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


def _markdown_row(number: int, problem: Problem, remedies: Sequence[Advice]) -> str:
    words, thread = thread_to_read(problem)
    facts = [counts_of(problem), code(problem.remark), *facts_of(problem), link(words, thread.url)]
    row = f"{number}. {code(problem.title)}: {' · '.join(filter(None, facts))}"
    if not remedies:
        return row
    label, text = gist(remedies[0])
    return f"{row}\n{' ' * len(str(number))}  - {link(label, remedies[0].url)}: {code(text)}"


def _problem_json(problem: Problem, known: KnowledgeBase) -> Json:
    return {
        "kind": problem.kind,
        "error": problem.title,
        "example": problem.example,
        "note": problem.note and problem.note.name,
        "remark": problem.remark,
        "count": len(problem.threads),
        "unfixed": len(problem.unfixed),
        "open": len(problem.open),
        "saved_replies": problem.saved_replies,
        "trend": problem.trend,
        "advice": list(map(fix_json, problem.remedies(known))),
        "threads": list(map(_thread_json, problem.threads)),
    }


def _thread_json(thread: ProblemThread) -> Json:
    named = {name: getattr(thread, name) for name in ("url", "title", "created_at", "signature")}
    flags = {"fixed": thread.is_fixed, "open": thread.is_open, "private": thread.private}
    return named | {name: bool(flag) for name, flag in flags.items()}
