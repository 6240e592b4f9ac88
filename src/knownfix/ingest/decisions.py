"""Mark posts and dismiss threads, and keep the database in step with the decisions file."""

import re
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import cast, get_args

from sqlite_utils import Database

from knownfix.exceptions import InputError
from knownfix.ingest.database import open_up_to_date
from knownfix.ingest.derive import refresh
from knownfix.markup.charset import decode
from knownfix.model.dates import utc
from knownfix.model.progress import Progress, quietly
from knownfix.model.thread import Mark
from knownfix.store import decisions, subscriptions
from knownfix.store.connection import explained, readable, writable
from knownfix.store.decisions import Action, Decision, digest
from knownfix.store.derived import load_errors, load_fixes
from knownfix.store.hidden import purge_search_tables
from knownfix.store.marks import Target, set_mark, thread_at
from knownfix.store.save import delete_thread
from knownfix.store.subscriptions import Subscription
from knownfix.store.threads import load_marks, load_thread

_FILE_NAME = "decisions.txt"

_HEADER = """\
# What knownfix's mark, dismiss and remove were told. Commit this file: a new database follows it.
# Threads, posts and errors stand here only as digests. Each line is: when, what, where.
# Do not edit it. To take a mark back, use `knownfix mark --clear`.
"""
_DIGEST = rf"[0-9a-f]{{{decisions.DIGEST_LENGTH}}}"
_LINE = re.compile(
    rf"(\S+) ({'|'.join(get_args(Action))}) ({_DIGEST})(?:/({_DIGEST}))?((?: \d{{1,6}}:{_DIGEST})*)"
)
# Comments, and what git leaves where two people have each added lines: all of those count.
_SKIPPED = ("#", "<<<<<<<", "|||||||", "=======", ">>>>>>>")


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
        return [_marked(db.conn, target) for target in targets]


def dismiss(
    path: Path, urls: Sequence[str], *, undo: bool, progress: Progress, tell: Callable[[str], None]
) -> list[str]:
    """Take these threads off the triage queue, or put them back. Returns their titles."""
    readable(path).close()
    with maintained(path, progress, tell) as db, db.atomic():
        ids = dict.fromkeys(thread_at(db.conn, url) for url in urls)
        for thread_id in ids:
            decisions.decide_on_triage(db.conn, thread_id, is_dismissed=not undo)
        return [load_thread(db.conn, thread_id).title for thread_id in ids]


def _marked(conn: sqlite3.Connection, target: Target) -> Marked:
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


def decisions_file(database: Path) -> Path:
    """`corpus/` is beside `index/`, or else beside the database, wherever a command is run."""
    folder = database.absolute().parent
    return (folder.parent if folder.name == "index" else folder) / "corpus" / _FILE_NAME


@contextmanager
def maintained(
    path: Path,
    progress: Progress = quietly,
    tell: Callable[[str], None] = lambda remark: None,
    *,
    corpus: Path | None = None,
) -> Iterator[Database]:
    """As `writable`, in step with the decisions file both before the work and after it.

    `corpus` is the folder that declares the database's sources, in case that is another.
    """
    files = [decisions_file(path), *([corpus / _FILE_NAME] if corpus else [])]
    missing = {file.resolve() for file in files if not file.exists()}
    with writable(path) as db:
        for file in files:
            reconcile(db, file, progress)
        yield db
        for file in files:
            reconcile(db, file, progress)
    for file in filter(Path.exists, missing):
        tell(f"Your decisions are kept in {file}: commit it with your notes.")


def catch_up(path: Path, progress: Progress = quietly) -> None:
    """Before a database is shown to others. If it lacks no decision, it may be read-only."""
    file = decisions_file(path)
    with closing(open_up_to_date(path, progress)) as conn, explained(path):
        is_behind = decisions.has_pending_decisions(conn) or not _read(file).issubset(
            decisions.load_decisions(conn)
        )
    if is_behind:
        with writable(path) as db:
            reconcile(db, file, progress)


def reconcile(db: Database, file: Path, progress: Progress = quietly) -> None:
    """Give the file and the database each what only the other has."""
    conn = db.conn
    with db.atomic():  # which also keeps other commands from the file
        decisions.record_earlier_marks(conn)
        decisions.save_decisions(
            conn, [*decisions.unrecorded_decisions(conn), *_address_decisions(conn)]
        )
        written, stored = _read(file), set(decisions.load_decisions(conn))
        arrived = sorted(written - stored)
        decisions.save_decisions(conn, arrived)
        has_deleted = _apply_to_addresses(db)
        _apply_to_threads(db, arrived)
        _append(file, sorted(stored - written))
    if arrived or has_deleted or decisions.has_pending_decisions(conn):
        refresh(db, progress)
        with db.atomic():
            decisions.apply_pending_decisions(conn)
        refresh(db, progress)
    if any(decision.action == "hide" for decision in arrived):
        with db.atomic():
            purge_search_tables(conn)


def keep_unfollowed(db: Database, addresses: Sequence[str]) -> None:
    """Have a sync skip those of these declared addresses that were removed in another database."""
    conn = db.conn
    with db.atomic():
        known = subscriptions.subscriptions(conn, removed=True)
        spellings = {spelling for one in known for spelling in _spellings(one)}
        made = decisions.load_decisions(conn)
        for address in addresses:
            spelling = _address_digest(address)
            if spelling not in spellings and _is_unfollowed(_history(made, {spelling})):
                new = subscriptions.subscribe(
                    conn, address=address, spelling=address, kind="", source=address
                )
                subscriptions.unsubscribe(conn, new, for_good=True)


def _apply_to_threads(db: Database, arrived: Sequence[Decision]) -> None:
    removed = {decision.subject for decision in arrived if decision.action == "remove"}
    for thread_id in decisions.threads_named(db.conn, removed):
        delete_thread(db, thread_id, for_good=True)
    marked = {decision.subject for decision in arrived} - removed
    for thread_id in decisions.threads_named(db.conn, marked):
        decisions.apply_decisions(db.conn, thread_id)


def _address_decisions(conn: sqlite3.Connection) -> list[Decision]:
    """What `remove` and `add` have done to followed addresses since it was last recorded."""
    new = []
    for subscription, history in _addresses_out_of_step(conn):
        if subscription.removed or subscription.added:
            made_at = decisions.time_after(decision.made_at for decision in history)
            action: Action = "unfollow" if subscription.removed else "follow"
            item = history[-1].item if history else _address_digest(subscription.address)
            new += [Decision(made_at, action, one, item) for one in _spellings(subscription)]
    return new


def _apply_to_addresses(db: Database) -> bool:
    """Returns whether anything changed."""
    out_of_step = _addresses_out_of_step(db.conn)
    for subscription, _ in out_of_step:
        if subscription.removed:
            subscriptions.update(db.conn, subscription, removed=False)
            continue
        for thread_id in subscriptions.threads_only_from(db.conn, subscription):
            delete_thread(db, thread_id)
        subscriptions.unsubscribe(db.conn, subscription, for_good=True)
    return bool(out_of_step)


def _addresses_out_of_step(conn: sqlite3.Connection) -> list[tuple[Subscription, list[Decision]]]:
    made = decisions.load_decisions(conn)
    known = subscriptions.subscriptions(conn, removed=True)
    histories = ((one, _history(made, _spellings(one))) for one in known)
    return [(one, history) for one, history in histories if one.removed != _is_unfollowed(history)]


def _history(made: Sequence[Decision], spellings: set[str]) -> list[Decision]:
    """The decisions on an address, under these spellings and all its others."""
    addresses = {decision.item for decision in made if decision.subject in spellings}
    return [decision for decision in made if decision.item in addresses]


def _is_unfollowed(history: Sequence[Decision]) -> bool:
    return bool(history) and history[-1].action == "unfollow"


def _spellings(subscription: Subscription) -> set[str]:
    return {_address_digest(subscription.address), _address_digest(subscription.spelling)}


def _address_digest(address: str) -> str:
    return digest("address", address.rstrip("/").lower())


def _read(file: Path) -> set[Decision]:
    """A line that cannot be read stops the command, since it may be what hides a post."""
    found = set()
    text = decode(file.read_bytes()) if file.is_file() else ""
    for number, typed in enumerate(text.splitlines(), 1):
        line = " ".join(typed.lower().split())
        if not line or line.startswith(_SKIPPED):
            continue
        parts = _LINE.fullmatch(line)
        if not parts or not (made_at := utc(parts[1])):
            raise InputError(
                f"{file}, line {number}, is not a decision. Restore it from version control,"
                " or upgrade knownfix if a newer one wrote it."
            )
        action = cast(Action, parts[2])
        found.add(Decision(made_at, action, parts[3], parts[4] or "", parts[5].strip()))
    return found


def _append(file: Path, new: Sequence[Decision]) -> None:
    """The file is replaced whole, so that a full disk leaves no half of a line."""
    if not new:
        return
    file = file.resolve()
    file.parent.mkdir(parents=True, exist_ok=True)
    lines = (decode(file.read_bytes()) if file.exists() else _HEADER).splitlines()
    for made_at, action, subject, item, errors in new:
        lines.append(f"{made_at} {action} {subject}{'/' * bool(item)}{item} {errors}".rstrip())
    draft = file.with_name(f".{file.name}.new")
    draft.write_text("\n".join(lines) + "\n", encoding="utf-8")
    draft.replace(file)
