"""Storing notes, and having the threads derived again that a change to them concerns."""

import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Literal, NamedTuple

from knownfix.model.note import Note, NoteFile
from knownfix.notes import file as note_format
from knownfix.notes.entry import Entry, folded
from knownfix.sources.document import Document, Problem
from knownfix.sources.streams import describe_damage
from knownfix.store import notes as stored
from knownfix.store.pending import mark_pending

Outcome = Literal["added", "updated", "unchanged", "deleted"]

# Among fewer threads than this, most may well have one error.
_ENOUGH_THREADS = 100


class NoteChange(NamedTuple):
    outcome: Outcome
    note: Note


class NoteChanges(NamedTuple):
    changes: list[NoteChange]
    problems: list[Problem]


def store_notes(
    conn: sqlite3.Connection, files: Sequence[NoteFile], deleted: Iterable[str] = ()
) -> NoteChanges:
    """Inside a transaction, which `refresh` must follow. A refused note leaves its old self."""
    before = {note.name: note for note in stored.load_notes(conn)}
    paths, result, deleted = stored.note_files(conn), NoteChanges([], []), set(deleted)
    named = list(_named(files, before, paths))
    fresh = [one for one in named if _reach(one.note) != _reach(before.get(one.note.name))]
    old = [before[name] for name in {*deleted, *(one.note.name for one in fresh)} if name in before]
    survey = _Survey(conn, [*old, *(one.note for one in fresh)])
    for one in named:
        name = one.note.name
        deleted.discard(name)
        if one in fresh and (problem := survey.refusal(one)):
            result.problems.append(problem)
            continue
        if one in fresh:
            survey.mark_threads(one.note, before.get(name))
        stored.save_note(conn, one.note, _file_of(one))
        outcome: Outcome = "unchanged" if before.get(name) == one.note else "updated"
        result.changes.append(NoteChange(outcome if name in before else "added", one.note))
    for name in sorted(deleted):
        stored.delete_note(conn, name)
        survey.mark_threads(before[name])
        result.changes.append(NoteChange("deleted", before[name]))
    return result


def sync_notes(conn: sqlite3.Connection, corpus: Path) -> NoteChanges:
    """Read the corpus's notes and every stored note's file. A note lasts as long as its file."""
    paths = stored.note_files(conn)
    listed = {path.resolve(): path for path in files_in(corpus)}
    others = [path for path in paths.values() if path.is_file() and path not in listed]
    found = [item for path in (*others, *listed.values()) for item in _read(path)]
    # With no folder in sight, this is rather a copy of the database on another machine.
    gone = [
        name
        for name, path in paths.items()
        if not path.is_file() and (path.parent.is_dir() or corpus.is_dir())
    ]
    problems = [item for item in found if isinstance(item, Problem)]
    files = [item for item in found if isinstance(item, NoteFile)]
    # A bad file may be one of those that seem gone, under a new name.
    result = store_notes(conn, files, () if _has_strays(problems, paths) else gone)
    result.problems[:0] = problems
    return result


def files_in(corpus: Path) -> list[Path]:
    folder = corpus / note_format.FOLDER
    return [
        path
        for path in sorted(folder.rglob("*"))
        if note_format.has_name_of_note(path)
        and path.is_file()
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
    ]


def _has_strays(problems: Sequence[Problem], paths: Mapping[str, Path]) -> bool:
    files = {Path(problem.where.rpartition(":")[0]).resolve() for problem in problems}
    return not files <= set(paths.values())


def _read(path: Path) -> Iterator[NoteFile | Problem]:
    try:
        yield from note_format.read(Document(str(path), path.read_bytes()))
    except OSError as error:
        yield Problem(f"{path}:1", describe_damage(error))


def _file_of(one: NoteFile) -> Path | None:
    path = Path(one.where)
    return (
        path.resolve()
        if path.is_file() and path.suffix.lower() in (*note_format.SUFFIXES, ".txt")
        else None
    )


def _named(
    files: Sequence[NoteFile], before: Mapping[str, Note], paths: Mapping[str, Path]
) -> Iterable[NoteFile]:
    """Each under a name of its own. A moved file keeps its name, and so does a copy."""
    names = {path: name for name, path in paths.items()}
    titles = {name: before[name].title for name, path in paths.items() if path.is_file()}
    named: dict[str, NoteFile] = {}
    for one in files:
        path, note = _file_of(one), one.note
        choices = (f"{note.name}-{number}" if number > 1 else note.name for number in count(1))
        free = (name for name in choices if titles.get(name, note.title) == note.title)
        name = (path and names.get(path)) or next(free)
        titles[name] = note.title
        named[name] = replace(one, note=replace(note, name=name))
    return named.values()


def _reach(note: Note | None) -> object:
    """All of a note that decides which errors are its own."""
    return note and (note.errors, note.ignore, bool(note.body), note.source)


class _Survey:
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
        """A line that most threads have is no one problem, though it may be one to ignore."""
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
                mark_pending(self._conn, thread_id)
