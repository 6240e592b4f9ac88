"""Write and read the derived tables of errors, fixes, summaries and versions.

A worker fills the `*Rows` classes, and the main process saves them. "This round" means the threads
in the table `pending_round`. Rows with a full-text index are saved in the order of their ids, since
SQLite writes that index out whenever an id falls.
"""

import json
import sqlite3
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from hashlib import blake2b
from typing import TYPE_CHECKING, Any, NamedTuple

from knownfix.extract.errors.boilerplate import FEWEST_THREADS, Appearance, is_boilerplate
from knownfix.model.fix import Fix
from knownfix.model.thread import Thread
from knownfix.model.urls import without_slug
from knownfix.store.rows import Row, insert_all, json_list, row_ids
from knownfix.store.threads import is_no_section

if TYPE_CHECKING:
    from knownfix.extract.findings import Findings, PostedError


_SIGNATURE_COLUMNS = ("id", "signature", "family", "kind", "code", "generic")
_ERROR_COLUMNS = (
    "id", "thread_id", "source_id", "signature_id", "position", "post", "created_at", "line",
    "kind", "consequence", "frames",
)  # fmt: skip

FIX_COLUMNS = tuple(field.name for field in fields(Fix))
_KEY_COLUMNS = ("id", "thread_id", "position")
_FIX_ROW_COLUMNS = (*_KEY_COLUMNS, *FIX_COLUMNS, "known", "weak")
_REFERRAL_COLUMNS = (*_KEY_COLUMNS, "kind", "url", "target_key", "created_at", "signatures")
_SUMMARY_COLUMNS = ("thread_id", "title_terms", "post_times", "error_count")


class StoredError(NamedTuple):
    """An error of a thread, where it first appears."""

    line: str
    signature: str
    kind: str
    post: int


@dataclass(slots=True)
class ErrorRows:
    """The errors of some threads."""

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
        insert_all(conn, "signatures", _SIGNATURE_COLUMNS, sorted(self.signatures.values()))
        insert_all(conn, "errors", _ERROR_COLUMNS, sorted(self.errors))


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


def forget_round(conn: sqlite3.Connection) -> None:
    """Delete the derived rows of this round's threads. `count_reports` must follow."""
    conn.execute(
        "CREATE TEMP TABLE changed AS"
        " SELECT signature_id FROM errors WHERE thread_id IN pending_round"
    )
    for table in ("errors", "fixes", "referrals", "summaries", "thread_versions"):
        conn.execute(f"DELETE FROM {table} WHERE thread_id IN pending_round")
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
        f"""
        UPDATE signatures SET (thread_count, fixed_count) = (
            SELECT count(*), count(fix_id) FROM errors
            WHERE signature_id = signatures.id AND {is_no_section("errors")}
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


@dataclass(slots=True)
class FixRows:
    """The fixes and referrals of some threads."""

    fixes: list[Row] = field(default_factory=list)
    referrals: list[Row] = field(default_factory=list)

    def add(self, thread_id: int, thread: Thread, findings: "Findings") -> None:
        self.fixes += _fix_rows(thread_id, findings.fixes)
        row_keys = _row_keys(thread_id, [referral.url for referral in findings.referrals])
        for key, referral in zip(row_keys, findings.referrals, strict=True):
            # Undated, it is only known to be there by the thread's last change.
            when = referral.created_at or max(thread.updated_at, thread.posts[-1].created_at)
            target = (referral.kind, referral.url, referral.target_key)
            self.referrals.append((*key, *target, when, json_list(referral.signatures)))

    def save(self, conn: sqlite3.Connection) -> None:
        insert_all(conn, "fixes", _FIX_ROW_COLUMNS, sorted(self.fixes))
        insert_all(conn, "referrals", _REFERRAL_COLUMNS, self.referrals)


def load_fixes(conn: sqlite3.Connection, thread_id: int) -> list[Fix]:
    """A thread's fixes, best first, with those that it takes from other threads."""
    rows = conn.execute(
        f"SELECT {', '.join(FIX_COLUMNS)} FROM fixes WHERE thread_id = ? ORDER BY position",
        [thread_id],
    )
    return [fix_from_row(row) for row in rows]


def replace_fixes(conn: sqlite3.Connection, thread_id: int, fixes: Sequence[Fix]) -> None:
    conn.execute("DELETE FROM fixes WHERE thread_id = ?", [thread_id])
    FixRows(fixes=_fix_rows(thread_id, fixes)).save(conn)


def attach_fixes(conn: sqlite3.Connection) -> None:
    """Give each fix of this round its source, and each error its best known fix."""
    conn.execute(
        "UPDATE fixes SET source_id = (SELECT source_id FROM threads WHERE id = thread_id)"
        " WHERE thread_id IN pending_round"
    )
    conn.execute(
        """
        UPDATE errors SET fix_id = (
            SELECT fixes.id FROM signatures, fixes, json_each(fixes.signatures) AS solved
            WHERE signatures.id = errors.signature_id AND fixes.thread_id = errors.thread_id
                AND solved.value = signatures.signature AND fixes.known
            ORDER BY fixes.position LIMIT 1
        )
        WHERE thread_id IN pending_round
        """
    )


def fix_from_row(row: Sequence[Any]) -> Fix:
    """The fix in a row of `FIX_COLUMNS`."""
    return Fix(**fix_fields(row))


def fix_fields(row: Sequence[Any]) -> dict[str, Any]:
    values = dict(zip(FIX_COLUMNS, row, strict=True))
    return values | {"signatures": tuple(json.loads(values["signatures"]))}


def _fix_rows(thread_id: int, fixes: Sequence[Fix]) -> list[Row]:
    def value(fix: Fix, column: str) -> Any:
        return json_list(fix.signatures) if column == "signatures" else getattr(fix, column)

    return [
        (*key, *(value(fix, column) for column in FIX_COLUMNS), fix.is_known, fix.is_weak)
        for key, fix in zip(_row_keys(thread_id, [fix.url for fix in fixes]), fixes, strict=True)
    ]


def _row_keys(thread_id: int, urls: Sequence[str]) -> list[Row]:
    """The values of `_KEY_COLUMNS` for a thread's rows, each of which its URL names."""
    ids = enumerate(row_ids(thread_id, map(without_slug, urls)), 1)
    return [(row_id, thread_id, position) for position, row_id in ids]


@dataclass(slots=True)
class SummaryRows:
    """The summaries of some threads."""

    rows: list[Row] = field(default_factory=list)

    def add(self, thread_id: int, title_terms: bytes, post_times: bytes, error_count: int) -> None:
        self.rows.append((thread_id, title_terms, post_times, error_count))

    def save(self, conn: sqlite3.Connection) -> None:
        insert_all(conn, "summaries", _SUMMARY_COLUMNS, self.rows)


@dataclass(slots=True)
class VersionRows:
    """The versions of some threads."""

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
