"""Rows of the derived tables `errors` and `signatures`."""

import json
import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass, field
from hashlib import blake2b
from typing import TYPE_CHECKING, NamedTuple

from knownfix.extract.errors.boilerplate import FEWEST_THREADS, Appearance, is_boilerplate
from knownfix.store.row_ids import row_ids
from knownfix.store.statements import Row, insert_all, json_list

if TYPE_CHECKING:
    from knownfix.extract.findings import PostedError

_SIGNATURE_COLUMNS = ("id", "signature", "family", "kind", "code", "generic")
_ERROR_COLUMNS = (
    "id", "thread_id", "source_id", "signature_id", "position", "post", "created_at", "line",
    "kind", "consequence", "frames",
)  # fmt: skip


class StoredError(NamedTuple):
    """An error of a thread, where it first appears."""

    line: str
    signature: str
    kind: str
    post: int


@dataclass(slots=True)
class ErrorRows:
    """The errors of some threads, on their way from a worker to the database."""

    signatures: dict[int, Row] = field(default_factory=dict)
    errors: list[Row] = field(default_factory=list)

    def add(self, thread_id: int, source_id: int, errors: Sequence["PostedError"]) -> None:
        ids = row_ids(thread_id, (error.line for error, _ in errors))
        for position, (row_id, (error, post)) in enumerate(zip(ids, errors, strict=True), 1):
            key = signature_id(error.signature)
            names = (key, error.signature, error.family)
            self.signatures[key] = (*names, error.kind, error.code, error.generic)
            where = (thread_id, source_id, key, position, post.number, post.created_at)
            what = (error.line, error.kind, error.consequence, json_list(error.frames))
            self.errors.append((row_id, *where, *what))

    def save(self, conn: sqlite3.Connection) -> None:
        insert_all(conn, "signatures", _SIGNATURE_COLUMNS, list(self.signatures.values()))
        insert_all(conn, "errors", _ERROR_COLUMNS, self.errors)


def signature_id(signature: str) -> int:
    """A hash that is small enough for JavaScript to hold as a number."""
    digest = blake2b(signature.encode(errors="replace"), digest_size=8).digest()
    return int.from_bytes(digest) >> 11


def load_errors(conn: sqlite3.Connection, thread_id: int) -> list[StoredError]:
    rows = conn.execute(
        "SELECT line, signature, errors.kind, post FROM errors"
        " JOIN signatures ON signatures.id = signature_id WHERE thread_id = ? ORDER BY position",
        [thread_id],
    )
    return [StoredError(*row) for row in rows]


def forget_round_errors(conn: sqlite3.Connection) -> None:
    """Delete the errors of this round's threads. `count_reports` must follow."""
    conn.execute(
        "CREATE TEMP TABLE changed AS"
        " SELECT signature_id FROM errors WHERE thread_id IN pending_round"
    )
    conn.execute("DELETE FROM errors WHERE thread_id IN pending_round")
    conn.execute(
        "DELETE FROM signatures WHERE id IN changed"
        " AND NOT EXISTS (SELECT 1 FROM errors WHERE signature_id = signatures.id)"
    )


def count_reports(conn: sqlite3.Connection) -> None:
    """Count again each signature that a thread of this round has or had."""
    conn.execute(
        "INSERT INTO changed SELECT signature_id FROM errors WHERE thread_id IN pending_round"
    )
    conn.execute(
        """
        UPDATE signatures SET (thread_count, fixed_count) = (
            SELECT count(*), count(fix_id) FROM errors WHERE signature_id = signatures.id
        )
        WHERE id IN changed
        """
    )
    _mark_boilerplate(conn)
    conn.execute("DROP TABLE changed")


def boilerplate_among(conn: sqlite3.Connection, signatures: Sequence[str]) -> set[str]:
    """Those of the signatures that this database's threads show to be no one's problem."""
    rows = conn.execute(
        "SELECT signature FROM json_each(?) JOIN signatures ON signatures.id = value"
        " WHERE boilerplate",
        [json.dumps([*map(signature_id, signatures)])],
    )
    return {signature for (signature,) in rows}


def _mark_boilerplate(conn: sqlite3.Connection) -> None:
    """Judge again the signatures whose threads changed. Boilerplate is generic while it lasts."""
    suspects = conn.execute(
        "SELECT id, signature, kind FROM signatures"
        " WHERE id IN changed AND (boilerplate OR (NOT generic AND thread_count >= ?))",
        [FEWEST_THREADS],
    ).fetchall()
    conn.executemany(
        "UPDATE signatures SET boilerplate = :is_it, generic = :is_it WHERE id = :id",
        [
            {"id": key, "is_it": is_boilerplate(signature, kind, _appearances(conn, key))}
            for key, signature, kind in suspects
        ],
    )


def _appearances(conn: sqlite3.Connection, key: int) -> list[Appearance]:
    rows = conn.execute(
        """
        SELECT title, position, (
            SELECT signature_id FROM errors AS other
            WHERE other.thread_id = threads.id AND other.signature_id != :id
            ORDER BY position LIMIT 1
        )
        FROM errors JOIN threads ON threads.id = thread_id WHERE signature_id = :id
        """,
        {"id": key},
    )
    return [Appearance(*row) for row in rows]
