"""A thread with all its details, or an error with all its threads, as JSON."""

import sqlite3
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass

from knownfix.exceptions import InputError
from knownfix.extract.quotation import as_text
from knownfix.markup.blocks import blocks_of
from knownfix.model.answer import Json, fix_json
from knownfix.model.fix import Fix
from knownfix.model.note import Note
from knownfix.model.thread import Block, Post, Thread, is_placeholder
from knownfix.store.derived import (
    FIX_COLUMNS,
    StoredError,
    fix_from_row,
    load_errors,
    load_fixes,
    signature_id,
)
from knownfix.store.notes import notes_of_thread
from knownfix.store.queries.pages import original_of
from knownfix.store.threads import load_marks, load_thread, require_thread

_KEYS = ("url", "title", "source", "created_at", "line", "private")


@dataclass(frozen=True, slots=True, kw_only=True)
class ThreadDetails:
    """A thread with its readable posts, its errors and its fixes."""

    thread: Thread
    posts: list[tuple[Post, list[Block]]]  # less those that a moderator hid
    errors: list[StoredError]
    fixes: list[Fix]
    notes: list[Note]  # that answer its errors
    duplicate_of: str
    has_hidden_posts: bool

    def to_json(self) -> Json:
        """The keys after `fixes` are those that `add` needs to store the thread again."""
        thread = self.thread
        return {
            "url": thread.url,
            "title": thread.title,
            "source": thread.source.name,
            "created_at": thread.created_at,
            "state": thread.state,
            "category": thread.category,
            "tags": thread.tags,
            "private": thread.private,
            "duplicate_of": self.duplicate_of or None,
            "posts": [_post_json(post, blocks) for post, blocks in self.posts],
            "errors": [error._asdict() for error in self.errors],
            "fixes": [fix_json(fix) for fix in self.fixes],
            "key": thread.key,
            "aliases": thread.aliases,
            "source_kind": thread.source.kind,
            "source_url": thread.source.url,
            "source_has_local_name": thread.source.has_local_name,
            "licence": thread.source.licence,
            "updated_at": thread.updated_at,
            "milestone": thread.milestone,
            "partial": thread.partial or self.has_hidden_posts,
            "links": [asdict(link) for link in thread.links],
        }


def load_details(conn: sqlite3.Connection, thread_id: int) -> ThreadDetails:
    thread = load_thread(conn, thread_id)
    original = original_of(conn, thread_id)
    return ThreadDetails(
        thread=thread,
        posts=[(post, blocks_of(post)) for post in thread.posts if not is_placeholder(post)],
        errors=load_errors(conn, thread_id),
        fixes=load_fixes(conn, thread_id),
        notes=notes_of_thread(conn, thread_id),
        duplicate_of=original.url if original else "",
        has_hidden_posts="hide" in load_marks(conn, thread_id).values(),
    )


def _post_json(post: Post, blocks: list[Block]) -> Json:
    return {
        "url": post.url,
        "number": post.number,
        "author": post.author,
        "created_at": post.created_at,
        "accepted": post.accepted,
        "text": as_text(blocks),
        "key": post.key,
        "reply_to": post.reply_to,
        "role": post.role,
        "likes": post.likes,
        "markup": post.markup,
        "body": post.body,
    }


def newest_details(conns: Sequence[sqlite3.Connection], url: str) -> ThreadDetails:
    """Of the copies of a thread, the one that changed last. The earlier database wins a tie."""
    copies = []
    for conn in conns:
        with suppress(InputError):
            copies.append(load_details(conn, require_thread(conn, url)))
    if not copies:
        holders = "The databases have" if conns[1:] else "The database has"
        raise InputError(f"{holders} no thread at {url[:200]}.")
    return max(copies, key=lambda details: details.thread.updated_at)


def threads_with_error(conn: sqlite3.Connection, signature: str) -> list[Json]:
    rows = conn.execute(
        f"""
        SELECT threads.url, title, sources.name, errors.created_at, line, private, fix_id,
            {", ".join(f"fixes.{column}" for column in FIX_COLUMNS)}
        FROM errors
        JOIN threads ON threads.id = errors.thread_id
        JOIN sources ON sources.id = errors.source_id
        LEFT JOIN fixes ON fixes.id = fix_id
        WHERE signature_id = ?
        """,
        [signature_id(signature)],
    )
    threads = []
    for row in rows:
        fix_id, *fix = row[len(_KEYS) :]
        known = None if fix_id is None else fix_json(fix_from_row(fix))
        thread = dict(zip(_KEYS, row, strict=False), fix=known)
        threads.append(thread | {"private": bool(thread["private"])})
    return threads
