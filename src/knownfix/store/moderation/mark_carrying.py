"""Keeping each mark with its post when a thread is stored again."""

import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from knownfix.model.thread import Mark, Post, Thread
from knownfix.model.urls import is_web_address
from knownfix.store.moderation.decisions import StoredMark, read_marks, write_marks
from knownfix.store.moderation.hiding import gone_posts, set_gone_posts, take_orphans
from knownfix.store.threads.loading import load_marks
from knownfix.store.threads.pairing import paired, successors

_FLAGS: dict[Mark, str] = {"fix": "--fix", "not_fix": "--not-fix", "hide": "--hide"}


def carry_marks(conn: sqlite3.Connection, stored: Mapping[int, Thread], new: Thread) -> list[str]:
    """Move the marks of these threads to the same posts of what replaces the first of them.

    Returns a warning for each mark whose post is no longer there.
    """
    marks: dict[str, StoredMark] = {}
    gone = [post for thread_id in stored for post in gone_posts(conn, thread_id)]
    gone += take_orphans(conn, new)
    warnings = []
    for thread_id, old in stored.items():
        for key, mark, post in _followed(read_marks(conn, thread_id), old, new):
            if key:
                marks[key] = mark
            elif post:
                warnings.append(_loss(post, mark.mark, new))
                gone += [post] if mark.mark == "hide" else []
    _write_with_returned(conn, next(iter(stored)), new, marks, gone)
    return warnings


def hide_returned(conn: sqlite3.Connection, thread_id: int, thread: Thread) -> None:
    """Mark in a new thread the posts that were hidden before it was deleted."""
    if orphans := take_orphans(conn, thread):
        _write_with_returned(conn, thread_id, thread, {}, orphans)


def losses_on_deletion(conn: sqlite3.Connection, thread_id: int, thread: Thread) -> list[str]:
    """A warning for each mark that goes with a revealed thread. A hidden post's is kept."""
    posts = {post.key: post for post in thread.posts}
    return [
        f"{thread.url} is gone, so the {_FLAGS[mark]} mark on"
        f" {_named(posts[key]) if key in posts else key} is lost."
        for key, mark in load_marks(conn, thread_id).items()
        if mark != "hide" or key not in posts
    ]


def _write_with_returned(
    conn: sqlite3.Connection,
    thread_id: int,
    new: Thread,
    marks: dict[str, StoredMark],
    gone: Sequence[Post],
) -> None:
    """A hidden post can come back: with an older export, or when the site restores it."""
    numbered = [replace(post, key=f"gone {index}") for index, post in enumerate(gone)]
    back = paired(numbered, [post for post in new.posts if post.key not in marks])
    hides = {post.key: StoredMark("hide", post.created_at) for post in back.values()}
    write_marks(conn, thread_id, marks | hides)
    still_gone = [post for post, one in zip(gone, numbered, strict=True) if one.key not in back]
    set_gone_posts(conn, thread_id, still_gone)


def _followed(
    marks: Mapping[str, StoredMark], old: Thread, new: Thread
) -> Iterator[tuple[str, StoredMark, Post | None]]:
    """Each mark, between its key in the new copy, if it has one, and its post in the old."""
    found = successors(old, new) if marks else {}
    posts = {post.key: post for post in old.posts}
    for key, mark in marks.items():
        if is_web_address(key) and key not in posts:
            yield key, mark, None
        else:
            yield found[key].key if key in found else "", mark, posts.get(key)


def _named(post: Post) -> str:
    return f"post {post.number} by {post.author}" if post.author else f"post {post.number}"


def _loss(post: Post, mark: Mark, thread: Thread) -> str:
    which = _named(post)
    if mark == "hide":
        return (
            f"{thread.url} no longer has the hidden {which}. If that comes back, it stays hidden."
        )
    return f"{thread.url} no longer has {which}, so its {_FLAGS[mark]} mark is lost."
