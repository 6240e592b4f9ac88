"""The public copy of a database.

It starts empty and is given only cleaned threads. Its errors, fixes and indexes are then
derived from those, so nothing that was left out can linger in them or in a free page.
"""

import sqlite3
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from sqlite_utils import Database

from knownfix.ingest.derive import refresh
from knownfix.model.progress import Progress
from knownfix.model.thread import Thread
from knownfix.publishing.cleaning import cleaned, public_key
from knownfix.publishing.withholding import Withheld
from knownfix.redaction import redacted
from knownfix.store.connection import writable
from knownfix.store.loading import load_thread
from knownfix.store.saving import write_thread


@dataclass(frozen=True, slots=True)
class PublishCounts:
    threads: int
    private_threads: int
    hidden_posts: int


def write_public_copy(conn: sqlite3.Connection, path: Path, progress: Progress) -> PublishCounts:
    """Write a compact file with no journal beside it. `conn` must hold one state throughout."""
    withheld = Withheld(conn)
    with writable(path.with_suffix(".draft")) as db:
        with db.atomic():
            for thread_id, thread in _public_threads(conn, withheld, progress):
                # Under its old id, so that the address of its page outlasts a publication.
                write_thread(db.conn, cleaned(thread), thread_id)
            _copy_marks(conn, db)
            _copy_licences(conn, db)
        refresh(db, progress)
        for table in db.tables:
            table.optimize()  # joins the pieces of its full-text index, if it has one
        db.conn.execute("VACUUM INTO ?", [str(path.absolute())])
        published = db.table("threads").count
    return PublishCounts(published, withheld.private_threads, withheld.hidden_posts)


def _public_threads(
    conn: sqlite3.Connection, withheld: Withheld, progress: Progress
) -> Iterator[tuple[int, Thread]]:
    rows = conn.execute("SELECT id FROM threads WHERE NOT private ORDER BY id").fetchall()
    for done, (thread_id,) in enumerate(rows):
        progress("Cleaning threads", done, len(rows))
        if thread := withheld.taken_from(load_thread(conn, thread_id)):
            yield thread_id, thread


def _copy_marks(conn: sqlite3.Connection, db: Database) -> None:
    marks = conn.execute("SELECT thread_id, post_key, mark, created_at FROM marks")
    db.conn.executemany(
        "INSERT INTO marks (thread_id, post_key, mark, created_at)"
        " SELECT thread_id, key, ?, ? FROM posts WHERE thread_id = ? AND key = ?",
        [(mark, at, thread_id, public_key(key)) for thread_id, key, mark, at in marks],
    )


def _copy_licences(conn: sqlite3.Connection, db: Database) -> None:
    licences = conn.execute("SELECT licence, name FROM sources")
    db.conn.executemany(
        "UPDATE sources SET licence = ? WHERE name = ?",
        [(redacted(licence), redacted(name)) for licence, name in licences],
    )
