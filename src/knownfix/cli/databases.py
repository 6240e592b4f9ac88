"""Which database a command means."""

import shlex
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from knownfix.cli.progress import progress_shown
from knownfix.cli.terminal import warn
from knownfix.exceptions import InputError
from knownfix.ingest.database import open_as_declared
from knownfix.store.connection import explained, snapshot

DATABASE_VARIABLE = "KNOWNFIX_DB"
DEFAULT_DATABASE = Path("index/knownfix.db")


def writing_path(db: Path | None) -> Path:
    return (db or DEFAULT_DATABASE).expanduser()


def reading_path(db: Path | None) -> Path:
    """The named database, else the default one, else the one pulled site, else the examples."""
    if db or DEFAULT_DATABASE.exists():
        return writing_path(db)
    from knownfix.ingest.bundle import examples_database
    from knownfix.share.library import copies

    missing = f"No database at {DEFAULT_DATABASE}"
    match copies():
        case []:
            warn(f"{missing}, so this uses the bundled examples.")
            return examples_database()
        case [copy]:
            warn(f"{missing}, so this uses your copy of {copy.site}.")
            return copy.path
        case several:
            choices = "".join(f"\n  {c.site}: --db {shlex.quote(str(c.path))}" for c in several)
            raise InputError(f"{missing}. Choose one of the sites that you pulled:{choices}")


@contextmanager
def reading(db: Path | None) -> Iterator[sqlite3.Connection]:
    """One unchanging state of the database that a reading command means."""
    path = reading_path(db)
    with progress_shown() as progress:
        conn = open_as_declared(path, progress)
    with closing(conn), explained(path), snapshot(conn):
        yield conn
