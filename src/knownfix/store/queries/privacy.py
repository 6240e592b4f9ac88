"""Which threads and sources are private. `knownfix.privacy` says what follows from that."""

import sqlite3
from itertools import count
from typing import NamedTuple

from knownfix.model.thread import DOCUMENTATION
from knownfix.model.urls import thread_key


class LinkedThread(NamedTuple):
    id: int
    title: str
    private: bool


class PrivateSource(NamedTuple):
    name: str
    url: str
    kind: str


def is_private(conn: sqlite3.Connection, thread_id: int) -> bool:
    query = "SELECT 1 FROM threads WHERE id = ? AND private"
    return bool(conn.execute(query, [thread_id]).fetchall())


def private_thread_ids(conn: sqlite3.Connection) -> list[int]:
    return [thread_id for (thread_id,) in conn.execute("SELECT id FROM threads WHERE private")]


def linked_thread(conn: sqlite3.Connection, url: str) -> LinkedThread | None:
    """The stored thread that an address or a key names."""
    rows = conn.execute(
        "SELECT id, title, private FROM threads WHERE key = :key"
        " OR id = (SELECT thread_id FROM aliases WHERE alias = :key)",
        {"key": thread_key(url.encode(errors="replace").decode())},
    ).fetchall()
    return LinkedThread(*rows[0]) if rows else None


def private_sources(conn: sqlite3.Connection) -> list[PrivateSource]:
    """Those with private threads and no others, and those followed privately that have none yet."""
    rows = conn.execute(
        """
        SELECT name, url, kind FROM sources
        WHERE NOT EXISTS (SELECT 1 FROM threads WHERE source_id = sources.id AND NOT private)
            AND EXISTS (SELECT 1 FROM threads WHERE source_id = sources.id)
        UNION ALL SELECT source, address, kind FROM sync_subscriptions
        WHERE private AND NOT EXISTS (
            SELECT 1 FROM sources JOIN threads ON source_id = sources.id WHERE name = source
        )
        """
    )
    return list(map(PrivateSource._make, rows))


def holds_private(conn: sqlite3.Connection) -> bool:
    [(found,)] = conn.execute(
        "SELECT EXISTS (SELECT 1 FROM threads WHERE private)"
        " OR EXISTS (SELECT 1 FROM sync_subscriptions WHERE private)"
    )
    return bool(found)


def public_rows(conn: sqlite3.Connection) -> set[int | str]:
    """A name for each post, link and note that a public copy draws on."""
    rows = conn.execute(
        """
        SELECT posts.id FROM threads JOIN posts ON thread_id = threads.id WHERE NOT private
        EXCEPT SELECT posts.id FROM marks JOIN posts ON posts.thread_id = marks.thread_id
            AND key = post_key WHERE mark = 'hide'
        UNION ALL SELECT thread_key || ' ' || url FROM links
        UNION ALL SELECT name || ' ' || source FROM notes
        """
    )
    return {name for (name,) in rows}


def public_source_names(conn: sqlite3.Connection) -> dict[str, str]:
    """A name that says nothing for each source that is named after a file or a folder."""
    rows = conn.execute("SELECT name, kind, has_local_name FROM sources ORDER BY id").fetchall()
    taken, names = {name for name, *_ in rows}, {}
    for name, kind, _ in (row for row in rows if row[2]):
        noun = "documentation" if kind == DOCUMENTATION else "mailing list"
        names[name] = next(new for at in count(1) if (new := f"{noun} {at}") not in taken)
        taken.add(names[name])
    return names
