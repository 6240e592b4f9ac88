"""`knownfix report`."""

from collections.abc import Sequence
from typing import Annotated

import typer

from knownfix.cli.databases import reading
from knownfix.cli.formats import chosen_format
from knownfix.cli.options import (
    DatabaseOption,
    FormatOption,
    JsonOption,
    PeriodOption,
    SourceOption,
)
from knownfix.cli.screen import clipped, width, wrapped
from knownfix.cli.terminal import joined, say, say_json, styled
from knownfix.maintain.periods import period_called
from knownfix.maintain.reports import (
    ErrorGroup,
    ErrorList,
    ListName,
    Report,
    as_json,
    as_markdown,
    counts_of,
    facts_of,
    load_report,
    thread_to_read,
)
from knownfix.privacy import Privacy

_INDENT = " " * 5
# These repeat much of the others, and would push them off the screen.
_ON_REQUEST = ("unfixed", "most-reported")


def report(
    source: SourceOption = "",
    period: PeriodOption = "all",
    only: Annotated[
        ListName | None,
        typer.Option("--list", case_sensitive=False, help="Only this list, with 20 rows a page."),
    ] = None,
    limit: Annotated[
        int | None, typer.Option("--limit", "-n", metavar="N", min=1, help="Rows of each list.")
    ] = None,
    page: Annotated[int, typer.Option(metavar="N", min=1, help="A later page.")] = 1,
    form: FormatOption = None,
    wants_json: JsonOption = False,
    db: DatabaseOption = None,
) -> None:
    """List the errors that are asked again and again, are rising, or are back after their fix.

    knownfix report --period quarter
    """
    chosen, covered = chosen_format(form, wants_json), period_called(period)
    with reading(db) as conn:
        loaded = load_report(conn, source, covered, public=chosen == "markdown")
        lists = loaded.lists(only or "", page, limit)
        if chosen == "markdown":
            say("\n\n".join(as_markdown(loaded, lists, Privacy(conn))))
            return
    if chosen == "json":
        say_json(as_json(loaded, lists))
    else:
        _show(loaded, [shown for shown in lists if only or shown.name not in _ON_REQUEST])
        if loaded.groups and not only:
            say(styled(f"\nOther lists: --list {', --list '.join(_ON_REQUEST)}", "dim"))


def _show(loaded: Report, lists: Sequence[ErrorList]) -> None:
    say("\n".join(wrapped(loaded.summary, margin=0)))
    for shown in lists if loaded.groups else ():
        say()
        say(styled(shown.title, "bold", "blue"))
        say(styled("\n".join(wrapped(shown.advice, margin=0)), "dim"))
        for number, group in enumerate(shown.rows, shown.skipped + 1):
            _show_row(number, group)
        more = f"--page {shown.page + 1}" if len(lists) == 1 else f"--list {shown.name}"
        say(styled(shown.totals + f" More: {more}" * (shown.page < shown.pages), "dim"))


def _show_row(number: int, group: ErrorGroup) -> None:
    room = width() - len(_INDENT)
    words, thread = thread_to_read(group)
    facts = (counts_of(group), styled(group.remark, "yellow"), *facts_of(group))
    say(joined(f"{number:3}. ", styled(clipped(group.label, room), "bold")))
    say(joined(_INDENT, joined(*facts, between=" · ")))
    if len(group.signatures) > 1 and not group.is_answered:
        say(styled(_INDENT + clipped(f"Such as: {group.commonest}", room), "dim"))
    say(styled(f"{_INDENT}{words}: {thread.created_at[:10]} {thread.url}", "dim"))
