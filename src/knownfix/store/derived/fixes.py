"""Rows of the derived tables `fixes` and `referrals`."""

import json
import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from typing import TYPE_CHECKING, Any

from knownfix.model.fix import Fix
from knownfix.model.thread import Thread
from knownfix.store.row_ids import row_ids
from knownfix.store.statements import Row, insert_all, json_list

if TYPE_CHECKING:
    from knownfix.extract.findings import Findings

FIX_COLUMNS = tuple(field.name for field in fields(Fix))
_KEY_COLUMNS = ("id", "thread_id", "position")
_FIX_ROW_COLUMNS = (*_KEY_COLUMNS, *FIX_COLUMNS, "known", "weak")
_REFERRAL_COLUMNS = (*_KEY_COLUMNS, "kind", "url", "target_key", "created_at", "signatures")


@dataclass(slots=True)
class FixRows:
    """The fixes and referrals of some threads, on their way from a worker to the database."""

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
        insert_all(conn, "fixes", _FIX_ROW_COLUMNS, self.fixes)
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


def forget_round_fixes(conn: sqlite3.Connection) -> None:
    for table in ("fixes", "referrals"):
        conn.execute(f"DELETE FROM {table} WHERE thread_id IN pending_round")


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
    values = dict(zip(FIX_COLUMNS, row, strict=True))
    values["signatures"] = tuple(json.loads(values["signatures"]))
    return Fix(**values)


def _fix_rows(thread_id: int, fixes: Sequence[Fix]) -> list[Row]:
    def value(fix: Fix, column: str) -> Any:
        return json_list(fix.signatures) if column == "signatures" else getattr(fix, column)

    return [
        (*key, *(value(fix, column) for column in FIX_COLUMNS), fix.is_known, fix.is_weak)
        for key, fix in zip(_row_keys(thread_id, [fix.url for fix in fixes]), fixes, strict=True)
    ]


def _row_keys(thread_id: int, urls: Sequence[str]) -> list[Row]:
    """The values of `_KEY_COLUMNS` for a thread's rows, each of which its URL names."""
    ids = enumerate(row_ids(thread_id, urls), 1)
    return [(row_id, thread_id, position) for position, row_id in ids]
