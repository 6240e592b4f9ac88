"""Write and read the derived tables of errors, fixes, passages and versions.

A worker fills the `*Rows` classes, and the main process saves them. "This round" means the threads
in the table `pending_round`.
"""

import json
import sqlite3
import struct
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from hashlib import blake2b
from typing import TYPE_CHECKING, Any, NamedTuple

from knownfix.extract.errors.boilerplate import FEWEST_THREADS, Appearance, is_boilerplate
from knownfix.extract.versions import mistyped
from knownfix.model.fix import PASSAGE_FEATURES, Fix, Passage
from knownfix.model.thread import Thread
from knownfix.model.urls import SECTION_SCHEME, thread_key, without_slug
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

FEATURE_TYPE = "<e"  # half a float is precise enough

_PLACE_BITS = 8
_OF_THREAD = f"id BETWEEN {{0}} << {_PLACE_BITS} AND ({{0}} + 1 << {_PLACE_BITS}) - 1"
_FEATURES = struct.Struct(f"<{len(PASSAGE_FEATURES)}e")
_PASSAGE_COLUMNS = (
    "id", "post", "part", "known", "moderated", "target_key", "signatures", "features", "terms",
    "quotation",
)  # fmt: skip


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


def forget_round(conn: sqlite3.Connection) -> None:
    """Delete the derived rows of this round's threads. `count_reports` must follow."""
    conn.execute(
        "CREATE TEMP TABLE changed AS"
        " SELECT signature_id FROM errors WHERE thread_id IN pending_round"
    )
    for table in ("errors", "fixes", "referrals", "thread_versions"):
        conn.execute(f"DELETE FROM {table} WHERE thread_id IN pending_round")
    conn.execute(
        "DELETE FROM passages WHERE id IN ("
        f"SELECT id FROM pending_round CROSS JOIN passages ON {_OF_THREAD.format('thread_id')})"
    )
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
    return Fix(**_fix_fields(row))


def _fix_fields(row: Sequence[Any]) -> dict[str, Any]:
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


class StoredPassage(NamedTuple):
    """What ranking needs of a passage. Its text is read only if it is shown."""

    thread: int  # by its place among those asked for
    passage_id: int
    post: int  # 0 for a change
    part: int
    is_known: bool
    is_moderated: bool
    signatures: bytes
    features: bytes
    terms: bytes
    section_id: int  # of the section of documentation that it is in or points to, or 0


@dataclass(slots=True)
class PassageRows:
    """The passages of some threads."""

    rows: list[Row] = field(default_factory=list)

    def add(
        self, thread_id: int, passages: Iterable[tuple[Passage, bytes]], fixes: Sequence[Fix]
    ) -> None:
        """Each comes with its terms. `fixes` are the thread's own."""
        for place, ((fix, part, points_to, features), terms) in enumerate(passages):
            fields = _quotation_fields(fix, fixes)
            self.rows.append(
                (
                    *(thread_id << _PLACE_BITS | place, fix.post, part, fix.is_known),
                    *(fix.evidence == "moderator", thread_key(points_to)),
                    b"".join([packed_signature(signature_id(one)) for one in fix.signatures]),
                    *(_FEATURES.pack(*features), terms),
                    json.dumps(fields, ensure_ascii=False, separators=(",", ":")),
                )
            )

    def save(self, conn: sqlite3.Connection) -> None:
        insert_all(conn, "passages", _PASSAGE_COLUMNS, self.rows)


def _quotation_fields(quotation: Fix, fixes: Sequence[Fix]) -> dict[str, Any]:
    """Without what is empty, or stored already with a fix."""
    fields = {name: getattr(quotation, name) for name in FIX_COLUMNS}
    for at, fix in enumerate(fixes):
        if fix.url == quotation.url:
            return {"fix": at} | {name: v for name, v in fields.items() if v != getattr(fix, name)}
    return {name: value for name, value in fields.items() if value != ""}


def packed_signature(key: int) -> bytes:
    return key.to_bytes(8)


def load_passages(conn: sqlite3.Connection, thread_ids: Sequence[int]) -> list[StoredPassage]:
    """Without those that only point to a stored thread, whose own passages say more."""
    rows = conn.execute(
        "SELECT wanted.key, passages.id, coalesce(post, 0), part, known, moderated, signatures,"
        " features, terms, coalesce(target.id, 0) FROM json_each(?) AS wanted"
        f" CROSS JOIN passages ON passages.{_OF_THREAD.format('value')}"
        " LEFT JOIN threads AS target ON target.key = target_key AND NOT moderated"
        f" WHERE target.id IS NULL OR target.key GLOB '{SECTION_SCHEME}*'",
        [json.dumps(thread_ids)],
    )
    return [*map(StoredPassage._make, rows)]


def load_quotation(conn: sqlite3.Connection, passage_id: int) -> dict[str, Any]:
    """The text of a passage's `Fix`, and its other fields that are not empty."""
    [(text,)] = conn.execute("SELECT quotation FROM passages WHERE id = ?", [passage_id])
    fields: dict[str, Any] = json.loads(text)
    if "fix" in fields:
        [row] = conn.execute(
            f"SELECT {', '.join(FIX_COLUMNS)} FROM fixes WHERE thread_id = ? AND via = ''"
            " ORDER BY position LIMIT 1 OFFSET ?",
            [passage_id >> _PLACE_BITS, fields.pop("fix")],
        )
        fields = _fix_fields(row) | fields
    fields = {name: value for name, value in fields.items() if value != ""}
    return {"text": ""} | fields | {"signatures": tuple(fields["signatures"])}


def forget_mistyped_releases(conn: sqlite3.Connection) -> None:
    """Take from fixes and passages the releases that do not fit their project's others."""
    rows = conn.execute(
        "SELECT source_id, json_group_array(DISTINCT fixed_in) FROM fixes"
        " WHERE fixed_in != '' GROUP BY source_id"
    )
    for source_id, releases in rows.fetchall():
        for release in mistyped(json.loads(releases)):
            threads = conn.execute(
                "UPDATE fixes SET fixed_in = ''"
                " WHERE source_id = ? AND fixed_in = ? AND fixed_in != '' RETURNING thread_id",
                [source_id, release],
            )
            conn.executemany(
                "UPDATE passages SET quotation = json_set(quotation, '$.fixed_in', '')"
                f" WHERE {_OF_THREAD.format(':id')}",
                [{"id": thread_id} for (thread_id,) in threads.fetchall()],
            )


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
