"""Open the database, and say in one sentence why it cannot be used."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from json import JSONDecodeError
from pathlib import Path
from typing import TYPE_CHECKING

from knownfix.exceptions import DatabaseError, InternalError, bugs_reported
from knownfix.store import schema, stamps

if TYPE_CHECKING:
    from sqlite_utils import Database


_WAIT_SECONDS = 30
_PAGE_BYTES = 16 * 1024
_CACHE_KIB = 64 * 1024
_STEPS_BETWEEN_SIGNALS = 1_000_000
_CANNOT_WRITE = (sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_PERM)
_NO_ROOM = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR)
_FOREIGN = "{path} is not a knownfix database."
_UNREADABLE = "SQLite cannot read all of it"
_RESTORE = "restore a copy, or add its sources to a new file"
_REINDEX = "run `knownfix index` to mend it"
_SENTENCES = {
    sqlite3.SQLITE_NOTADB: _FOREIGN,
    sqlite3.SQLITE_CORRUPT: f"{{path}} is damaged: {_RESTORE}.",
    sqlite3.SQLITE_BUSY: "Another knownfix is writing to {path}: try again when it has finished.",
    sqlite3.SQLITE_FULL: "The disk that holds {path} is full: free some space and try again.",
    sqlite3.SQLITE_IOERR: "The disk that holds {path} is full or failing: check it and try again.",
    **dict.fromkeys(_CANNOT_WRITE, "{path} or its folder is read-only, or not yours to open."),
}


# Somebody is waiting for the message, so a very large file is not read to its end.
_SCAN_SECONDS = 5
_STEPS_BETWEEN_CLOCKS = 10_000


class DamagedIndexError(Exception):
    """A stored array of the search index is cut short, or points outside its segment."""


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
            _configure(conn)
            is_migrated = _has_tables(conn, path) and _is_migrated(conn)
            yield Writer(conn, _WAIT_SECONDS, is_migrated=is_migrated)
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
    """Say what went wrong while this database was in use: its file, its disk, or our code."""
    with bugs_reported():
        try:
            yield
        except DamagedIndexError as error:
            raise _damaged(path, "its index has a bad value", _REINDEX) from error
        except (sqlite3.Error, JSONDecodeError) as error:
            if _primary_code(error) == sqlite3.SQLITE_INTERRUPT:
                raise KeyboardInterrupt from error
            if sentence := _SENTENCES.get(_primary_code(error)):
                raise DatabaseError(sentence.format(path=path)) from error
            raise _find_damage(path) or InternalError.of(error) from error


def is_up_to_date(conn: sqlite3.Connection) -> bool:
    """Whether this version of knownfix made the kept and the derived tables."""
    return _is_migrated(conn) and _derived_version(conn) == stamps.DERIVED


def check_derived_schema(conn: sqlite3.Connection) -> None:
    """Call before using the derived tables of a database that is up to date."""
    if fault := schema.derived_fault(conn):
        raise _damaged(file_of(conn), fault, _REINDEX)


def is_intact(conn: sqlite3.Connection) -> bool:
    """Read every page, to learn of damage now and not during a lookup."""
    return conn.execute("PRAGMA quick_check(1)").fetchall() == [("ok",)]


def data_version(conn: sqlite3.Connection) -> int:
    """A number that changes whenever another connection commits."""
    [(version,)] = conn.execute("PRAGMA data_version")
    return int(version)


def file_of(conn: sqlite3.Connection) -> Path:
    return Path(conn.execute("PRAGMA database_list").fetchall()[0][2])


def journals_of(path: Path) -> list[Path]:
    """The files that SQLite may keep beside a database."""
    return [path.with_name(f"{path.name}-{ending}") for ending in ("wal", "shm", "journal")]


def remove_journals(path: Path) -> None:
    """Call before replacing a database, or SQLite would lay the old one's journal over the new."""
    for journal in journals_of(path):
        journal.unlink(missing_ok=True)


def _open_for_reading(path: Path, option: str) -> sqlite3.Connection:
    uri = f"{path.absolute().as_uri()}?{option}"
    conn = sqlite3.connect(
        uri, _WAIT_SECONDS, isolation_level=None, check_same_thread=False, uri=True
    )
    try:
        conn.execute("PRAGMA query_only = ON")
        _configure(conn)
        if not _has_tables(conn, path):
            raise DatabaseError(f"{path} is empty: `knownfix add` fills it.")
    except BaseException:
        conn.close()
        raise
    return conn


def _configure(conn: sqlite3.Connection) -> None:
    # Posts are long, and leave less of a larger page empty. Only a new file takes this, and it
    # comes first because SQLite turns the cache's size into a count of pages.
    conn.execute(f"PRAGMA page_size = {_PAGE_BYTES}")
    conn.execute(f"PRAGMA cache_size = -{_CACHE_KIB}")
    # Python hears Ctrl-C only while it runs, so give it a turn during a long statement.
    conn.set_progress_handler(lambda: 0, _STEPS_BETWEEN_SIGNALS)


def _has_tables(conn: sqlite3.Connection, path: Path) -> bool:
    """False for an empty file. Refuses any other whose kept tables we cannot use."""
    with snapshot(conn):
        [(application_id,)] = conn.execute("PRAGMA application_id")
        if application_id != stamps.APPLICATION_ID:
            if application_id or conn.execute("SELECT 1 FROM sqlite_master").fetchall():
                raise DatabaseError(_FOREIGN.format(path=path))
            return False
        [(stored_format,)] = conn.execute("PRAGMA user_version")
        if stored_format <= stamps.FORMAT and (fault := schema.kept_fault(conn)):
            raise _damaged(path, fault, _RESTORE)
        if stored_format > stamps.FORMAT or _derived_version(conn) > stamps.DERIVED:
            raise DatabaseError(f"{path} was made by a newer knownfix: upgrade to open it.")
    return True


def _is_migrated(conn: sqlite3.Connection) -> bool:
    return set(schema.migrations_had(conn) or ()) == schema.later_migrations().keys()


def _derived_version(conn: sqlite3.Connection) -> int:
    [(version,)] = conn.execute("SELECT total(version) FROM versions WHERE name = 'derived'")
    return int(version)


def _primary_code(error: Exception) -> int:
    if isinstance(error, sqlite3.OperationalError) and "not decode to UTF-8" in str(error):
        return sqlite3.SQLITE_CORRUPT  # Python finds this damage itself, and gives it no code
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


def _damaged(path: Path, fault: str, advice: str) -> DatabaseError:
    return DatabaseError(f"{path} is damaged ({fault}): {advice}.")


def _find_damage(path: Path) -> DatabaseError | None:
    """The first fault that a few seconds of reading can show."""
    deadline = time.monotonic() + _SCAN_SECONDS
    try:
        with closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)) as conn:
            conn.set_progress_handler(lambda: time.monotonic() > deadline, _STEPS_BETWEEN_CLOCKS)
            with snapshot(conn):
                return next((_damaged(path, *fault) for fault in _faults(conn)), None)
    except sqlite3.OperationalError:  # out of time, or it cannot be opened now
        return None
    except (sqlite3.DatabaseError, UnicodeDecodeError):
        return _damaged(path, _UNREADABLE, _RESTORE)


def _faults(conn: sqlite3.Connection) -> Iterator[tuple[str, str]]:
    """Each fault, with what to do about it."""
    if is_up_to_date(conn) and (fault := schema.derived_fault(conn)):
        yield fault, _REINDEX
    derived = schema.derived_tables()
    for table in (*derived, *schema.kept_tables()):
        is_bad = " OR ".join(_bad_values(conn, table))
        if is_bad and conn.execute(f"SELECT 1 FROM {table} WHERE {is_bad}").fetchone():
            yield f"the table {table} has a bad value", _REINDEX if table in derived else _RESTORE
    if not is_intact(conn):
        yield _UNREADABLE, _RESTORE


def _bad_values(conn: sqlite3.Connection, table: str) -> Iterator[str]:
    """The conditions that no row of this table meets as knownfix wrote it."""
    columns = conn.execute(
        "SELECT name, lower(type) FROM pragma_table_info(?) WHERE type != ''", [table]
    )
    for name, declared in columns:
        yield f"typeof(\"{name}\") NOT IN ('{declared}', 'null')"
        if name in schema.JSON_LIST_COLUMNS and declared == "text":
            yield f"NOT json_valid({name})"
