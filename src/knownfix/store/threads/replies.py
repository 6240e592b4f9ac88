"""Posts that were saved apart from their thread, and do not know their place in it."""

import sqlite3
from collections.abc import Sequence
from dataclasses import replace
from itertools import count

from knownfix.model.thread import Post, Thread
from knownfix.store.threads.loading import load_thread
from knownfix.store.threads.saving import ids_of


def as_piece(conn: sqlite3.Connection, key: str, replies: Sequence[Post]) -> Thread | None:
    """A partial copy of the stored thread, in which the replies that it lacks come last."""
    for thread_id in ids_of(conn, [key]):
        rows = conn.execute("SELECT key, number FROM posts WHERE thread_id = ?", [thread_id])
        numbers = dict(rows)
        unused = count(max(numbers.values(), default=1) + 1)
        return replace(
            load_thread(conn, thread_id),
            posts=tuple(replace(p, number=numbers.get(p.key) or next(unused)) for p in replies),
            updated_at=max(post.created_at for post in replies),
            links=(),
            partial=True,
        )
    return None
