"""A moderator's word on a post, a pull request or a commit."""

import sqlite3
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from sqlite_utils import Database

from knownfix.exceptions import InputError
from knownfix.model.dates import now
from knownfix.model.thread import Mark
from knownfix.store.derived.errors import StoredError, load_errors
from knownfix.store.moderation.addressing import Target, find_targets
from knownfix.store.moderation.hiding import apply_hiding
from knownfix.store.pending import mark_pending
from knownfix.store.row_ids import row_ids
from knownfix.store.statements import insert_all
from knownfix.store.threads.loading import load_mark_details, load_marks

_MARK_COLUMNS = ("id", "thread_id", "post_key", "mark", "created_at")
_MOST_ERRORS_NAMED = 10


class StoredMark(NamedTuple):
    mark: Mark
    created_at: str
    errors: tuple[str, ...] = ()  # the raw lines that a fix counts for, if they were chosen


def set_mark(
    db: Database,
    url: str,
    word: Mark | None,
    *,
    errors: Sequence[str] = (),
    thread: str | None = None,
) -> list[Target]:
    """Mark what is at this address, or with None clear its mark. Call `refresh` afterwards."""
    with db.atomic():
        targets = find_targets(db.conn, url, thread)
        for target in targets:
            _store(db.conn, target, word, errors)
    return targets


def read_marks(conn: sqlite3.Connection, thread_id: int) -> dict[str, StoredMark]:
    """By the key of the post, or the URL of the change."""
    marks = load_marks(conn, thread_id)
    details = load_mark_details(conn, thread_id) if marks else {}
    return {key: StoredMark(mark, *details[key]) for key, mark in marks.items()}


def write_marks(conn: sqlite3.Connection, thread_id: int, marks: Mapping[str, StoredMark]) -> None:
    """Replace all of a thread's marks."""
    for table in ("marks", "marked_errors"):
        conn.execute(f"DELETE FROM {table} WHERE thread_id = ?", [thread_id])
    rows = [
        (row_id, thread_id, key, stored.mark, stored.created_at)
        for row_id, (key, stored) in zip(row_ids(thread_id, marks), marks.items(), strict=True)
    ]
    lines = [(thread_id, key, line) for key, stored in marks.items() for line in stored.errors]
    insert_all(conn, "marks", _MARK_COLUMNS, rows)
    insert_all(conn, "marked_errors", ("thread_id", "post_key", "line"), lines)


def _store(
    conn: sqlite3.Connection, target: Target, word: Mark | None, errors: Sequence[str]
) -> None:
    marks = read_marks(conn, target.thread_id)
    was_hidden = target.key in marks and marks.pop(target.key).mark == "hide"
    if was_hidden and word == "fix":
        raise InputError("That is hidden, so it cannot be the fix. To show it again, use --clear.")
    if was_hidden and word:
        return  # what is hidden is no fix either
    if word:
        found = load_errors(conn, target.thread_id)
        lines = tuple(_chosen_error(found, words).line for words in errors)
        marks[target.key] = StoredMark(word, now(), lines)
    write_marks(conn, target.thread_id, marks)
    mark_pending(conn, target.thread_id)
    if was_hidden or word == "hide":
        apply_hiding(conn, target.thread_id)


def _chosen_error(errors: Sequence[StoredError], words: str) -> StoredError:
    wanted = _plain(words)
    texts = {error: (_plain(error.line), _plain(error.signature)) for error in errors}
    whole = [error for error in errors if wanted in texts[error]]
    # The words may also be a longer line, as pasted with its time stamp.
    found = whole or [
        error
        for error, (line, signature) in texts.items()
        if wanted in line or wanted in signature or line in wanted
    ]
    if len(found) == 1 and wanted:
        return found[0]
    if not errors:
        raise InputError("No error was found in that thread, so --error has none to choose.")
    listed = "".join(f"\n  {error.line}" for error in (found or errors)[:_MOST_ERRORS_NAMED])
    problem = "fits more than one" if found else "fits none"
    raise InputError(f"“{words[:200]}” {problem} of the thread's errors. Choose from:{listed}")


def _plain(text: str) -> str:
    return " ".join(text.casefold().split())
