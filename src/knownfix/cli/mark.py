"""`knownfix mark`."""

from typing import Annotated

import typer

from knownfix.cli.databases import reading_path, writing_path
from knownfix.cli.options import DatabaseOption
from knownfix.cli.progress import progress_shown
from knownfix.cli.terminal import say, warn
from knownfix.exceptions import InputError
from knownfix.ingest import decisions
from knownfix.model.thread import Mark
from knownfix.share.library import copies, library_folder

_OUTCOMES: dict[Mark | None, str] = {
    "fix": "is now marked as the fix",
    "not_fix": "is now marked as not a fix",
    "hide": "is now hidden",
    None: "now has no mark",
}
_MOST_ERRORS = 10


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
        outcome = "stays hidden, and so is no fix" if stays_hidden else _OUTCOMES[marked.mark]
        say(f"{_name(marked)} in “{marked.thread_title}” {outcome}.")
        if len(results) > 1:
            say(f"To mark it there alone: --thread {marked.thread_url}")
        if fix:
            _list_errors("It counts for:", marked.solves)
            _list_errors("It does not count for (choose with --error):", marked.other_errors)


def _name(marked: decisions.Marked) -> str:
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
