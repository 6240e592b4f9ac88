"""A moderator's word on a post, a pull request or a commit."""

import sqlite3
from collections.abc import Sequence

from sqlite_utils import Database

from knownfix.exceptions import InputError
from knownfix.model.thread import Mark
from knownfix.store.derived.errors import StoredError, load_errors
from knownfix.store.moderation.addressing import Target, find_targets
from knownfix.store.moderation.decisions import decide
from knownfix.store.threads.loading import load_marks

_MOST_ERRORS_NAMED = 10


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


def _store(
    conn: sqlite3.Connection, target: Target, word: Mark | None, errors: Sequence[str]
) -> None:
    is_hidden = load_marks(conn, target.thread_id).get(target.key) == "hide"
    if is_hidden and word == "fix":
        raise InputError("That is hidden, so it cannot be the fix. To show it again, use --clear.")
    if is_hidden and word:
        return  # what is hidden is no fix either
    found = load_errors(conn, target.thread_id)
    lines = [_chosen_error(found, words).line for words in errors]
    decide(conn, target.thread_id, target.key, word, lines)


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
