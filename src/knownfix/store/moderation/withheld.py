"""What stands in place of hidden words, and the guard on the tables that keep them."""

import sqlite3

from knownfix.model.thread import Post

# The body of a hidden post's row, which has no author.
PLACEHOLDER = "[post hidden]"

# The chosen errors may be from a post that was hidden later, and a raw page shows any table.
_GUARDED_TABLES = ("withheld_", "marked_errors", "decisions", "sqlite_dbpage")


def is_placeholder(post: Post) -> bool:
    return post.body == PLACEHOLDER and not post.author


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
