"""The maintainers' commands: `report`, `triage`, `note` and `mark`."""

from collections.abc import Sequence
from itertools import count
from pathlib import Path
from typing import Annotated

import typer

from knownfix.cli.logs import open_log
from knownfix.cli.options import (
    DatabaseOption,
    FormatOption,
    JsonOption,
    PeriodOption,
    SourceOption,
    chosen_format,
    reading,
    reading_path,
    writing_path,
)
from knownfix.cli.terminal import (
    NOTHING_FOUND,
    clipped,
    joined,
    progress_shown,
    say,
    say_json,
    styled,
    warn,
    width,
    wrapped,
)
from knownfix.exceptions import InputError
from knownfix.ingest import decisions
from knownfix.ingest.database import DEFAULT_SOURCES
from knownfix.knowledge_base import KnowledgeBase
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
from knownfix.maintain.triage import (
    DEFAULT_PERIOD,
    ReplyDraft,
    drafts_for,
    summary,
    waiting_threads,
)
from knownfix.markup.output import code, link
from knownfix.model.note import NOTE_SCHEME
from knownfix.model.thread import Mark
from knownfix.model.wording import PRIVATE, counted
from knownfix.privacy import Privacy
from knownfix.share.library import copies, library_folder
from knownfix.sources.document import STANDARD_INPUT
from knownfix.store.connection import file_of
from knownfix.store.notes import note_files

_INDENT = " " * 5
# These repeat much of the others, and would push them off the screen.
_LISTS_ON_REQUEST = ("unfixed", "most-reported")
_NOTES_FOLDER = DEFAULT_SOURCES.with_name("notes")
_MARK_OUTCOMES: dict[Mark | None, str] = {
    "fix": "is now marked as the fix",
    "not_fix": "is now marked as not a fix",
    "hide": "is now hidden",
    None: "now has no mark",
}
_MOST_ERRORS = 10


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
        _show_report(
            loaded, [shown for shown in lists if only or shown.name not in _LISTS_ON_REQUEST]
        )
        if loaded.groups and not only:
            say(styled(f"\nOther lists: --list {', --list '.join(_LISTS_ON_REQUEST)}", "dim"))


def triage(
    source: SourceOption = "",
    period: PeriodOption = DEFAULT_PERIOD,
    form: FormatOption = None,
    wants_json: JsonOption = False,
    db: DatabaseOption = None,
) -> None:
    """Draft replies to the unanswered threads whose answer is known. Nothing is posted.

    knownfix triage --period week
    """
    chosen, covered = chosen_format(form, wants_json), period_called(period)
    drafted = 0
    with reading(db) as conn, KnowledgeBase(file_of(conn)) as known:
        waiting = waiting_threads(conn, source, covered)
        if chosen == "markdown":  # a list to hand around
            waiting = [thread for thread in waiting if not thread.private]
        for draft in drafts_for(waiting, known, conn):
            _show_draft(draft, chosen, Privacy(conn))
            drafted += 1
    warn(summary(len(waiting), drafted, covered))
    if not drafted:
        raise typer.Exit(NOTHING_FOUND)


def note(
    error: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="ERROR",
            help="Its line, in which * stands for anything. Without it, standard input is read.",
        ),
    ] = None,
    folder: Annotated[
        Path, typer.Option("--folder", metavar="FOLDER", help="Where to write the note.")
    ] = _NOTES_FOLDER,
    db: DatabaseOption = None,
) -> None:
    """Draft a maintainer's note that answers an error, from the best fixes so far.

    knownfix note "A '*' is not a registered object"
    """
    from knownfix.maintain.notes import draft_note

    text = " ".join(error) if error and error != ["-"] else _standard_input()
    if not text.strip():
        raise InputError("Give the error that the note is for.")
    database = reading_path(db)
    with KnowledgeBase(database) as known:
        answer = known.similar(text)
    with reading(database) as conn:
        draft, files = draft_note(conn, text, answer), note_files(conn)
    path = _write_new(folder.expanduser(), draft.name, draft.text)
    say(str(path))
    found = f"{counted(draft.threads, 'thread')} and {counted(draft.fixes, 'answer')}"
    reader = "sync" if folder == _NOTES_FOLDER else f"add {path}"
    warn(f"Started from {found}. Edit it, then run `knownfix {reader}`.")
    if draft.unquoted:
        warn(
            f"Its threads have {draft.fixes + draft.unquoted:,} fixes, so it may have several"
            " causes. Everyone gets this note: say how to tell them apart, or narrow its line."
        )
    for name in (r.url.removeprefix(NOTE_SCHEME) for r in answer.results if r.is_note):
        warn(f"Another note answers this error already: {files.get(name, name)}")


def mark(
    url: Annotated[
        str,
        typer.Argument(
            metavar="POST_URL",
            help="The address of a post, at its source or on your site, or of a pull request"
            " or commit.",
        ),
    ],
    fix: Annotated[bool, typer.Option("--fix", help="This is the fix.")] = False,
    not_fix: Annotated[bool, typer.Option("--not-fix", help="It is not a fix.")] = False,
    hide: Annotated[bool, typer.Option("--hide", help="Never show or publish it.")] = False,
    clear: Annotated[bool, typer.Option("--clear", help="Take its mark away.")] = False,
    error: Annotated[
        list[str] | None,
        typer.Option(metavar="TEXT", help="Part of an error that the fix is for. Repeatable."),
    ] = None,
    thread: Annotated[
        str | None,
        typer.Option(metavar="URL", help="Mark a pull request or commit in this thread only."),
    ] = None,
    db: DatabaseOption = None,
) -> None:
    """Mark a post or a change as the fix or as not a fix, or hide a post.

    knownfix mark https://forum.example.org/t/disk-full/12/3 --fix
    """
    flags: dict[Mark | None, bool] = {"fix": fix, "not_fix": not_fix, "hide": hide, None: clear}
    chosen = [word for word, given in flags.items() if given]
    if len(chosen) != 1:
        raise InputError("Give one of --fix, --not-fix, --hide and --clear.")
    path = reading_path(db) if copies() else writing_path(db)
    is_pulled = path.absolute().is_relative_to(library_folder())
    with progress_shown() as progress:
        results = decisions.mark(
            path,
            url,
            chosen[0],
            errors=error or (),
            thread=thread,
            progress=progress,
            tell=(lambda remark: None) if is_pulled else warn,
        )
    for marked in results:
        stays_hidden = marked.mark != chosen[0]
        outcome = "stays hidden, and so is no fix" if stays_hidden else _MARK_OUTCOMES[marked.mark]
        say(f"{_marked_name(marked)} in “{marked.thread_title}” {outcome}.")
        if len(results) > 1:
            say(f"To mark it there alone: --thread {marked.thread_url}")
        if fix:
            _list_errors("It counts for:", marked.solves)
            _list_errors("It does not count for (choose with --error):", marked.other_errors)


def _show_report(loaded: Report, lists: Sequence[ErrorList]) -> None:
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


def _show_draft(draft: ReplyDraft, form: str, privacy: Privacy) -> None:
    thread = draft.thread
    if form == "json":
        say_json(draft.to_json())
        return
    if form == "markdown":
        thread = privacy.public(thread, thread.source)
        say(f"## {link(code(thread.title) or 'Untitled', thread.url)}")
    else:
        replies = counted(thread.replies, "reply", "replies")
        facts = (PRIVATE * thread.private, thread.url, thread.created_at[:10], replies)
        say(styled(clipped(f"── {thread.title}", width()), "bold", "blue"))
        say(styled(" · ".join(filter(None, facts)), "dim"))
    # Neither indented nor wrapped, so that it can be copied as it stands.
    say(f"\n{draft.reply}\n")


def _standard_input() -> str:
    with open_log(STANDARD_INPUT) as log:
        return "".join(log)


def _write_new(folder: Path, name: str, text: str) -> Path:
    """Write the note under the first name that no file has."""
    folder.mkdir(parents=True, exist_ok=True)
    numbers = count(2)
    path = folder / f"{name}.md"
    while True:
        try:
            with path.open("x", encoding="utf-8", errors="replace") as file:
                file.write(text)
        except FileExistsError:
            path = folder / f"{name}-{next(numbers)}.md"
        else:
            return path


def _marked_name(marked: decisions.Marked) -> str:
    if marked.post is None:
        return marked.url
    return f"Post {marked.post} by {marked.author}" if marked.author else f"Post {marked.post}"


def _list_errors(heading: str, lines: tuple[str, ...]) -> None:
    if lines:
        say(heading)
    for line in lines[:_MOST_ERRORS]:
        say(f"  {line}")
    if more := lines[_MOST_ERRORS:]:
        say(f"  … and {len(more):,} more")
