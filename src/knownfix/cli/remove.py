"""`knownfix remove`."""

from typing import Annotated

import typer

from knownfix.cli.databases import writing_path
from knownfix.cli.library import remove_copies
from knownfix.cli.options import DatabaseOption
from knownfix.cli.progress import progress_shown
from knownfix.cli.terminal import say, warn
from knownfix.model.wording import counted
from knownfix.store.connection import readable


def remove(
    names: Annotated[
        list[str],
        typer.Argument(
            metavar="SOURCE_OR_URL",
            help="A source, a followed address, a thread, a note, a missing item or a pulled site.",
        ),
    ],
    db: DatabaseOption = None,
) -> None:
    """Remove a source or a thread. No later sync brings it back.

    knownfix remove forum.example.org
    """
    from knownfix.ingest.decisions import maintained
    from knownfix.ingest.remove import remove_all

    if not db and not (names := remove_copies(names)):
        return
    readable(writing_path(db)).close()  # a missing database is not made just to stay empty
    with progress_shown() as progress, maintained(writing_path(db), progress, warn) as database:
        removal = remove_all(database, names, progress)
    if removal.given_up:
        say(f"Gave up on {counted(removal.given_up, 'missing item')}.")
    if removal.notes:
        say(f"Removed {counted(removal.notes, 'note')}.")
    if removal.given_up + removal.notes < len(set(names)):
        say(f"Removed {counted(removal.threads, 'thread')}.")
