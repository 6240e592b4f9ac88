"""What `add` and `sync` do and say about notes."""

import sqlite3
from collections.abc import Iterator, Sequence
from pathlib import Path

from sqlite_utils import Database

from knownfix.cli.progress import progress_shown
from knownfix.cli.terminal import say, warn
from knownfix.ingest.derive import refresh
from knownfix.ingest.notes import NoteChange, sync_notes
from knownfix.model.note import Note
from knownfix.model.wording import counted
from knownfix.store.notes import count_threads, load_notes
from knownfix.store.queries.candidates import load_source_names


def update_notes(db: Database, corpus: Path) -> tuple[bool, bool]:
    """Follow the notes' files. Returns whether there were any, and whether all were good."""
    with db.atomic():
        changes, problems = sync_notes(db.conn, corpus)
    if changes:
        with progress_shown() as progress:
            refresh(db, progress)
    show_note_changes(db.conn, changes)
    for problem in problems:
        warn(str(problem))
    if problems:
        warn(f"Skipped {counted(len(problems), 'bad note')}. Any earlier version stays in use.")
    return bool(changes or problems), not problems


def show_note_changes(conn: sqlite3.Connection, changes: Sequence[NoteChange]) -> None:
    for outcome, note in changes:
        if outcome == "deleted":
            say(f"Deleted the note {note.name}, whose file has gone.")
        elif outcome != "unchanged":
            say(f"{outcome.capitalize()} the note {note.name}: {_effect(conn, note)}.")
            for doubt in _doubts(conn, note):
                warn(f"   {doubt}")
    if unchanged := sum(change.outcome == "unchanged" for change in changes):
        say(f"{counted(unchanged, 'note')} unchanged.")


def _effect(conn: sqlite3.Connection, note: Note) -> str:
    if note.ignore:
        return "its lines are no errors"
    if threads := count_threads(conn, note.name):
        return f"it {'answers' if note.body else 'joins'} {counted(threads, 'thread')}"
    return "no thread has its errors yet"


def _doubts(conn: sqlite3.Connection, note: Note) -> Iterator[str]:
    sources = load_source_names(conn)
    if sources and not any(note.is_for(name, url) for _, name, url, _ in sources):
        yield f"No source here is called {note.source}: `knownfix status` lists them."
    for other in load_notes(conn):
        is_rival = other.name != note.name and other.source == note.source
        if is_rival and (shared := set(other.errors).intersection(note.errors)):
            yield f"The note {other.name} has `{min(shared)}` too, and only one will get it."
    if not (note.body or note.ignore) and len(note.errors) == 1 and "*" not in note.errors[0]:
        yield "It has no text below its second `---`, so it answers nobody."
