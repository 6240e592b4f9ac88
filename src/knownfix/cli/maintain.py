"""The maintainers' commands: `report`, `triage`, `dismiss`, `note` and `mark`."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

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
from knownfix.ingest.database import DEFAULT_SOURCES
from knownfix.knowledge_base import KnowledgeBase
from knownfix.maintain.periods import period_called
from knownfix.maintain.problems import Problem, load_problems
from knownfix.maintain.reports import (
    ListName,
    ProblemList,
    Report,
    as_json,
    as_markdown,
    counts_of,
    facts_of,
    gist,
    load_report,
    thread_to_read,
)
from knownfix.maintain.triage import DEFAULT_PERIOD, QueueItem, draft_for, queue_of, waiting_threads
from knownfix.markup.output import code, link
from knownfix.model.answer import MOST_ADVICE
from knownfix.model.thread import Mark
from knownfix.model.wording import PRIVATE, counted
from knownfix.privacy import Privacy
from knownfix.share.library import copies, library_folder
from knownfix.sources import STANDARD_INPUT

if TYPE_CHECKING:
    from knownfix.ingest.decisions import Marked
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
    """List the errors and questions that are asked again and again, rising, or back after a fix.

    knownfix report --period quarter
    """
    chosen, covered = chosen_format(form, wants_json), period_called(period)
    public = chosen == "markdown"
    with reading(db) as conn, KnowledgeBase(file_of(conn)) as known:
        problems = load_problems(conn, source, public=public)
        loaded = load_report(conn, problems, source, covered, public=public)
        lists = loaded.lists(only or "", page, limit)
        if public:
            say("\n\n".join(as_markdown(loaded, lists, known, Privacy(conn))))
        elif chosen == "json":
            say_json(as_json(loaded, lists, known))
        else:
            shown = [one for one in lists if only or one.name not in _LISTS_ON_REQUEST]
            _show_report(loaded, shown, known)
            if loaded.problems and not only:
                say(styled(f"\nOther lists: --list {', --list '.join(_LISTS_ON_REQUEST)}", "dim"))


def triage(
    source: SourceOption = "",
    period: PeriodOption = DEFAULT_PERIOD,
    form: FormatOption = None,
    wants_json: JsonOption = False,
    wants_all: Annotated[
        bool, typer.Option("--all", help="In JSON, also the threads that have no draft.")
    ] = False,
    db: DatabaseOption = None,
) -> None:
    """List the threads that wait for an answer, those with a draft first. Nothing is posted.

    knownfix triage --period week
    """
    chosen, covered = chosen_format(form, wants_json), period_called(period)
    with reading(db) as conn, KnowledgeBase(file_of(conn)) as known:
        waiting = waiting_threads(conn, source, covered)
        if chosen == "markdown":  # a list to hand around
            waiting = [thread for thread in waiting if not thread.private]
        with progress_shown() as progress:
            queue = queue_of(conn, waiting, covered, partial(draft_for, known), progress=progress)
        privacy = Privacy(conn)
        for place, item in enumerate(queue.items):
            if chosen != "json":
                _show_waiting(item, chosen, privacy, heads_the_rest=place == queue.drafted)
            elif item.draft or wants_all:
                say_json(item.to_json())
    warn(queue.summary)
    if queue.items and chosen == "text":
        warn("To take a thread off this list: knownfix dismiss URL")
    if not queue.drafted:
        raise typer.Exit(NOTHING_FOUND)


def dismiss(
    urls: Annotated[
        list[str],
        typer.Argument(metavar="URL...", help="A thread's address, at its source or on your site."),
    ],
    undo: Annotated[bool, typer.Option("--undo", help="Put them back.")] = False,
    db: DatabaseOption = None,
) -> None:
    """Take threads off the triage queue. Lookups still find them.

    knownfix dismiss https://forum.example.org/t/disk-full/12
    """
    from knownfix.ingest import decisions  # slow to import

    path, tell = _deciding(db)
    with progress_shown() as progress:
        titles = decisions.dismiss(path, urls, undo=undo, progress=progress, tell=tell)
    for title in titles:
        say(f"“{title}” is {'no longer ' * undo}dismissed.")


def note(
    error: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="TEXT",
            help="An error, in which * stands for anything, or a question. Without it, standard"
            " input is read.",
        ),
    ] = None,
    folder: Annotated[
        Path, typer.Option("--folder", metavar="FOLDER", help="Where to write the note.")
    ] = _NOTES_FOLDER,
    db: DatabaseOption = None,
) -> None:
    """Draft a maintainer's note for an error or a question, from the best remedies so far.

    knownfix note "A '*' is not a registered object"
    """
    from knownfix.maintain.notes import draft_note

    text = " ".join(error) if error and error != ["-"] else _standard_input()
    if not text.strip():
        raise InputError("Give the error or the question that the note is for.")
    database = reading_path(db)
    with reading(database) as conn, KnowledgeBase(database) as known:
        draft, files = draft_note(conn, known, text), note_files(conn)
    path = _write_new(folder.expanduser(), draft.name, draft.text)
    say(str(path))
    found = f"{counted(draft.threads, 'thread')} and {counted(draft.fixes, 'answer')}"
    reader = "sync" if folder == _NOTES_FOLDER else f"add {path}"
    warn(f"Started from {found}. Edit it, then run `knownfix {reader}`.")
    if draft.known_fixes > MOST_ADVICE:
        warn(
            f"Its threads have {draft.known_fixes:,} fixes, so it may have several causes."
            " Everyone gets this note: say how to tell them apart, or narrow its line."
        )
    for name in draft.rivals:
        warn(f"Another note answers this already: {files.get(name, name)}")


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
    from knownfix.ingest import decisions  # slow to import

    flags: dict[Mark | None, bool] = {"fix": fix, "not_fix": not_fix, "hide": hide, None: clear}
    chosen = [word for word, given in flags.items() if given]
    if len(chosen) != 1:
        raise InputError("Give one of --fix, --not-fix, --hide and --clear.")
    path, tell = _deciding(db)
    with progress_shown() as progress:
        results = decisions.mark(
            path, url, chosen[0], errors=error or (), thread=thread, progress=progress, tell=tell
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


def _show_report(loaded: Report, lists: Sequence[ProblemList], known: KnowledgeBase) -> None:
    say("\n".join(wrapped(loaded.summary, margin=0)))
    for shown in lists if loaded.problems else ():
        say()
        say(styled(shown.title, "bold", "blue"))
        say(styled("\n".join(wrapped(shown.advice, margin=0)), "dim"))
        for number, problem in enumerate(shown.rows, shown.skipped + 1):
            _show_row(number, problem, known)
        more = f"--page {shown.page + 1}" if len(lists) == 1 else f"--list {shown.name}"
        say(styled(shown.totals + f" More: {more}" * (shown.page < shown.pages), "dim"))


def _show_row(number: int, problem: Problem, known: KnowledgeBase) -> None:
    room = width() - len(_INDENT)
    words, thread = thread_to_read(problem)
    facts = (counts_of(problem), styled(problem.remark, "yellow"), *facts_of(problem))
    say(joined(f"{number:3}. ", styled(clipped(problem.title, room), "bold")))
    say(joined(_INDENT, joined(*facts, between=" · ")))
    if len(problem.variants) > 1 and not problem.is_answered:
        say(styled(_INDENT + clipped(f"Such as: {problem.example}", room), "dim"))
    for remedy in problem.remedies(known)[:1]:
        label, text = gist(remedy)
        say(_INDENT + clipped(f"{label}{f' ({PRIVATE})' * remedy.private}: {text}", room))
    say(styled(f"{_INDENT}{words}: {thread.created_at[:10]} {thread.url}", "dim"))


def _show_waiting(item: QueueItem, form: str, privacy: Privacy, *, heads_the_rest: bool) -> None:
    thread, draft = item
    if heads_the_rest:
        say(
            "## Without a draft\n"
            if form == "markdown"
            else styled("Without a draft", "bold", "blue")
        )
    facts = [thread.created_at[:10], counted(thread.replies, "reply", "replies")]
    if form == "markdown":
        thread = privacy.public(thread, thread.source)
        title = link(code(thread.title) or "Untitled", thread.url)
        say(f"## {title}" if draft else f"- {title}, {', '.join(filter(None, facts))}")
    else:
        title = clipped(f"{'── ' * bool(draft)}{thread.title}", width())
        say(styled(title, "bold", "blue") if draft else title)
        say(styled(" · ".join(filter(None, (PRIVATE * thread.private, thread.url, *facts))), "dim"))
    if draft:  # neither indented nor wrapped, so that it can be copied as it stands
        say(f"\n{draft.reply}\n")


def _deciding(db: DatabaseOption) -> tuple[Path, Callable[[str], None]]:
    """The database for a decision, and how to say where it is kept, unless it is a pulled copy."""
    path = reading_path(db) if copies() else writing_path(db)
    is_pulled = path.absolute().is_relative_to(library_folder())
    return path, (lambda remark: None) if is_pulled else warn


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


def _marked_name(marked: "Marked") -> str:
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
