"""A moderator's word on a post, and finding the post that an address names."""

import re
import sqlite3
from datetime import UTC, datetime
from pathlib import PurePath

from sqlite_utils import Database

from knownfix.exceptions import InputError
from knownfix.model.thread import Mark, Post, Thread
from knownfix.model.urls import is_web_address, thread_key
from knownfix.store.loading import find_thread, load_thread, require_thread
from knownfix.store.pending import mark_pending

_NUMBER_ANCHOR = re.compile(r"post[-_](\d{1,9})")
_OPENING_ANCHOR = re.compile(r"(?:(?:issue|discussion)-\d+|top)?")
_TOPIC_PATH = re.compile(r"[^?]*?/t/(?:[^/]*[^/\d][^/]*/)?\d+(?:/(?P<number>\d{1,9}))?/?")
_LATER_PAGE = re.compile(r"[?&]page=(?![01]\b)")


def set_mark(db: Database, url: str, mark: Mark | None) -> tuple[Thread, Post]:
    """Mark the post at this address, or with None clear its mark. Call `refresh` afterwards."""
    with db.atomic():
        page, _, anchor = url.strip().strip("<>").partition("#")
        thread_id, page = _find_page(db.conn, page.encode(errors="replace").decode())
        thread = load_thread(db.conn, thread_id)
        post = _post_at(thread, page, anchor.partition("?")[0].rstrip("/").lower())
        if post is None:
            raise InputError(
                f"{url[:200]} names no post of “{thread.title}”:"
                " `knownfix show` lists them, each with its address."
            )
        db.execute("DELETE FROM marks WHERE thread_id = ? AND post_key = ?", [thread_id, post.key])
        if mark:
            now = f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}"
            db.execute(
                "INSERT INTO marks (thread_id, post_key, mark, created_at) VALUES (?, ?, ?, ?)",
                [thread_id, post.key, mark, now],
            )
        mark_pending(db.conn, thread_id)
    return thread, post


def _find_page(conn: sqlite3.Connection, page: str) -> tuple[int, str]:
    """A page's thread, and the spelling that found it: typed without a scheme, or with folders."""
    for spelling in (page, f"https://{page}", PurePath(page).name, page.partition("?")[0]):
        if (thread_id := find_thread(conn, spelling)) is not None:
            _refuse_shared_name(conn, spelling)
            return thread_id, spelling
    return require_thread(conn, page), page


def _refuse_shared_name(conn: sqlite3.Connection, name: str) -> None:
    if is_web_address(name):
        return
    keys = [key for (key,) in conn.execute("SELECT key FROM threads WHERE url = ?", [name])]
    if len(keys) > 1:
        raise InputError(
            f"Several threads were read from files called {name}."
            f" In place of the name, give one of their keys: {', '.join(keys[:10])}."
        )


def _post_at(thread: Thread, page: str, anchor: str) -> Post | None:
    """Never a guess: an address that names a missing post does not mean the opening one."""
    if numbered := _NUMBER_ANCHOR.fullmatch(anchor):
        return _numbered(thread, int(numbered[1]))
    if thread.aliases:  # each mail has a page of its own
        key = thread_key(page)
        return next(
            (post for post in thread.posts if key in (post.key, thread_key(post.url))), None
        )
    if topic := _TOPIC_PATH.fullmatch(page.partition("?")[0]):
        if topic["number"]:
            return _numbered(thread, int(topic["number"]))
        return None if _LATER_PAGE.search(page) else _numbered(thread, 1)
    if _OPENING_ANCHOR.fullmatch(anchor):
        return None if thread.source.kind == "discourse" else _numbered(thread, 1)
    return next((post for post in thread.posts if post.url.lower().endswith(f"#{anchor}")), None)


def _numbered(thread: Thread, number: int) -> Post | None:
    return next((post for post in thread.posts if post.number == number), None)
