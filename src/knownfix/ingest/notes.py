"""Store notes, and queue the threads that a changed note affects to be derived again."""

import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Literal, NamedTuple

from knownfix.exceptions import InputError
from knownfix.extract.notes import Entry, folded
from knownfix.model.note import NOTE_SCHEME, Note, NoteFile
from knownfix.sources import notes as note_format
from knownfix.sources.archives import describe_damage
from knownfix.sources.document import Document, Problem
from knownfix.sources.fields import clean
from knownfix.store import notes as stored
from knownfix.store.pending import mark_pending
from knownfix.store.redirects import remember_errors_of

_NoteOutcome = Literal["added", "updated", "unchanged", "deleted"]

# Among fewer threads than this, most may well have one error.
_ENOUGH_THREADS = 100


class NoteChange(NamedTuple):
    outcome: _NoteOutcome
    note: Note


class NoteChanges(NamedTuple):
    changes: list[NoteChange]
    problems: list[Problem]


def store_notes(
    conn: sqlite3.Connection, files: Sequence[NoteFile], deleted: Iterable[str] = ()
) -> NoteChanges:
    """Inside a transaction, which `refresh` must follow. A refused note keeps its old text."""
    before = {note.name: note for note in stored.load_notes(conn)}
    paths, result, deleted = stored.note_files(conn), NoteChanges([], []), set(deleted)
    named = list(_named(files, before, paths))
    fresh = [
        one.note
        for one in named
        if _match_rules(one.note) != _match_rules(before.get(one.note.name))
    ]
    old = [before[name] for name in {*deleted, *(note.name for note in fresh)} if name in before]
    matches = _NoteMatches(conn, [*old, *fresh])
    for one in named:
        note, was = one.note, before.get(one.note.name)
        deleted.discard(note.name)
        if _match_rules(note) != _match_rules(was):
            if problem := matches.refusal(one):
                result.problems.append(problem)
                continue
            matches.mark_threads(note, was)
        stored.save_note(conn, note, _file_of(one))
        outcome: _NoteOutcome = "unchanged" if note == was else "updated" if was else "added"
        result.changes.append(NoteChange(outcome, note))
    for name in sorted(deleted):
        stored.delete_note(conn, name)
        matches.mark_threads(before[name])
        result.changes.append(NoteChange("deleted", before[name]))
    return result


def remove_note(conn: sqlite3.Connection, address: str) -> None:
    """Inside a transaction, which `refresh` must follow."""
    name = address.removeprefix(NOTE_SCHEME)
    if not stored.load_note(conn, name):
        raise InputError(f"There is no note called {name}.")
    store_notes(conn, [], [name])


def sync_notes(conn: sqlite3.Connection, corpus: Path) -> NoteChanges:
    """Read the corpus's notes and every stored note's file. A note lasts as long as its file."""
    paths = stored.note_files(conn)
    listed = {path.resolve(): path for path in files_in(corpus)}
    others = [path for path in paths.values() if path.is_file() and path not in listed]
    found = [item for path in (*others, *listed.values()) for item in _read(path)]
    problems = [item for item in found if isinstance(item, Problem)]
    bad = {note_format.name_of(problem.where.rpartition(":")[0]) for problem in problems}
    # With no folder in sight, this is rather a copy of the database on another machine.
    gone = [
        name
        for name, path in paths.items()
        if not path.is_file() and (path.parent.is_dir() or corpus.is_dir()) and name not in bad
    ]
    changes, refused = store_notes(conn, [one for one in found if isinstance(one, NoteFile)], gone)
    return NoteChanges(changes, problems + refused)


def files_in(corpus: Path) -> list[Path]:
    folder = corpus / note_format.FOLDER
    return [
        path
        for path in sorted(folder.rglob("*"))
        if note_format.has_name_of_note(path)
        and path.is_file()
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
    ]


def _read(path: Path) -> Iterator[NoteFile | Problem]:
    try:
        yield from note_format.read(Document(clean(str(path)), path.read_bytes()))
    except OSError as error:
        yield Problem(f"{path}:1", describe_damage(error))


def _file_of(one: NoteFile) -> Path | None:
    """None for a pipe, an archive or a compressed file."""
    path = Path(one.where)
    is_plain = path.suffix.lower() in (*note_format.SUFFIXES, ".txt")
    return path.resolve() if is_plain and path.is_file() else None


def _named(
    files: Sequence[NoteFile], before: Mapping[str, Note], paths: Mapping[str, Path]
) -> Iterable[NoteFile]:
    """Each under a name of its own. A moved file keeps its name, and so does a copy."""
    names = {path: name for name, path in paths.items()}
    taken = {name: before[name] for name, path in paths.items() if path.is_file()}
    named: dict[str, NoteFile] = {}
    for one in files:
        path, note = _file_of(one), one.note
        choices = (f"{note.name}-{number}" if number > 1 else note.name for number in count(1))
        free = (name for name in choices if name not in taken or _is_copy(note, taken[name]))
        name = (path and names.get(path)) or next(free)
        taken[name] = note
        named[name] = one._replace(note=replace(note, name=name))
    return named.values()


def _is_copy(note: Note, other: Note) -> bool:
    return note.source == other.source and not set(note.errors).isdisjoint(other.errors)


def _match_rules(note: Note | None) -> object:
    """The fields that decide which errors belong to a note."""
    return note and (note.errors, note.ignore, bool(note.body), note.source)


class _NoteMatches:
    """Which threads may have each entry of some notes, from one pass over all their text."""

    def __init__(self, conn: sqlite3.Connection, notes: Sequence[Note]) -> None:
        self._conn = conn
        entries = {example: Entry(example) for note in notes for example in note.errors}
        self._candidates: dict[str, list[int]] = {example: [] for example in entries}
        self._matches: Counter[str] = Counter()
        self._threads = 0
        for thread_id, text in stored.thread_texts(conn) if entries else ():
            self._threads += 1
            lower_case = text.lower()
            for example, entry in entries.items():
                if entry.may_be_in(lower_case):
                    self._candidates[example].append(thread_id)
                    lines = (line for line in lower_case.split("\n") if entry.may_be_in(line))
                    self._matches[example] += any(map(entry.literal.span, map(folded, lines)))

    def refusal(self, one: NoteFile) -> Problem | None:
        """Refuse a line that most threads have, unless the note only ignores it."""
        if one.note.ignore or self._threads < _ENOUGH_THREADS:
            return None
        for example, line in zip(one.note.errors, one.lines, strict=True):
            if 2 * (matches := self._matches[example]) > self._threads:
                matched = f"{matches:,} of the {self._threads:,} threads"
                return Problem(f"{one.where}:{line}", note_format.too_broad(example, matched))
        return None

    def mark_threads(self, *notes: Note | None) -> None:
        for example in (example for note in notes if note for example in note.errors):
            for thread_id in self._candidates[example]:
                remember_errors_of(self._conn, thread_id)
                mark_pending(self._conn, thread_id)
