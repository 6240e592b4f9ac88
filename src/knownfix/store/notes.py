"""Rows of `notes`, of the files that they came from, and of the derived `note_errors`."""

import json
import sqlite3
from collections.abc import Iterator, Sequence
from dataclasses import asdict, fields
from pathlib import Path
from typing import NamedTuple

from knownfix.model.note import Note
from knownfix.store.derived import signature_id
from knownfix.store.rows import Row, insert_all
from knownfix.store.threads import is_no_section

_COLUMNS = tuple(field.name for field in fields(Note))
_LISTS = ("errors", "questions")  # stored with one example a line
_MOST_WORDS = 20


class ThreadError(NamedTuple):
    id: int
    thread_id: int
    line: str
    signature: str
    source: str
    source_url: str


class SeenError(NamedTuple):
    thread_id: int
    fix_id: int | None
    line: str
    signature: str
    family: str


def note_id(name: str) -> int:
    return signature_id(name)


def load_notes(conn: sqlite3.Connection) -> list[Note]:
    rows = conn.execute(f"SELECT {', '.join(_COLUMNS)} FROM notes ORDER BY name")
    return list(map(_note_from, rows))


def load_note(conn: sqlite3.Connection, name: str) -> Note | None:
    rows = conn.execute(f"SELECT {', '.join(_COLUMNS)} FROM notes WHERE name = ?", [name])
    return next(map(_note_from, rows.fetchall()), None)


def note_files(conn: sqlite3.Connection) -> dict[str, Path]:
    """By the note's name."""
    rows = conn.execute("SELECT name, path FROM sync_note_files ORDER BY name")
    return {name: Path(path) for name, path in rows}


def save_note(conn: sqlite3.Connection, note: Note, file: Path | None) -> None:
    delete_note(conn, note.name)
    lists = {name: "\n".join(getattr(note, name)) for name in _LISTS}
    values = asdict(note) | lists | {"id": note_id(note.name)}
    insert_all(conn, "notes", list(values), [list(values.values())])
    if file:
        conn.execute("INSERT INTO sync_note_files VALUES (?, ?)", [note.name, str(file)])


def delete_note(conn: sqlite3.Connection, name: str) -> None:
    for table in ("notes", "sync_note_files"):
        conn.execute(f"DELETE FROM {table} WHERE name = ?", [name])


def thread_texts(conn: sqlite3.Connection, thread_ids: Sequence[int]) -> Iterator[tuple[int, str]]:
    """Each thread's id, with its title and its posts in their own markup."""
    return conn.execute(
        "SELECT thread_id, title || char(10) || group_concat(body, char(10))"
        " FROM threads JOIN posts ON thread_id = threads.id"
        " WHERE threads.id IN (SELECT value FROM json_each(?)) GROUP BY threads.id",
        [json.dumps(thread_ids)],
    )


def bot_posts(conn: sqlite3.Connection) -> list[tuple[int, str]]:
    """Each one's thread, and its text in lower case."""
    rows = conn.execute("SELECT thread_id, body FROM posts WHERE role = 'bot'")
    return [(thread_id, body.lower()) for thread_id, body in rows]


def errors_of_threads(conn: sqlite3.Connection, thread_ids: Sequence[int]) -> Iterator[ThreadError]:
    rows = conn.execute(
        f"""
        SELECT errors.id, thread_id, line, signature, sources.name, sources.url FROM errors
        JOIN signatures ON signatures.id = signature_id JOIN sources ON sources.id = source_id
        WHERE thread_id IN (SELECT value FROM json_each(?)) AND {is_no_section("errors")}
        """,
        [json.dumps(thread_ids)],
    )
    return map(ThreadError._make, rows)


def replace_note_errors(
    conn: sqlite3.Connection, thread_ids: Sequence[int], noted: Sequence[tuple[ThreadError, Note]]
) -> None:
    conn.execute(
        "DELETE FROM note_errors WHERE thread_id IN (SELECT value FROM json_each(?))",
        [json.dumps(thread_ids)],
    )
    rows = [(error.id, note_id(note.name), error.thread_id) for error, note in noted]
    insert_all(conn, "note_errors", ("error_id", "note_id", "thread_id"), rows)


def count_threads(conn: sqlite3.Connection, name: str) -> int:
    [(count,)] = conn.execute(
        "SELECT count(DISTINCT thread_id) FROM note_errors WHERE note_id = ?", [note_id(name)]
    )
    return int(count)


def signatures_and_threads(conn: sqlite3.Connection, name: str) -> dict[int, set[int]]:
    """The ids of a note's signatures, each with the threads in which it is the note's."""
    found: dict[int, set[int]] = {}
    for signature, thread_id in conn.execute(
        "SELECT signature_id, errors.thread_id FROM note_errors"
        " JOIN errors ON errors.id = error_id WHERE note_id = ?",
        [note_id(name)],
    ):
        found.setdefault(signature, set()).add(thread_id)
    return found


def notes_of_signature(conn: sqlite3.Connection, signature: int) -> list[Note | None]:
    """The notes that this error belongs to, with None if a thread has it without one."""
    names = conn.execute(
        "SELECT DISTINCT coalesce(name, '') FROM errors"
        " LEFT JOIN note_errors ON error_id = errors.id LEFT JOIN notes ON notes.id = note_id"
        " WHERE signature_id = ? ORDER BY 1",
        [signature],
    )
    return [load_note(conn, name) for (name,) in names.fetchall()]


def notes_of_thread(conn: sqlite3.Connection, thread_id: int) -> list[Note]:
    """Those that answer its errors."""
    rows = conn.execute(
        f"SELECT {', '.join(_COLUMNS)} FROM notes"
        " WHERE id IN (SELECT note_id FROM note_errors WHERE thread_id = ?) ORDER BY name",
        [thread_id],
    )
    return [note for note in map(_note_from, rows) if note.is_answer]


def commonest_errors(conn: sqlite3.Connection, words: Sequence[str]) -> list[SeenError]:
    """The errors whose lines have all these words, those of the commonest signatures first."""
    # LIKE knows the cases only of ASCII letters.
    patterns = [f"%{word}%" for word in words if word.isascii()][:_MOST_WORDS]
    rows = conn.execute(
        f"""
        SELECT thread_id, fix_id, line, signature, family FROM errors
        JOIN signatures ON signatures.id = signature_id
        WHERE {is_no_section("errors")} {" AND line LIKE ?" * len(patterns)}
        ORDER BY thread_count DESC, signature_id
        """,
        patterns,
    )
    return list(map(SeenError._make, rows))


def _note_from(row: Row) -> Note:
    values = dict(zip(_COLUMNS, row, strict=True))
    values |= {name: tuple(filter(None, values[name].split("\n"))) for name in _LISTS}
    values["ignore"] = bool(values["ignore"])
    return Note(**values)
