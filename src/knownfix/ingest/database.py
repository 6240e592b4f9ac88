"""Open a database for reading: upgrade it first, and apply `private = true` settings."""

import sqlite3
from collections.abc import Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import TYPE_CHECKING

from knownfix.exceptions import DatabaseError
from knownfix.model.progress import Progress, quietly
from knownfix.store import subscriptions
from knownfix.store.connection import (
    check_derived_schema,
    data_version,
    explained,
    is_up_to_date,
    readable,
    snapshot,
    writable,
)
from knownfix.store.subscriptions import make_private
from knownfix.store.threads import source_urls, threads_in

if TYPE_CHECKING:
    from knownfix.ingest.config import SourceConfig


DEFAULT_SOURCES = Path("corpus/sources.toml")


class Declarations:
    """The `private` settings of the default sources file, and of any that a sync has read."""

    def __init__(self, database: Path) -> None:
        self._database, self._default = database.absolute(), DEFAULT_SOURCES.absolute()
        self._applied: object = None

    def apply(self, conn: sqlite3.Connection) -> None:
        """Call it outside a transaction. It is cheap while nothing has changed."""
        files = (self._default, *subscriptions.source_files(conn))
        found = {file: file.stat() for file in files if file.is_file()}
        state = data_version(conn), [(f, s.st_mtime_ns, s.st_size) for f, s in found.items()]
        if found and state != self._applied:
            from knownfix.ingest.config import read_configs  # most lookups have no such file

            configs = [config for file in found for config in read_configs(file)]
            if thread_ids := declared_private(conn, configs):
                _make_private(self._database, thread_ids)
        self._applied = state


def open_as_declared(path: Path, progress: Progress = quietly) -> sqlite3.Connection:
    """A reading connection, after applying the database's sources files."""
    with explained(path), ExitStack() as unless_returned:
        conn = unless_returned.enter_context(closing(open_up_to_date(path, progress)))
        Declarations(path).apply(conn)
        unless_returned.pop_all()
        return conn


def declared_private(conn: sqlite3.Connection, configs: Sequence["SourceConfig"]) -> list[int]:
    """The threads that these entries call private, and that are still public."""
    names = {_source_at(conn, config.url) for config in configs if config.private}
    return [i for name in names for i in threads_in(conn, name, public_only=True)]


def _make_private(path: Path, thread_ids: Sequence[int]) -> None:
    try:
        with writable(path) as db, db.atomic():
            make_private(db.conn, thread_ids, "private")
    except DatabaseError as problem:
        reason = f"A source is newly declared private, and that must be stored first. {problem}"
        raise DatabaseError(reason) from problem


def _source_at(conn: sqlite3.Connection, address: str) -> str:
    """The name of the stored source that this address is part of, without asking the site."""
    followed = [s for s in subscriptions.subscriptions(conn) if s.kind]
    for subscription in followed:
        if address.rstrip("/") in (subscription.address, subscription.spelling.rstrip("/")):
            return subscription.source
    from knownfix.sources.sites import locate  # slow to import

    located = locate(address)
    place = _place(located[1].address if located else address)
    above = {
        _place(url): name
        for name, url in source_urls(conn).items()
        if url and place.startswith(_place(url))
    }
    if above:
        return above[max(above, key=len)]
    return located[1].source if located else ""


def _place(url: str) -> str:
    return url.lower().partition("://")[2].removeprefix("www.").rstrip("/") + "/"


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
