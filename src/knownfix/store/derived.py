"""Rows of the derived tables: a thread's errors, fixes and referrals."""

import json
import sqlite3
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, fields
from hashlib import blake2b
from typing import TYPE_CHECKING, Any, NamedTuple

from knownfix.model.fix import Fix
from knownfix.model.thread import Thread
from knownfix.store.statements import insert_all

if TYPE_CHECKING:
    from knownfix.extract.findings import Findings

Row = tuple[Any, ...]

# A fix counts as known once somebody vouches for it, and until somebody reports that it fails.
IS_KNOWN = "(+evidence != 'suggested' AND objection = '')"
FIX_COLUMNS = tuple(field.name for field in fields(Fix))
_SIGNATURE_COLUMNS = ("id", "signature", "kind", "code", "generic")
_ERROR_COLUMNS = (
    "thread_id", "source_id", "signature_id", "line", "kind", "consequence", "frames", "post",
    "created_at",
)  # fmt: skip
_REFERRAL_COLUMNS = ("thread_id", "kind", "url", "target_key", "created_at", "signatures")


class StoredError(NamedTuple):
    """An error of a thread, where it first appears."""

    line: str
    signature: str
    kind: str
    post: int


@dataclass(slots=True)
class Rows:
    """The derived rows of some threads, on their way from a worker to the database."""

    signatures: dict[int, Row] = field(default_factory=dict)
    errors: list[Row] = field(default_factory=list)
    fixes: list[Row] = field(default_factory=list)
    referrals: list[Row] = field(default_factory=list)

    def add(self, thread_id: int, source_id: int, thread: Thread, findings: "Findings") -> None:
        for posted in findings.errors:
            error, post = posted.error, posted.post
            key = signature_id(error.signature)
            self.signatures[key] = (key, error.signature, error.kind, error.code, error.generic)
            what = (error.line, error.kind, error.consequence, _listed(error.frames))
            self.errors.append((thread_id, source_id, key, *what, post.number, post.created_at))
        self.fixes += _fix_rows(thread_id, findings.fixes)
        for referral in findings.referrals:
            # Undated, it is only known to be there by the thread's last change.
            when = referral.created_at or max(thread.updated_at, thread.posts[-1].created_at)
            where = (referral.kind, referral.url, referral.target_key)
            self.referrals.append((thread_id, *where, when, _listed(referral.signatures)))

    def save(self, conn: sqlite3.Connection) -> None:
        insert_all(conn, "signatures", _SIGNATURE_COLUMNS, list(self.signatures.values()))
        insert_all(conn, "errors", _ERROR_COLUMNS, self.errors)
        insert_all(conn, "fixes", ("thread_id", "position", *FIX_COLUMNS), self.fixes)
        insert_all(conn, "referrals", _REFERRAL_COLUMNS, self.referrals)


def signature_id(signature: str) -> int:
    """A hash that is small enough for JavaScript to hold as a number."""
    digest = blake2b(signature.encode(errors="replace"), digest_size=8).digest()
    return int.from_bytes(digest) >> 11


def load_errors(conn: sqlite3.Connection, thread_id: int) -> list[StoredError]:
    rows = conn.execute(
        "SELECT line, signature, errors.kind, post FROM errors"
        " JOIN signatures ON signatures.id = signature_id WHERE thread_id = ? ORDER BY errors.id",
        [thread_id],
    )
    return [StoredError(*row) for row in rows]


def load_fixes(conn: sqlite3.Connection, thread_id: int) -> list[Fix]:
    """A thread's fixes, best first, with those that it takes from other threads."""
    rows = conn.execute(
        f"SELECT {', '.join(FIX_COLUMNS)} FROM fixes WHERE thread_id = ? ORDER BY position",
        [thread_id],
    )
    return [fix_from_row(row) for row in rows]


def replace_fixes(conn: sqlite3.Connection, thread_id: int, fixes: Iterable[Fix]) -> None:
    conn.execute("DELETE FROM fixes WHERE thread_id = ?", [thread_id])
    insert_all(conn, "fixes", ("thread_id", "position", *FIX_COLUMNS), _fix_rows(thread_id, fixes))


def fix_from_row(row: Sequence[Any]) -> Fix:
    """The fix in a row of `FIX_COLUMNS`."""
    values = dict(zip(FIX_COLUMNS, row, strict=True))
    values["signatures"] = tuple(json.loads(values["signatures"]))
    return Fix(**values)


def _fix_rows(thread_id: int, fixes: Iterable[Fix]) -> list[Row]:
    def value(fix: Fix, column: str) -> Any:
        return _listed(fix.signatures) if column == "signatures" else getattr(fix, column)

    return [
        (thread_id, position, *(value(fix, column) for column in FIX_COLUMNS))
        for position, fix in enumerate(fixes, 1)
    ]


def _listed(texts: Sequence[str]) -> str:
    return json.dumps(texts, ensure_ascii=False) if texts else "[]"
