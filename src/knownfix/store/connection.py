"""Opening the database, and saying in one sentence why it cannot be used."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from knownfix.exceptions import DatabaseError
from knownfix.store import stamps

if TYPE_CHECKING:
    from sqlite_utils import Database

_WAIT_SECONDS = 30
_CACHE_KIB = 64 * 1024
_CANNOT_WRITE = (sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_PERM)
_NO_ROOM = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR)
_FOREIGN = "{path} is not a knownfix database."
_SENTENCES = {
    sqlite3.SQLITE_NOTADB: _FOREIGN,
    sqlite3.SQLITE_CORRUPT: "{path} is damaged: restore a copy, or add its sources to a new file.",
    sqlite3.SQLITE_BUSY: "Another knownfix is writing to {path}: try again when it has finished.",
    sqlite3.SQLITE_FULL: "The disk that holds {path} is full: free some space and try again.",
    sqlite3.SQLITE_IOERR: "The disk that holds {path} is full or failing: check it and try again.",
    **dict.fromkeys(_CANNOT_WRITE, "{path} or its folder is read-only, or not yours to open."),
}


def readable(path: Path) -> sqlite3.Connection:
    """A connection that changes nothing, and works in a read-only folder or on a full disk."""
    with explained(path):
        if not path.is_file():
            raise DatabaseError(f"There is no database at {path}: `knownfix add` makes one.")
        try:
            conn = _open_for_reading(path, "mode=rw")
        except sqlite3.OperationalError as error:
            if _primary_code(error) not in (*_CANNOT_WRITE, *_NO_ROOM):
                raise
            # With nowhere to keep its lock file, SQLite must be told that nobody writes.
            conn = _open_for_reading(path, "immutable=1")
    return conn


@contextmanager
def writable(path: Path) -> Iterator["Database"]:
    """The database in today's format, made if it is missing. Write inside `db.atomic()`."""
    from knownfix.store.writer import Writer  # sqlite-utils is slow to import

    with explained(path):
        if path.is_dir():
            raise DatabaseError(f"{path} is a folder: name a file for the database.")
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            reason = f"Cannot make the folder {path.parent} for the database: {error.strerror}."
            raise DatabaseError(reason) from error
        with closing(sqlite3.connect(path, _WAIT_SECONDS, isolation_level=None)) as conn:
            is_current = _format_of(conn, path) == stamps.FORMAT
            conn.execute(f"PRAGMA cache_size = -{_CACHE_KIB}")
            yield Writer(conn, is_current=is_current)
            # Leave everything in the one file, so that copying it is enough.
            with suppress(sqlite3.OperationalError):
                conn.execute("PRAGMA busy_timeout = 2000")
                conn.execute("PRAGMA wal_checkpoint(TRUNCATE)")


@contextmanager
def snapshot(conn: sqlite3.Connection) -> Iterator[None]:
    """Read one state of the database, whatever a writer commits meanwhile."""
    conn.execute("SAVEPOINT snapshot")
    try:
        yield
    finally:
        if conn.in_transaction:
            conn.execute("RELEASE snapshot")


@contextmanager
def explained(path: Path) -> Iterator[None]:
    """Turn the failures of SQLite that are not our bugs into a `DatabaseError`."""
    try:
        yield
    except sqlite3.DatabaseError as error:
        if sentence := _SENTENCES.get(_primary_code(error)):
            raise DatabaseError(sentence.format(path=path)) from error
        if str(error).startswith("no such table"):
            advice = "run `knownfix index`, or restore a copy"
            raise DatabaseError(f"{path} is damaged ({error}): {advice}.") from error
        raise


def is_up_to_date(conn: sqlite3.Connection) -> bool:
    """Whether the kept and the derived tables are as this version of knownfix makes them."""
    found = conn.execute(
        "SELECT user_version, version FROM pragma_user_version, versions WHERE name = 'derived'"
    )
    return found.fetchall() == [(stamps.FORMAT, stamps.DERIVED)]


def file_of(conn: sqlite3.Connection) -> Path:
    return Path(conn.execute("PRAGMA database_list").fetchall()[0][2])


def _open_for_reading(path: Path, option: str) -> sqlite3.Connection:
    uri = f"{path.absolute().as_uri()}?{option}"
    conn = sqlite3.connect(
        uri, _WAIT_SECONDS, isolation_level=None, check_same_thread=False, uri=True
    )
    try:
        conn.execute("PRAGMA query_only = ON")
        conn.execute(f"PRAGMA cache_size = -{_CACHE_KIB}")
        if not _format_of(conn, path):
            raise DatabaseError(f"{path} is empty: `knownfix add` fills it.")
    except BaseException:
        conn.close()
        raise
    return conn


def _format_of(conn: sqlite3.Connection, path: Path) -> int:
    """The format of one of our databases, or 0 for an empty file."""
    [(application_id, stored_format, tables)] = conn.execute(
        "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_master)"
        " FROM pragma_application_id, pragma_user_version"
    )
    if application_id != stamps.APPLICATION_ID:
        if tables or application_id:
            raise DatabaseError(_FOREIGN.format(path=path))
        return 0
    if stored_format > stamps.FORMAT:
        raise DatabaseError(f"{path} was made by a newer knownfix: upgrade to open it.")
    return int(stored_format)


def _primary_code(error: sqlite3.Error) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF
