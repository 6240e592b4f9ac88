"""Opening a database for reading, whichever release made it."""

import sqlite3
from pathlib import Path

from knownfix.exceptions import DatabaseError
from knownfix.model.progress import Progress, quietly
from knownfix.store.connection import explained, is_up_to_date, readable, writable


def open_up_to_date(path: Path, progress: Progress = quietly) -> sqlite3.Connection:
    """A reading connection, after migrating and indexing again if another release made it."""
    conn = readable(path)
    with explained(path):
        if is_up_to_date(conn):
            return conn
    conn.close()
    from knownfix.ingest.derive import refresh

    try:
        with writable(path) as db:
            refresh(db, progress)
    except DatabaseError as problem:
        reason = f"Another release of knownfix made this database, and it needs updating. {problem}"
        raise DatabaseError(reason) from problem
    return readable(path)
