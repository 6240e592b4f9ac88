"""Marks, dismissals and removals, in a form that outlives the database and can be made public.

A decision names its thread, post and errors only by digests, of nothing that a renamed thread or
better extraction would change. None is ever deleted: a later one takes it back. So any two
records can be joined, and `marks`, `dismissals` and `removed` follow from the result.
"""

import re
import sqlite3
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from hashlib import sha256
from typing import Literal, NamedTuple

from knownfix.markup.blocks import blocks_of
from knownfix.model.dates import moment, now
from knownfix.model.thread import Mark, Post, Thread
from knownfix.model.words import words_of
from knownfix.store.connection import is_up_to_date
from knownfix.store.derived import load_errors, load_fixes
from knownfix.store.hidden import absent_hidden_posts, apply_hiding, revealed
from knownfix.store.pending import mark_pending
from knownfix.store.post_identity import has_positional_key
from knownfix.store.rows import insert_all, json_list, row_ids
from knownfix.store.threads import load_mark_details, load_marks, load_thread

DIGEST_LENGTH = 20

Action = Literal[Mark, "clear", "unhide", "remove", "unfollow", "follow", "dismiss", "restore"]

_MESSAGE_ID = "mid:"
_TRIAGE = "triage queue"  # the item that a dismissal names
_MARK_COLUMNS = ("id", "thread_id", "post_key", "mark", "created_at")
_WORD_START = re.compile(r"(?<!\w)\S")


class Name(NamedTuple):
    subject: str  # a thread, a mail, or an address as it was spelt
    item: str  # a post or a change in it, or the address that the spelling stands for


class Decision(NamedTuple):
    """Decisions sort in order of time."""

    made_at: str
    action: Action
    subject: str
    item: str
    errors: str = ""  # `LENGTH:DIGEST` for each line that a fix counts for


class StoredMark(NamedTuple):
    mark: Mark
    created_at: str
    errors: tuple[str, ...] = ()  # the raw lines that a fix counts for, if they were chosen


def digest(*parts: str) -> str:
    return sha256("\n".join(parts).encode(errors="replace")).hexdigest()[:DIGEST_LENGTH]


def has_decisions(conn: sqlite3.Connection) -> bool:
    return bool(conn.execute("SELECT 1 FROM decisions LIMIT 1").fetchall())


def load_decisions(conn: sqlite3.Connection) -> list[Decision]:
    rows = conn.execute(f"SELECT {', '.join(Decision._fields)} FROM decisions")
    return sorted(Decision(*row) for row in rows)


def save_decisions(conn: sqlite3.Connection, decisions: Sequence[Decision]) -> None:
    insert_all(conn, "decisions", Decision._fields, decisions)


def forget_decisions(conn: sqlite3.Connection) -> None:
    """For somebody else's database, whose marks are not this user's to record."""
    conn.execute("DELETE FROM decisions")
    conn.execute("DELETE FROM pending_decisions")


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


def time_after(times: Iterable[str]) -> str:
    """Now, or later if need be: these may be of this very second, or from a clock that is ahead."""
    latest = max(times, default="")
    return (
        now() if latest < now() else moment(datetime.fromisoformat(latest) + timedelta(seconds=1))
    )


def threads_named(conn: sqlite3.Connection, subjects: Collection[str]) -> set[int]:
    rows = conn.execute(
        "SELECT key, id FROM threads UNION ALL SELECT alias, thread_id FROM aliases"
    )
    return {thread_id for key, thread_id in rows if digest(key) in subjects} if subjects else set()


def decide(
    conn: sqlite3.Connection, thread_id: int, key: str, word: Mark | None, lines: Sequence[str]
) -> None:
    """Mark a post or a change, or with None clear its mark."""
    thread = _whole_thread(conn, thread_id)
    old = read_marks(conn, thread_id).get(key)
    times = [decision.made_at for decision in _decisions_on(conn, _keys_of(thread))]
    made_at = time_after([*times, old.created_at if old else ""])
    action: Action = word or ("unhide" if old and old.mark == "hide" else "clear")
    errors = _error_digests(thread, lines)
    save_decisions(conn, [Decision(made_at, action, *_own_name(thread, key), errors)])
    apply_decisions(conn, thread_id)


def decide_on_triage(conn: sqlite3.Connection, thread_id: int, *, is_dismissed: bool) -> None:
    """Take a thread off the triage queue, or put it back."""
    thread = _whole_thread(conn, thread_id)
    made_at = time_after(decision.made_at for decision in _decisions_on(conn, _keys_of(thread)))
    action: Action = "dismiss" if is_dismissed else "restore"
    save_decisions(conn, [Decision(made_at, action, *_name(thread.key, _TRIAGE))])
    _apply(conn, thread_id, thread)


def note_removals(conn: sqlite3.Connection, keys: Iterable[str]) -> None:
    """Before threads are stored, refuse those that were removed from another database."""
    by_digest = {digest(key): key for key in keys}
    found = _decisions_on(conn, by_digest.values())
    removed = [(by_digest[one.subject],) for one in found if one.action == "remove"]
    insert_all(conn, "removed", ("key",), removed)


def is_decided(conn: sqlite3.Connection, thread: Thread) -> bool:
    return bool(_decisions_on(conn, _keys_of(thread)))


def apply_decisions(conn: sqlite3.Connection, thread_id: int) -> None:
    """Mark a thread as was decided. Some errors and changes are known only once it is derived."""
    _apply(conn, thread_id, _whole_thread(conn, thread_id))
    conn.execute("INSERT OR IGNORE INTO pending_decisions (thread_id) VALUES (?)", [thread_id])


def has_pending_decisions(conn: sqlite3.Connection) -> bool:
    return bool(conn.execute("SELECT 1 FROM pending_decisions LIMIT 1").fetchall())


def apply_pending_decisions(conn: sqlite3.Connection) -> None:
    """Call after `refresh`, and call that again afterwards."""
    for thread_id in _pending(conn, "TRUE"):
        _apply(conn, thread_id, _whole_thread(conn, thread_id))
    conn.execute("DELETE FROM pending_decisions")


def record_marks(conn: sqlite3.Connection, thread_id: int) -> None:
    """Record the marks that no decision names, as when a post has come to have another key."""
    thread = _whole_thread(conn, thread_id)
    recorded = {(d.subject, d.item, d.action) for d in _decisions_on(conn, _keys_of(thread))}
    for key, (mark, made_at, lines) in read_marks(conn, thread_id).items():
        name = _own_name(thread, key)
        if (*name, mark) not in recorded:
            errors = _error_digests(thread, lines)
            save_decisions(conn, [Decision(made_at or now(), mark, *name, errors)])


def unrecorded_decisions(conn: sqlite3.Connection) -> list[Decision]:
    """Removals and hides whose thread or post is not stored, and which no decision names."""
    wanted: dict[Name, Action] = {
        Name(digest(key), ""): "remove" for (key,) in conn.execute("SELECT key FROM removed")
    }
    for thread_key, post in absent_hidden_posts(conn):
        wanted[_post_name(thread_key, post, is_positional=post.markup == "text")] = "hide"
    recorded = set(conn.execute("SELECT subject, item FROM decisions"))
    return [Decision(now(), wanted[name], *name) for name in wanted.keys() - recorded]


def record_earlier_marks(conn: sqlite3.Connection) -> None:
    """Record the marks that a database had when it was migrated."""
    for thread_id in _pending(conn, "is_unrecorded"):
        record_marks(conn, thread_id)
    conn.execute("UPDATE pending_decisions SET is_unrecorded = 0 WHERE is_unrecorded")


def _pending(conn: sqlite3.Connection, condition: str) -> list[int]:
    rows = conn.execute(
        f"SELECT id FROM pending_decisions JOIN threads ON id = thread_id WHERE {condition}"
    )
    return [thread_id for (thread_id,) in rows]


def _whole_thread(conn: sqlite3.Connection, thread_id: int) -> Thread:
    with revealed(conn, thread_id):
        return load_thread(conn, thread_id)


def _keys_of(thread: Thread) -> set[str]:
    return {thread.key, *thread.aliases}


def _decisions_on(conn: sqlite3.Connection, keys: Iterable[str]) -> list[Decision]:
    rows = conn.execute(
        f"SELECT {', '.join(Decision._fields)} FROM decisions"
        " WHERE subject IN (SELECT value FROM json_each(?))",
        [json_list([digest(key) for key in keys])],
    )
    return sorted(Decision(*row) for row in rows)


def _apply(conn: sqlite3.Connection, thread_id: int, thread: Thread) -> None:
    before = read_marks(conn, thread_id)
    changes = {link.url for link in thread.links} | _derived_changes(conn, thread_id)
    keys: dict[Name, list[str]] = {}
    for name, key in _names_in(thread, changes | before.keys()):
        keys.setdefault(name, []).append(key)
    standing: dict[str, Decision] = {}
    made = _decisions_on(conn, _keys_of(thread))
    _apply_dismissals(conn, thread_id, made)
    for decision in made:
        for key in keys.get(Name(decision.subject, decision.item), ()):
            # Whoever marked a hidden post did not know that it was.
            if key not in standing or standing[key].action != "hide" or decision.action == "unhide":
                standing[key] = decision
    marks = dict(before)
    for key, decision in standing.items():
        old = marks.pop(key, None)
        if mark := _resulting_mark(conn, thread_id, thread, decision, old):
            marks[key] = mark
    if marks != before:
        write_marks(conn, thread_id, marks)
        mark_pending(conn, thread_id)
        if _hidden_keys(marks) != _hidden_keys(before):
            apply_hiding(conn, thread_id)


def _apply_dismissals(conn: sqlite3.Connection, thread_id: int, made: Sequence[Decision]) -> None:
    for decision in made:
        if decision.action == "dismiss":
            conn.execute("INSERT OR IGNORE INTO dismissals VALUES (?)", [thread_id])
        elif decision.action == "restore":
            conn.execute("DELETE FROM dismissals WHERE thread_id = ?", [thread_id])


def _resulting_mark(
    conn: sqlite3.Connection,
    thread_id: int,
    thread: Thread,
    decision: Decision,
    old: StoredMark | None,
) -> StoredMark | None:
    if old and old.created_at > decision.made_at and decision.action != "hide":
        return old  # in a pulled copy, the publisher has marked it since
    match decision.action:
        case "fix" | "not_fix" | "hide" as mark:
            errors = load_errors(conn, thread_id) if is_up_to_date(conn) else []
            known = [*(old.errors if old else ()), *(error.line for error in errors)]
            lines = _error_lines(thread, decision.errors, known)
            return StoredMark(mark, decision.made_at, lines)
    return None


def _hidden_keys(marks: dict[str, StoredMark]) -> set[str]:
    return {key for key, stored in marks.items() if stored.mark == "hide"}


def _derived_changes(conn: sqlite3.Connection, thread_id: int) -> set[str]:
    """The pull requests and commits that only a comment names."""
    fixes = load_fixes(conn, thread_id) if is_up_to_date(conn) else []
    return {fix.url for fix in fixes if not fix.via}


def _own_name(thread: Thread, key: str) -> Name:
    for post in thread.posts:
        if post.key == key:
            return _post_name(thread.key, post, is_positional=has_positional_key(post, thread))
    return _name(thread.key, key.lower())


def _names_in(thread: Thread, changes: Iterable[str]) -> Iterator[tuple[Name, str]]:
    """Each name that a post or a change may go by, with its key."""
    for post in thread.posts:
        yield _post_name(thread.key, post, is_positional=has_positional_key(post, thread)), post.key
        # It may have been marked in text that was copied from the screen.
        yield _name(thread.key, "", *words_of(_text_of(post))), post.key
    for url in set(changes) - {post.key for post in thread.posts}:
        for key in _keys_of(thread):
            yield _name(key, url.lower()), url


def _post_name(thread_key: str, post: Post, *, is_positional: bool) -> Name:
    if post.key.startswith(_MESSAGE_ID):  # its thread's key changes when an earlier mail arrives
        return _name(post.key, post.key)
    if is_positional:
        return _name(thread_key, "", *words_of(post.body))
    return _name(thread_key, post.key)


def _name(subject: str, *item: str) -> Name:
    return Name(digest(subject), digest(subject, *item))


def _text_of(post: Post) -> str:
    return "\n".join(block.text for block in blocks_of(post))


def _error_digests(thread: Thread, lines: Iterable[str]) -> str:
    return " ".join(sorted({_error_digest(thread, " ".join(line.split())) for line in lines}))


def _error_digest(thread: Thread, line: str) -> str:
    # With the thread's time, so that nobody who cannot read it can try out common errors.
    return f"{len(line)}:{digest(thread.created_at, line)}"


def _error_lines(thread: Thread, digests: str, known: Sequence[str]) -> tuple[str, ...]:
    """The lines that have these digests. If extraction now cuts one otherwise, it is sought."""
    wanted = set(digests.split())
    found = {_error_digests(thread, [line]): line for line in known}
    for length in {int(missing.partition(":")[0]) for missing in wanted - found.keys()}:
        for text in (" ".join(_text_of(post).split()) for post in thread.posts):
            spans = (text[at.start() : at.start() + length] for at in _WORD_START.finditer(text))
            found |= {d: span for span in spans if (d := _error_digest(thread, span)) in wanted}
    return tuple(sorted(found[one] for one in wanted & found.keys()))
