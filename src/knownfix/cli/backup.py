"""`knownfix backup`."""

from pathlib import Path
from typing import Annotated

import typer

from knownfix.cli.databases import writing_path
from knownfix.cli.options import DatabaseOption
from knownfix.cli.terminal import say
from knownfix.store.files import write_backup


def backup(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="Where to write the copy.")],
    db: DatabaseOption = None,
) -> None:
    """Copy the whole database, with its marks and sync state. Safe during a sync."""
    path = writing_path(db)
    write_backup(path, file.expanduser())
    say(f"Copied {path} to {file}.")
