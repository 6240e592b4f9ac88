"""What the published copy of a database is given, table by table.

Threads, posts, links, aliases and notes are written anew, and `CARRIED` is copied. Any other kept
table stays empty in the copy, and a test asks of each new one whether it should.
"""

import sqlite3
from collections.abc import Callable
from typing import NamedTuple

from knownfix.store.rows import insert_all

# Copied with every text cleaned, before anything is derived. Afterwards only the rows that meet
# the table's condition, in the copy, stay.
CARRIED = {
    "sources": "id IN (SELECT source_id FROM threads)",
    "marks": """
        mark != 'hide' AND EXISTS (
            SELECT 1 FROM threads JOIN sources ON sources.id = source_id
            WHERE threads.id = marks.thread_id AND (
                post_key IN (SELECT key FROM posts WHERE thread_id = threads.id)
                OR post_key IN (SELECT url FROM links WHERE thread_key = threads.key)
                OR instr(post_key, sources.url || '/') = 1
            )
        )
    """,
    "marked_errors": """
        (thread_id, post_key) IN (SELECT thread_id, post_key FROM marks)
        AND line IN (SELECT line FROM errors WHERE thread_id = marked_errors.thread_id)
    """,
    "dismissals": "thread_id IN (SELECT id FROM threads)",
    "moved_threads": "thread_id IN (SELECT id FROM threads)",
    "moved_errors": """
        new_id IN (SELECT id FROM signatures) OR thread_id IN (SELECT id FROM threads)
    """,
}


class PublishCounts(NamedTuple):
    threads: int
    private_threads: int
    hidden_posts: int
    private_notes: int  # those for a source that the copy does not have


def public_thread_ids(conn: sqlite3.Connection) -> list[int]:
    rows = conn.execute("SELECT id FROM threads WHERE NOT private AND post_count ORDER BY id")
    return [thread_id for (thread_id,) in rows]


def count_published(conn: sqlite3.Connection, public_notes: int) -> PublishCounts:
    [row] = conn.execute(
        "SELECT total(NOT private AND post_count), total(private), ("
        "    SELECT count(*) FROM withheld_posts WHERE reason = 'hidden'"
        "), (SELECT count(*) FROM notes) - ? FROM threads",
        [public_notes],
    )
    return PublishCounts(*map(int, row))


def count_left_out(conn: sqlite3.Connection) -> int:
    """The threads that stay out for a recorded reason: private, hidden, deleted or removed."""
    [(count,)] = conn.execute(
        """
        SELECT count(*) FROM (
            SELECT key FROM threads UNION SELECT key FROM removed
            UNION SELECT thread_key FROM sync_withdrawals
            EXCEPT SELECT key FROM threads WHERE NOT private AND post_count
        )
        """
    )
    return int(count)


def carry_tables(
    conn: sqlite3.Connection, copy: sqlite3.Connection, clean: Callable[[str, str], str]
) -> None:
    """`clean` is given each text, after the name of its column."""
    for table in CARRIED:
        found = conn.execute(f"SELECT * FROM {table}")
        columns = [name for name, *_ in found.description]
        rows = [
            [
                clean(column, value) if isinstance(value, str) else value
                for column, value in zip(columns, row, strict=True)
            ]
            for row in found
        ]
        insert_all(copy, table, columns, rows)


def prune_carried(copy: sqlite3.Connection) -> None:
    for table, condition in CARRIED.items():
        copy.execute(f"DELETE FROM {table} WHERE ({condition}) IS NOT TRUE")


def write_compact(copy: sqlite3.Connection, path: str) -> None:
    """A file with no journal, and no free page in which a deleted row could linger."""
    copy.execute("VACUUM INTO ?", [path])
