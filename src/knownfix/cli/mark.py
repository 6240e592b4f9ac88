"""`knownfix mark`."""

from typing import Annotated

import typer

from knownfix.cli.options import DatabaseOption, writing_path
from knownfix.cli.progress import progress_shown
from knownfix.cli.terminal import say
from knownfix.exceptions import InputError
from knownfix.ingest.derive import refresh
from knownfix.model.thread import Mark
from knownfix.store.connection import readable, writable
from knownfix.store.marks import set_mark

_OUTCOMES: dict[Mark | None, str] = {
    "fix": "is now marked as the fix",
    "not_fix": "is now marked as not a fix",
    "hide": "is now hidden",
    None: "now has no mark",
}


def mark(
    url: Annotated[str, typer.Argument(metavar="POST_URL", help="The post's own address.")],
    fix: Annotated[bool, typer.Option("--fix", help="This post is the fix.")] = False,
    not_fix: Annotated[bool, typer.Option("--not-fix", help="It is not a fix.")] = False,
    hide: Annotated[bool, typer.Option("--hide", help="Never show or publish it.")] = False,
    clear: Annotated[bool, typer.Option("--clear", help="Take its mark away.")] = False,
    db: DatabaseOption = None,
) -> None:
    """Correct what was inferred about a post, with a moderator's word.

    knownfix mark https://forum.example.org/t/disk-full/12/3 --fix
    """
    flags: dict[Mark | None, bool] = {"fix": fix, "not_fix": not_fix, "hide": hide, None: clear}
    chosen = [word for word, given in flags.items() if given]
    if len(chosen) != 1:
        raise InputError("Give one of --fix, --not-fix, --hide and --clear.")
    path = writing_path(db)
    readable(path).close()  # a mistyped name must not become a new, empty database
    with writable(path) as database, progress_shown() as progress:
        thread, post = set_mark(database, url, chosen[0])
        refresh(database, progress)
    author = f" by {post.author}" if post.author else ""
    say(f"Post {post.number}{author} in “{thread.title}” {_OUTCOMES[chosen[0]]}.")
