"""Recording a moderator's word on a post, a pull request or a commit."""

import sqlite3
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from knownfix.exceptions import InputError
from knownfix.ingest.decisions import maintained
from knownfix.ingest.derive import refresh
from knownfix.model.progress import Progress, quietly
from knownfix.model.thread import Mark
from knownfix.store.connection import readable
from knownfix.store.derived.errors import load_errors
from knownfix.store.derived.fixes import load_fixes
from knownfix.store.moderation.addressing import Target
from knownfix.store.moderation.hiding import purge_search_tables
from knownfix.store.moderation.marks import set_mark
from knownfix.store.threads.loading import load_marks, load_thread


@dataclass(frozen=True, slots=True, kw_only=True)
class Marked:
    """A post or a change in one thread, as it stands after marking."""

    url: str
    post: int | None  # its number; None for a pull request or a commit
    author: str
    thread_url: str
    thread_title: str
    mark: Mark | None
    solves: tuple[str, ...]  # the error lines that a fix counts for
    other_errors: tuple[str, ...]  # the thread's remaining ones


def mark(
    path: Path,
    url: str,
    word: Mark | None,
    *,
    errors: Sequence[str] = (),
    thread: str | None = None,
    progress: Progress = quietly,
    tell: Callable[[str], None] = lambda remark: None,
) -> list[Marked]:
    """Mark what is at this address, or with None clear its mark, with effect at once.

    Each of `errors` is part of the line of an error that a fix is to count for. A change is
    marked in every thread that has it, unless `thread` is the address of one.
    """
    if errors and word != "fix":
        raise InputError("--error chooses the errors of a fix, so it goes with --fix.")
    readable(path).close()  # a mistyped name must not become a new, empty database
    with maintained(path, progress, tell) as db:
        refresh(db, progress)  # so that the errors to choose from are today's
        targets = set_mark(db, url, word, errors=errors, thread=thread)
        refresh(db, progress)
        if word == "hide":
            with db.atomic():
                purge_search_tables(db.conn)
        return [_described(db.conn, target) for target in targets]


def _described(conn: sqlite3.Connection, target: Target) -> Marked:
    thread_id, key, post = target
    thread, word = load_thread(conn, thread_id), load_marks(conn, thread_id).get(key)
    solved = {
        signature
        for fix in load_fixes(conn, thread_id)
        if word == "fix" and not fix.via and (fix.post == post.number if post else fix.url == key)
        for signature in fix.signatures
    }
    errors = load_errors(conn, thread_id)
    return Marked(
        url=post.url if post else key,
        post=post.number if post else None,
        author=post.author if post else "",
        thread_url=thread.url,
        thread_title=thread.title,
        mark=word,
        solves=tuple(error.line for error in errors if error.signature in solved),
        other_errors=tuple(error.line for error in errors if error.signature not in solved),
    )
