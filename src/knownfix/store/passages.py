"""Write and read the passages: what a lookup may quote as advice."""

import json
import sqlite3
import struct
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from knownfix.extract.versions import mistyped
from knownfix.model.fix import PASSAGE_FEATURES, Fix, Passage
from knownfix.model.urls import SECTION_SCHEME, thread_key
from knownfix.store.derived import FIX_COLUMNS, fix_fields, signature_id
from knownfix.store.rows import Row, insert_all

FEATURE_TYPE = "<e"  # half a float is precise enough

_PLACE_BITS = 8
_OF_THREAD = f"id BETWEEN {{0}} << {_PLACE_BITS} AND ({{0}} + 1 << {_PLACE_BITS}) - 1"
_FEATURES = struct.Struct(f"<{len(PASSAGE_FEATURES)}e")
_PASSAGE_COLUMNS = (
    "id", "post", "part", "known", "moderated", "target_key", "signatures", "features", "terms",
    "quotation",
)  # fmt: skip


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
        fields = fix_fields(row) | fields
    fields = {name: value for name, value in fields.items() if value != ""}
    return {"text": ""} | fields | {"signatures": tuple(fields["signatures"])}


def forget_passages(conn: sqlite3.Connection) -> None:
    """Delete those of this round's threads."""
    conn.execute(
        "DELETE FROM passages WHERE id IN ("
        f"SELECT id FROM pending_round CROSS JOIN passages ON {_OF_THREAD.format('thread_id')})"
    )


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
