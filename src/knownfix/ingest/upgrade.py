"""Opening a database for reading, whichever release made it."""

import sqlite3
from contextlib import ExitStack, closing
from pathlib import Path

from knownfix.exceptions import DatabaseError
from knownfix.model.progress import Progress, quietly
from knownfix.store.connection import (
    check_derived_schema,
    explained,
    is_up_to_date,
    readable,
    snapshot,
    writable,
)


def open_up_to_date(path: Path, progress: Progress = quietly) -> sqlite3.Connection:
    """A reading connection, after migrating and indexing again if another release made it."""
    with explained(path), ExitStack() as unless_returned:
        conn = unless_returned.enter_context(closing(readable(path)))
        with snapshot(conn):
            if is_up_to_date(conn):
                check_derived_schema(conn)
                unless_returned.pop_all()
                return conn
    from knownfix.ingest.derive import refresh

    try:
        with writable(path) as db:
            refresh(db, progress)
    except DatabaseError as problem:
        reason = f"Another release of knownfix made this database, and it needs updating. {problem}"
        raise DatabaseError(reason) from problem
    return readable(path)
