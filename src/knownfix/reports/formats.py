"""A report as JSON, and as Markdown for an issue or a team's chat."""

from collections.abc import Iterator, Sequence

from knownfix.markup.output import code, link
from knownfix.model.answer import Json
from knownfix.model.wording import PRIVATE, counted
from knownfix.privacy import Privacy
from knownfix.reports.groups import ErrorGroup
from knownfix.reports.report import ErrorList, Report
from knownfix.store.queries.reports import ErrorThread


def counts_of(group: ErrorGroup) -> str:
    threads = counted(len(group.threads), "thread")
    return f"{threads}, {len(group.unfixed):,} unfixed, {len(group.open):,} open"


def facts_of(group: ErrorGroup) -> list[str]:
    """What else a row says, in our own words."""
    variants = len(group.signatures)
    facts = [f"{variants:,} variants" * (variants > 1), "has a note" * group.is_answered]
    private = sum(thread.private for thread in group.threads)
    return list(filter(None, [*facts, f"{private:,} {PRIVATE}" * (private > 0)]))


def thread_to_read(group: ErrorGroup) -> tuple[str, ErrorThread]:
    return ("Latest open", group.open[0]) if group.open else ("Latest", group.threads[0])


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
        if rows := [_item(*pair) for pair in enumerate(groups, shown.skipped + 1)]:
            yield "\n".join(rows)


def _item(number: int, group: ErrorGroup) -> str:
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
