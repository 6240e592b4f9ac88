"""Rows of the derived table `thread_versions`."""

import sqlite3
from collections.abc import Mapping
from dataclasses import dataclass, field

from knownfix.store.statements import Row, insert_all


@dataclass(slots=True)
class VersionRows:
    """The versions of some threads, on their way from a worker to the database."""

    rows: list[Row] = field(default_factory=list)

    def add(self, thread_id: int, versions: Mapping[str, str]) -> None:
        self.rows += [(thread_id, at, *pair) for at, pair in enumerate(versions.items(), 1)]

    def save(self, conn: sqlite3.Connection) -> None:
        insert_all(conn, "thread_versions", ("thread_id", "position", "name", "version"), self.rows)


def load_versions(conn: sqlite3.Connection, thread_id: int) -> dict[str, str]:
    rows = conn.execute(
        "SELECT name, version FROM thread_versions WHERE thread_id = ? ORDER BY position",
        [thread_id],
    )
    return dict(rows)


def forget_round_versions(conn: sqlite3.Connection) -> None:
    conn.execute("DELETE FROM thread_versions WHERE thread_id IN pending_round")
