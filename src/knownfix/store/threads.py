"""Find and load stored threads, their marks and their sources."""

import json
import sqlite3
from collections.abc import Iterator, Sequence

from knownfix.exceptions import InputError
from knownfix.model.fix import MarkDetails
from knownfix.model.progress import Progress, quietly
from knownfix.model.thread import (
    DOCUMENTATION,
    PLACEHOLDER,
    Link,
    Mark,
    Post,
    Source,
    Thread,
    is_placeholder,
)
from knownfix.model.urls import section_key, thread_key

POST_COLUMNS = (
    "key", "number", "url", "body", "markup", "author", "role", "created_at", "reply_to",
    "likes", "accepted",
)  # fmt: skip
LINK_COLUMNS = ("thread_key", "kind", "url", "title", "body", "author", "created_at")


def is_no_section(table: str) -> str:
    """SQL for the rows of a table with a `source_id` that are not of documentation."""
    return f"+{table}.source_id NOT IN (SELECT id FROM sources WHERE kind = '{DOCUMENTATION}')"


def find_thread(conn: sqlite3.Connection, url: str) -> int | None:
    """The id of the thread that this address, or the address of one of its posts, names."""
    row = conn.execute(
        "SELECT id FROM threads WHERE key IN (:key, :section)"
        " UNION ALL SELECT thread_id FROM aliases WHERE alias = :key"
        " UNION ALL SELECT thread_id FROM posts WHERE url = 'https://' || :key AND url GLOB '*/a/*'"
        " UNION ALL SELECT id FROM threads WHERE url = :url"
        " UNION ALL SELECT id FROM threads WHERE url = :page LIMIT 1",
        {
            "key": thread_key(url),
            "section": section_key(url),
            "url": url,
            "page": url.partition("#")[0],
        },
    ).fetchone()
    return int(row[0]) if row else None


def require_thread(conn: sqlite3.Connection, url: str) -> int:
    """As `find_thread`, for an address that a user gave."""
    thread_id = find_thread(conn, url.strip().encode(errors="replace").decode())
    if thread_id is None:
        raise InputError(f"The database has no thread at {url[:200]}.")
    return thread_id


def current_thread_id(conn: sqlite3.Connection, thread_id: int) -> int | None:
    """This id, or that of the thread which it was merged into, or None if it is gone."""
    row = conn.execute(
        "SELECT id FROM threads WHERE id = :id"
        " UNION ALL SELECT thread_id FROM moved_threads WHERE old_id = :id",
        {"id": thread_id},
    ).fetchone()
    return int(row[0]) if row else None


def load_thread(conn: sqlite3.Connection, thread_id: int, *, own_links: bool = False) -> Thread:
    """A thread as readers may see it, without hidden posts or their quoted words.

    A hidden opening post stays as a placeholder, so that no reply is taken for the question.
    `own_links` leaves out the links that were read apart from the thread.
    """
    row = conn.execute(
        "SELECT key, threads.url, title, state, updated_at, category, tags, milestone, private,"
        " partial, name, kind, sources.url, licence, has_local_name"
        " FROM threads JOIN sources ON sources.id = source_id WHERE threads.id = ?",
        [thread_id],
    ).fetchone()
    key, url, title, state, updated_at, category, tags, milestone, private, partial, *source = row
    name, kind, site, licence, has_local_name = source
    aliases = conn.execute("SELECT alias FROM aliases WHERE thread_id = ? ORDER BY 1", [thread_id])
    return Thread(
        key=key,
        source=Source(name, kind, site, licence, bool(has_local_name)),
        url=url,
        title=title,
        posts=_posts(conn, thread_id),
        state=state,
        updated_at=updated_at,
        category=category,
        tags=tuple(json.loads(tags)),
        milestone=milestone,
        private=bool(private),
        links=_links(conn, key, own_links),
        partial=bool(partial),
        aliases=tuple(alias for (alias,) in aliases),
    )


def thread_ids(conn: sqlite3.Connection) -> Iterator[int]:
    """Every thread, in an order that does not depend on the order of adding."""
    rows = conn.execute("SELECT id FROM threads ORDER BY created_at, key")
    return (thread_id for (thread_id,) in rows)


def source_ids(conn: sqlite3.Connection, ids: Sequence[int]) -> dict[int, int]:
    """The source of each of these threads that is still stored, with a post to show."""
    rows = conn.execute(
        "SELECT threads.id, source_id FROM json_each(?) JOIN threads ON threads.id = value"
        " WHERE post_count",
        [json.dumps(ids)],
    )
    return dict(rows)


def answered_threads(conn: sqlite3.Connection, progress: Progress = quietly) -> Iterator[Thread]:
    """The threads that have an accepted answer."""
    rows = conn.execute(
        "SELECT DISTINCT thread_id FROM posts WHERE accepted AND body != ?", [PLACEHOLDER]
    ).fetchall()
    for done, (thread_id,) in enumerate(rows):
        progress("Reading answered threads", done, len(rows))
        yield load_thread(conn, thread_id)


def load_post_ids(conn: sqlite3.Connection, thread_id: int) -> dict[str, int]:
    """The ids of a thread's rows in `posts`, by key."""
    return dict(conn.execute("SELECT key, id FROM posts WHERE thread_id = ?", [thread_id]))


def load_marks(conn: sqlite3.Connection, thread_id: int) -> dict[str, Mark]:
    """A moderator's marks on a thread's posts, by key, and on its changes, by URL."""
    return dict(conn.execute("SELECT post_key, mark FROM marks WHERE thread_id = ?", [thread_id]))


def load_mark_details(conn: sqlite3.Connection, thread_id: int) -> dict[str, MarkDetails]:
    """When each mark was made, and the errors chosen for it, under the same names."""
    rows = conn.execute(
        "SELECT post_key, created_at, json_group_array(line) FROM marks"
        " LEFT JOIN marked_errors USING (thread_id, post_key)"
        " WHERE thread_id = ? GROUP BY post_key",
        [thread_id],
    )
    return {key: MarkDetails(at, tuple(filter(None, json.loads(lines)))) for key, at, lines in rows}


def last_post_number(conn: sqlite3.Connection, thread_id: int) -> int:
    """Even if that post is hidden."""
    [(number,)] = conn.execute("SELECT max(number) FROM posts WHERE thread_id = ?", [thread_id])
    return int(number)


def _posts(conn: sqlite3.Connection, thread_id: int) -> tuple[Post, ...]:
    rows = conn.execute(
        f"SELECT {', '.join(POST_COLUMNS)} FROM posts WHERE thread_id = ?"
        " ORDER BY number, created_at",
        [thread_id],
    )
    opening, *replies = (
        Post(
            key=key, number=number, url=url, body=body, markup=markup, author=author, role=role,
            created_at=created_at, reply_to=reply_to, likes=likes, accepted=bool(accepted),
        )
        for key, number, url, body, markup, author, role, created_at, reply_to, likes, accepted
        in rows
    )  # fmt: skip
    return opening, *(reply for reply in replies if not is_placeholder(reply))


def _links(conn: sqlite3.Connection, key: str, own: bool) -> tuple[Link, ...]:
    # A pull request can be known from both sides. Its own record says more, and comes last.
    rows = conn.execute(
        f"SELECT {', '.join(LINK_COLUMNS)} FROM links WHERE thread_key = ? AND from_thread >= ?"
        " ORDER BY url, from_thread DESC",
        [key, own],
    )
    links = (Link(**dict(zip(LINK_COLUMNS, row, strict=True))) for row in rows)
    return tuple({link.url: link for link in links}.values())


def source_urls(conn: sqlite3.Connection) -> dict[str, str]:
    """Each source's address, by its name."""
    return dict(conn.execute("SELECT name, url FROM sources"))


def threads_in(conn: sqlite3.Connection, source: str, *, public_only: bool = False) -> list[int]:
    rows = conn.execute(
        "SELECT threads.id FROM threads JOIN sources ON sources.id = source_id"
        " WHERE name = ? COLLATE NOCASE AND NOT (private AND ?)",
        [source, public_only],
    )
    return [thread_id for (thread_id,) in rows]


def keys_from(conn: sqlite3.Connection, source: str, prefix: str) -> dict[str, int]:
    """The keys in a source that start so, with the ids of their threads."""
    rows = conn.execute(
        "SELECT key, threads.id FROM threads CROSS JOIN sources ON sources.id = source_id"
        " WHERE key BETWEEN :prefix AND :prefix || char(1114111) AND name = :source",
        {"source": source, "prefix": prefix},
    )
    return dict(rows)


def was_removed(conn: sqlite3.Connection, key: str) -> bool:
    return bool(conn.execute("SELECT 1 FROM removed WHERE key = ?", [key]).fetchall())


def set_licence(conn: sqlite3.Connection, source: str, licence: str) -> None:
    conn.execute("UPDATE sources SET licence = ? WHERE name = ?", [licence, source])


def delete_if_empty(conn: sqlite3.Connection, source: str) -> None:
    conn.execute(
        "DELETE FROM sources WHERE name = ?"
        " AND NOT EXISTS (SELECT 1 FROM threads WHERE source_id = sources.id)",
        [source],
    )
