"""The public copy of a database.

It starts empty and is given only cleaned threads and notes. Its errors, fixes and indexes are
then derived from those, so nothing that was left out can linger in them or in a free page.
"""

import sqlite3
from functools import partial
from pathlib import Path

from knownfix.ingest.derive import refresh
from knownfix.model.note import Note
from knownfix.model.progress import Progress
from knownfix.privacy import Privacy
from knownfix.publishing.cleaning import cleaned_value, public_key, public_thread
from knownfix.store import public_copy
from knownfix.store.connection import writable
from knownfix.store.moderation.hiding import purge_search_tables
from knownfix.store.moderation.notes import load_notes, save_note
from knownfix.store.public_copy import PublishCounts
from knownfix.store.queries.counts import count_sources
from knownfix.store.threads.loading import load_post_ids, load_thread
from knownfix.store.threads.sources import source_urls
from knownfix.store.threads.thread_rows import write_thread


def write_public_copy(conn: sqlite3.Connection, path: Path, progress: Progress) -> PublishCounts:
    """Write a compact file with no journal beside it. `conn` must hold one state throughout."""
    privacy = Privacy(conn)
    thread_ids, notes = public_copy.public_thread_ids(conn), _public_notes(conn)
    draft = path.with_name(f"{path.name}.draft")
    with writable(draft) as db:
        with db.atomic():
            public_copy.carry_tables(conn, db.conn, partial(cleaned_value, privacy))
            for note in notes:
                save_note(db.conn, privacy.public(note), None)
            for done, thread_id in enumerate(thread_ids):
                progress("Cleaning threads", done, len(thread_ids))
                thread = public_thread(conn, privacy, load_thread(conn, thread_id))
                # Under their old ids, so that addresses outlast a publication.
                ids = {public_key(key): id_ for key, id_ in load_post_ids(conn, thread_id).items()}
                write_thread(db.conn, thread, thread_id, ids)
        refresh(db, progress)
        with db.atomic():
            public_copy.prune_carried(db.conn)
            purge_search_tables(db.conn)
        public_copy.write_compact(db.conn, str(path.absolute()))
    draft.unlink()
    return public_copy.count_published(conn, len(notes))


def _public_notes(conn: sqlite3.Connection) -> list[Note]:
    """A source that is not here may be a private one that was never fetched."""
    urls, names = source_urls(conn), [source.name for source in count_sources(conn, public=True)]
    return [
        note
        for note in load_notes(conn)
        if not note.source or any(note.is_for(name, urls[name]) for name in names)
    ]
