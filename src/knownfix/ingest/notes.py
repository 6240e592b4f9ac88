"""Store notes, and queue the threads that a changed note affects to be derived again."""

import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import count, pairwise
from pathlib import Path
from typing import Literal, NamedTuple

from knownfix.exceptions import InputError
from knownfix.extract.findings import read_post
from knownfix.extract.notes import Entry, Notebook, folded
from knownfix.ingest.derive import attach_notes, with_notes
from knownfix.model.note import NOTE_SCHEME, Note, NoteFile
from knownfix.model.thread import Post, Thread
from knownfix.search.index.reader import Index
from knownfix.search.index.terms import word_forms
from knownfix.sources import notes as note_format
from knownfix.sources.archives import describe_damage
from knownfix.sources.document import Document, Problem
from knownfix.sources.fields import clean
from knownfix.store import notes as stored
from knownfix.store.connection import is_up_to_date
from knownfix.store.derived import load_errors
from knownfix.store.pending import load_pending, mark_pending
from knownfix.store.redirects import remember_errors_of
from knownfix.store.threads import load_thread, thread_ids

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
        if _match_rules(note) != _match_rules(was) and (problem := matches.refusal(one)):
            result.problems.append(problem)
            continue
        stored.save_note(conn, note, _file_of(one))
        outcome: _NoteOutcome = "unchanged" if note == was else "updated" if was else "added"
        result.changes.append(NoteChange(outcome, note))
    for name in sorted(deleted):
        stored.delete_note(conn, name)
        result.changes.append(NoteChange("deleted", before[name]))
    matches.update_threads(Notebook(before.values()))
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
    return note.source == other.source and not set(note.examples).isdisjoint(other.examples)


def _match_rules(note: Note | None) -> object:
    """The fields that decide which errors belong to a note."""
    return note and (note.errors, note.ignore, bool(note.body), note.source)


class _NoteMatches:
    """The threads that may have the example lines of some notes."""

    def __init__(self, conn: sqlite3.Connection, notes: Sequence[Note]) -> None:
        self._conn = conn
        self._entries = {example: Entry(example) for note in notes for example in note.errors}
        self._all = set(thread_ids(conn) if self._entries else ())
        self._index = Index(conn) if self._entries and is_up_to_date(conn) else None
        self._bot_posts = stored.bot_posts(conn) if self._index else []
        self._candidates = {text: self._threads_for(one) for text, one in self._entries.items()}

    def refusal(self, one: NoteFile) -> Problem | None:
        """Refuse a line that most threads have, unless the note only ignores it."""
        threads = len(self._all)
        if one.note.ignore or threads < _ENOUGH_THREADS:
            return None
        for example, line in zip(one.note.errors, one.lines, strict=True):
            is_common = 2 * len(self._candidates[example]) > threads
            if is_common and 2 * (matches := self._count_matches(example)) > threads:
                matched = f"{matches:,} of the {threads:,} threads"
                return Problem(f"{one.where}:{line}", note_format.too_broad(example, matched))
        return None

    def update_threads(self, before: Notebook) -> None:
        """Only a thread that gains or loses an error is derived again. Others just get the note."""
        conn, after = self._conn, Notebook(stored.load_notes(self._conn))
        if not self._index:  # no line is new, or else every thread will be derived
            return
        candidates = sorted(set[int]().union(*self._candidates.values()))
        waiting = set(load_pending(conn))
        for thread_id in candidates:
            if thread_id in waiting or self._errors_change(thread_id, before, after):
                remember_errors_of(conn, thread_id)
                mark_pending(conn, thread_id)
        attach_notes(conn, candidates)

    def _threads_for(self, entry: Entry) -> list[int]:
        conn, found = self._conn, self._all
        if self._index:
            for forms in filter(None, map(word_forms, entry.whole_words)):
                found = found & self._index.threads_with(forms)
            # The index has no words of bots, nor of threads that wait to be derived.
            by_bots = (thread_id for thread_id, text in self._bot_posts if entry.may_be_in(text))
            found = found.union(by_bots, load_pending(conn))
        texts = stored.thread_texts(conn, sorted(found))
        return [thread_id for thread_id, text in texts if entry.may_be_in(text.lower())]

    def _count_matches(self, example: str) -> int:
        entry, matches = self._entries[example], 0
        for _, text in stored.thread_texts(self._conn, self._candidates[example]):
            lines = filter(entry.may_be_in, text.lower().split("\n"))
            matches += any(map(entry.literal.span, map(folded, lines)))
        return matches

    def _errors_change(self, thread_id: int, before: Notebook, after: Notebook) -> bool:
        thread = load_thread(self._conn, thread_id)
        source = thread.source.name, thread.source.url
        before, after = before.for_source(*source), after.for_source(*source)
        # A new note adds nothing to a post in which its error was found without it.
        found = {
            (error.post, example)
            for error in load_errors(self._conn, thread_id)
            if not before.note_of(error.line, error.signature)
            if (note := after.note_of(error.line, error.signature)) and not note.ignore
            for example in note.errors
        }
        for post in thread.posts:
            entries = [e for text, e in self._entries.items() if (post.number, text) not in found]
            if _may_have(thread, post, entries):
                read = read_post(post)
                old, new = (with_notes(notes, thread, read).errors for notes in (before, after))
                if list(old) != list(new):
                    return True
        return False


def _may_have(thread: Thread, post: Post, entries: Sequence[Entry]) -> bool:
    """Whether two neighbouring lines have the words of an entry. A message may be wrapped."""
    text = f"{thread.title * (post is thread.posts[0])}\n{post.body}".lower()
    entries = [entry for entry in entries if entry.may_be_in(text)]
    pairs = map(" ".join, pairwise(text.split("\n")))
    return bool(entries) and any(entry.may_be_in(pair) for pair in pairs for entry in entries)
