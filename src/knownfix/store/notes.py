"""Rows of `notes`, of the files that they came from, and of the derived `note_errors`."""

import sqlite3
from collections.abc import Iterator, Sequence
from dataclasses import asdict, fields
from pathlib import Path
from typing import NamedTuple

from knownfix.model.note import Note
from knownfix.store.derived import signature_id
from knownfix.store.rows import Row, insert_all, json_list

_COLUMNS = tuple(field.name for field in fields(Note))


class RoundError(NamedTuple):
    id: int
    thread_id: int
    line: str
    signature: str
    source: str
    source_url: str


class SeenError(NamedTuple):
    thread_id: int
    signature_id: int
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
    values = asdict(note) | {"errors": "\n".join(note.errors), "id": note_id(note.name)}
    insert_all(conn, "notes", list(values), [list(values.values())])
    if file:
        conn.execute("INSERT INTO sync_note_files VALUES (?, ?)", [note.name, str(file)])


def delete_note(conn: sqlite3.Connection, name: str) -> None:
    for table in ("notes", "sync_note_files"):
        conn.execute(f"DELETE FROM {table} WHERE name = ?", [name])


def thread_texts(conn: sqlite3.Connection) -> Iterator[tuple[int, str]]:
    """Each thread's id, with its title and its posts in their own markup."""
    return conn.execute(
        "SELECT thread_id, title || char(10) || group_concat(body, char(10))"
        " FROM threads JOIN posts ON thread_id = threads.id GROUP BY threads.id"
    )


def round_errors(conn: sqlite3.Connection) -> Iterator[RoundError]:
    rows = conn.execute(
        """
        SELECT errors.id, thread_id, line, signature, sources.name, sources.url FROM errors
        JOIN signatures ON signatures.id = signature_id JOIN sources ON sources.id = source_id
        WHERE thread_id IN pending_round
        """
    )
    return map(RoundError._make, rows)


def replace_round_note_errors(
    conn: sqlite3.Connection, noted: Sequence[tuple[RoundError, Note]]
) -> None:
    conn.execute("DELETE FROM note_errors WHERE thread_id IN pending_round")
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


def note_of_signature(conn: sqlite3.Connection, signature: int) -> str:
    """The name of the note that has this error in every thread, or else `""`."""
    names = conn.execute(
        "SELECT DISTINCT coalesce(name, '') FROM errors"
        " LEFT JOIN note_errors ON error_id = errors.id LEFT JOIN notes ON notes.id = note_id"
        " WHERE signature_id = ? LIMIT 2",
        [signature],
    ).fetchall()
    return str(names[0][0]) if len(names) == 1 else ""


def commonest_errors(conn: sqlite3.Connection, words: Sequence[str]) -> list[SeenError]:
    """The errors whose lines have all these words, those of the commonest signatures first."""
    rows = conn.execute(
        """
        SELECT thread_id, signature_id, line, signature, family FROM errors
        JOIN signatures ON signatures.id = signature_id
        WHERE NOT EXISTS (SELECT 1 FROM json_each(?) WHERE line NOT LIKE '%' || value || '%')
        ORDER BY thread_count DESC, signature_id
        """,
        [json_list([word for word in words if word.isascii()])],  # LIKE knows no other cases
    )
    return list(map(SeenError._make, rows))


def _note_from(row: Row) -> Note:
    values = dict(zip(_COLUMNS, row, strict=True))
    values |= {"errors": tuple(values["errors"].split("\n")), "ignore": bool(values["ignore"])}
    return Note(**values)
