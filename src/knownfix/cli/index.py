"""`knownfix index`."""

from typing import Annotated

import typer

from knownfix.cli.databases import writing_path
from knownfix.cli.options import DatabaseOption
from knownfix.cli.progress import progress_shown
from knownfix.cli.terminal import say, warn
from knownfix.ingest.decisions import maintained
from knownfix.ingest.derive import refresh
from knownfix.ingest.workers import using_cluster
from knownfix.model.wording import counted
from knownfix.store.connection import readable

DaskOption = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="A Dask scheduler whose workers do the extraction."),
]


def index(dask: DaskOption = None, db: DatabaseOption = None) -> None:
    """Rebuild the errors, fixes and index from the stored threads, with no network."""
    path = writing_path(db)
    readable(path).close()  # a mistyped name must not become a new, empty database
    with (
        using_cluster(dask),
        progress_shown() as progress,
        maintained(path, progress, warn) as database,
    ):
        refresh(database, progress, everything=True)
        say(f"Indexed {counted(database.table('threads').count, 'thread')}.")
