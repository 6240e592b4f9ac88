"""`knownfix remove`."""

from typing import Annotated

import typer

from knownfix.cli.options import DatabaseOption, writing_path
from knownfix.cli.progress import progress_shown
from knownfix.cli.terminal import say
from knownfix.model.wording import counted
from knownfix.store.connection import readable, writable


def remove(
    names: Annotated[
        list[str],
        typer.Argument(
            metavar="SOURCE_OR_URL",
            help="A source's name, an address that is followed, or a thread's address.",
        ),
    ],
    db: DatabaseOption = None,
) -> None:
    """Drop a source or a thread for good: no later sync brings it back.

    knownfix remove forum.example.org
    """
    from knownfix.ingest.derive import refresh
    from knownfix.ingest.sync.removing import remove_named

    readable(writing_path(db)).close()  # a missing database is not made just to stay empty
    with writable(writing_path(db)) as database, progress_shown() as progress:
        with database.atomic():
            count = sum(remove_named(database, name) for name in dict.fromkeys(names))
        refresh(database, progress)
    say(f"Removed {counted(count, 'thread')}.")
