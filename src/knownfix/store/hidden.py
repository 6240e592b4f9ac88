"""Keep what moderators hid out of the tables that everything else reads.

A hidden post's row is blanked, quotations of it are cut from the rows of other posts, and the
originals wait in `withheld_posts` and `withheld_links`. So no reader has to filter, not even a
visitor's own SQL. A writer calls `reveal`, changes the thread, and calls `conceal`, all in one
transaction.
"""

import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import filterfalse
from typing import Any

from knownfix.model.thread import PLACEHOLDER, Link, Mark, Post, Thread, is_placeholder
from knownfix.redaction.quotations import (
    digested,
    is_digested,
    quoted_threads,
    topic_attribute,
    without_quotations,
)
from knownfix.store.pending import mark_pending
from knownfix.store.rows import insert_all, json_list
from knownfix.store.threads import load_marks, load_thread

_COLUMNS = ("key", "number", "author", "created_at", "markup", "body")
_LISTED = ", ".join(_COLUMNS)
_OF_THREAD = "thread_key = (SELECT key FROM threads WHERE id = ?)"

# The chosen errors may be from a post that was hidden later, and a raw page shows any table.
_GUARDED_TABLES = ("withheld_", "marked_errors", "decisions", "sqlite_dbpage")


def reveal(conn: sqlite3.Connection, thread_id: int) -> bool:
    """Put a thread's rows back as they were read. Returns whether any had been changed."""
    if not has_withheld(conn):
        return False
    posts = conn.execute(
        "UPDATE posts SET (author, markup, body) = (own.author, own.markup, own.body)"
        " FROM withheld_posts AS own WHERE own.thread_id = ? AND reason != 'gone'"
        " AND posts.thread_id = own.thread_id AND posts.key = own.key",
        [thread_id],
    )
    links = conn.execute(
        f"INSERT OR IGNORE INTO links SELECT * FROM withheld_links WHERE {_OF_THREAD}", [thread_id]
    )
    if not (posts.rowcount or links.rowcount):
        return False
    conn.execute("DELETE FROM withheld_posts WHERE thread_id = ? AND reason != 'gone'", [thread_id])
    conn.execute(f"DELETE FROM withheld_links WHERE {_OF_THREAD}", [thread_id])
    _recount(conn, thread_id)
    return True


def conceal(conn: sqlite3.Connection, thread_id: int) -> None:
    """Take out of a revealed thread what is hidden in it, and what it quotes of hidden posts."""
    marks = load_marks(conn, thread_id)
    if "hide" not in marks.values() and not has_withheld(conn):
        return
    thread = load_thread(conn, thread_id)
    hidden = [post for post in thread.posts if marks.get(post.key) == "hide"]
    shown = [post for post in thread.posts if marks.get(post.key) != "hide"]
    elsewhere = [post for key in quoted_threads(thread) for post in _hidden_in(conn, key)]
    gone = gone_posts(conn, thread_id)
    if any(map(is_digested, gone)):  # digests stand in only until a post is read again or cleared
        back = {post.key for post in (*shown, *filterfalse(is_placeholder, hidden))}
        gone = [post for post in gone if not (is_digested(post) and post.key in back)]
        set_gone_posts(conn, thread_id, gone)
    cut = without_quotations(shown, [*hidden, *gone], elsewhere)
    for post in hidden:
        blank = replace(post, author="", markup="text", body=PLACEHOLDER)
        _swap(conn, thread_id, "hidden", post, blank)
    for post, left in zip(shown, cut, strict=True):
        if left != post:
            _swap(conn, thread_id, "quotes", post, left)
    for link in _hidden_links(thread, hidden, marks):
        chosen = f"FROM links WHERE {_OF_THREAD} AND url = ?"
        conn.execute(f"INSERT INTO withheld_links SELECT * {chosen}", [thread_id, link.url])
        conn.execute(f"DELETE {chosen}", [thread_id, link.url])
    if hidden:
        _recount(conn, thread_id)


@contextmanager
def revealed(conn: sqlite3.Connection, thread_id: int) -> Iterator[None]:
    """Read a thread whole, inside a transaction that is given up if this fails."""
    was_concealed = reveal(conn, thread_id)
    yield
    if was_concealed:
        conceal(conn, thread_id)


def apply_hiding(conn: sqlite3.Connection, thread_id: int) -> None:
    """After its marks have changed, conceal anew a thread and the threads that quote it."""
    for affected in (thread_id, *_quoting_threads(conn, thread_id)):
        reveal(conn, affected)
        conceal(conn, affected)
        mark_pending(conn, affected)


def apply_all_hiding(conn: sqlite3.Connection) -> None:
    """For a database of format 1, which left hidden posts where they were."""
    rows = conn.execute("SELECT DISTINCT thread_id FROM marks WHERE mark = 'hide'").fetchall()
    for (thread_id,) in rows:
        apply_hiding(conn, thread_id)


def gone_posts(conn: sqlite3.Connection, thread_id: int) -> list[Post]:
    """The hidden posts that a thread no longer has."""
    return _withheld(conn, "withheld_posts WHERE thread_id = ? AND reason = 'gone'", thread_id)


def absent_hidden_posts(conn: sqlite3.Connection) -> Iterator[tuple[str, Post]]:
    """Each hidden post that has gone, alone or with its thread, after that thread's key."""
    rows = conn.execute(
        f"SELECT thread_key, {_LISTED} FROM withheld_orphans UNION ALL"
        f" SELECT (SELECT key FROM threads WHERE id = thread_id), {_LISTED}"
        " FROM withheld_posts WHERE reason = 'gone'"
    )
    return ((thread_key, _post_of(row)) for thread_key, *row in rows)


def set_gone_posts(conn: sqlite3.Connection, thread_id: int, posts: Sequence[Post]) -> None:
    conn.execute("DELETE FROM withheld_posts WHERE thread_id = ? AND reason = 'gone'", [thread_id])
    _withhold(conn, thread_id, "gone", posts)


def keep_orphans(conn: sqlite3.Connection, thread_id: int) -> None:
    """Before a thread is deleted, set its hidden posts aside under its key."""
    conn.execute(
        f"INSERT INTO withheld_orphans SELECT (SELECT key FROM threads WHERE id = :id), {_LISTED}"
        " FROM withheld_posts WHERE thread_id = :id AND reason != 'quotes'",
        {"id": thread_id},
    )


def take_orphans(conn: sqlite3.Connection, thread: Thread) -> list[Post]:
    """The posts that were hidden when it was deleted. A mail may return in any thread."""
    if not has_withheld(conn):
        return []
    names = json_list([thread.key, *thread.aliases])
    chosen = (
        "withheld_orphans AS own"
        " WHERE EXISTS (SELECT 1 FROM json_each(?) WHERE value IN (own.thread_key, own.key))"
    )
    posts = _withheld(conn, chosen, names)
    conn.execute(f"DELETE FROM {chosen}", [names])
    return posts


def erase_hidden(conn: sqlite3.Connection, thread_ids: Iterable[int]) -> None:
    """Keep only digests of what is withheld from these threads, and from deleted ones.

    Each hidden post then counts as gone, so that its words are still cut from later replies.
    """
    for thread_id in thread_ids:
        own = "withheld_posts WHERE thread_id = ?"
        posts = _withheld(conn, f"{own} AND reason != 'quotes'", thread_id)
        set_gone_posts(conn, thread_id, [_erased(p) for p in posts if not is_placeholder(p)])
        conn.execute(f"DELETE FROM {own} AND reason = 'quotes'", [thread_id])
        conn.execute(
            "UPDATE withheld_posts SET author = '', body = ?"
            " WHERE thread_id = ? AND reason = 'hidden'",
            [PLACEHOLDER, thread_id],
        )
        conn.execute(f"DELETE FROM withheld_links WHERE {_OF_THREAD}", [thread_id])
        conn.execute(
            "DELETE FROM marked_errors WHERE thread_id = :id"
            " AND line NOT IN (SELECT line FROM errors WHERE thread_id = :id)",
            {"id": thread_id},
        )
    for row_id, *row in conn.execute(f"SELECT rowid, {_LISTED} FROM withheld_orphans").fetchall():
        conn.execute(
            "UPDATE withheld_orphans SET author = '', body = ? WHERE rowid = ?",
            [_erased(_post_of(row)).body, row_id],
        )


def purge_search_tables(conn: sqlite3.Connection) -> None:
    """Optimize the full-text tables, which otherwise keep the words of deleted rows."""
    rows = conn.execute("SELECT name FROM sqlite_master WHERE sql LIKE 'CREATE VIRTUAL%FTS5%'")
    for (table,) in rows.fetchall():
        conn.execute(f"INSERT INTO {table} ({table}) VALUES ('optimize')")


def _erased(post: Post) -> Post:
    return post if is_digested(post) else digested(post)


def _hidden_links(thread: Thread, hidden: Sequence[Post], marks: Mapping[str, Mark]) -> list[Link]:
    # A link that was read from a comment bears its author and time.
    comments = {(post.author, post.created_at) for post in hidden if post.created_at}
    return [
        link
        for link in thread.links
        if marks.get(link.url) == "hide" or (link.author, link.created_at) in comments
    ]


def _swap(conn: sqlite3.Connection, thread_id: int, reason: str, own: Post, shown: Post) -> None:
    _withhold(conn, thread_id, reason, [own])
    conn.execute(
        "UPDATE posts SET (author, markup, body) = (?, ?, ?) WHERE thread_id = ? AND key = ?",
        [shown.author, shown.markup, shown.body, thread_id, own.key],
    )


def _withhold(conn: sqlite3.Connection, thread_id: int, reason: str, posts: Iterable[Post]) -> None:
    rows = [(thread_id, reason, *(getattr(post, name) for name in _COLUMNS)) for post in posts]
    insert_all(conn, "withheld_posts", ("thread_id", "reason", *_COLUMNS), rows)


def _hidden_in(conn: sqlite3.Connection, thread_key: str) -> list[Post]:
    condition = "thread_id = (SELECT id FROM threads WHERE key = ?) AND reason != 'quotes'"
    return [
        *_withheld(conn, f"withheld_posts WHERE {condition}", thread_key),
        *_withheld(conn, "withheld_orphans WHERE thread_key = ?", thread_key),
    ]


def _withheld(conn: sqlite3.Connection, chosen: str, value: object) -> list[Post]:
    rows = conn.execute(f"SELECT {_LISTED} FROM {chosen}", [value])
    return [_post_of(row) for row in rows]


def _post_of(row: Sequence[Any]) -> Post:
    return Post(url="", **dict(zip(_COLUMNS, row, strict=True)))


def _quoting_threads(conn: sqlite3.Connection, thread_id: int) -> list[int]:
    thread = load_thread(conn, thread_id)
    if not (attribute := topic_attribute(thread)):
        return []
    rows = conn.execute(
        "SELECT thread_id FROM threads JOIN posts ON thread_id = threads.id"
        " WHERE source_id = (SELECT source_id FROM threads WHERE id = :id) AND instr(body, :text)"
        " UNION SELECT thread_id FROM withheld_posts WHERE instr(body, :text) EXCEPT SELECT :id",
        {"id": thread_id, "text": attribute},
    )
    return [quoting for (quoting,) in rows]


def _recount(conn: sqlite3.Connection, thread_id: int) -> None:
    """Update the thread's author and post count from its visible posts."""
    conn.execute(
        """
        UPDATE threads SET
            author = (
                SELECT author FROM posts WHERE thread_id = :id ORDER BY number, created_at LIMIT 1
            ),
            post_count = (SELECT count(*) FROM posts WHERE thread_id = :id AND body != :hidden)
        WHERE id = :id
        """,
        {"id": thread_id, "hidden": PLACEHOLDER},
    )


def has_withheld(conn: sqlite3.Connection) -> bool:
    """Whether the file holds anything that a moderator hid."""
    [(found,)] = conn.execute(
        "SELECT EXISTS (SELECT 1 FROM withheld_posts) OR EXISTS (SELECT 1 FROM withheld_links)"
        " OR EXISTS (SELECT 1 FROM withheld_orphans)"
    )
    return bool(found)


def is_guarded(table: str) -> bool:
    return table.startswith(_GUARDED_TABLES)


def deny_withheld(action: int, table: str | None, *_: str | None) -> int:
    """An authorizer for connections that run a visitor's SQL: what is withheld reads as null."""
    is_denied = action == sqlite3.SQLITE_READ and is_guarded(table or "")
    return sqlite3.SQLITE_IGNORE if is_denied else sqlite3.SQLITE_OK
