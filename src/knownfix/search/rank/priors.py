"""What the community had done with a thread by a given day, apart from what it says."""

import json
import math
import sqlite3
from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

from knownfix.model.error import Error
from knownfix.search.rank import weights
from knownfix.store.errors import signature_id

# Days are whole when counted back from today, so that a lookup gives the same all day.
_FACTS = """
    SELECT
        threads.id,
        coalesce(julianday(:as_of), julianday('now', 'start of day')) - julianday((
            SELECT max(created_at) FROM posts WHERE thread_id = threads.id AND created_at < :until
        )),
        (SELECT count(*) FROM referrals WHERE target_id = threads.id AND created_at < :until),
        (
            SELECT original_id FROM duplicates JOIN threads AS original ON original.id = original_id
            WHERE thread_id = threads.id AND duplicates.created_at < :until
        )
    FROM json_each(:ids) JOIN threads ON threads.id = value
"""
_END_OF_TIME = "9999-12-31"
_STALE_WEEKS = 5 * 52


class Proof(IntEnum):
    """How well a thread has answered an error."""

    NO_FIX = 0
    SUGGESTED = 1
    FIRM = 2


class Prior(NamedTuple):
    bonus: float  # to add to its relevance
    original_id: int | None


def priors(conn: sqlite3.Connection, ids: Sequence[int], as_of: str) -> dict[int, Prior]:
    """The standing of these threads at a time, or today if that is `""`."""
    rows = conn.execute(
        _FACTS, {"ids": json.dumps(ids), "as_of": as_of, "until": as_of or _END_OF_TIME}
    )
    return {
        thread_id: Prior(_bonus(idle_days, pointers), original_id)
        for thread_id, idle_days, pointers, original_id in rows
    }


def proofs(
    conn: sqlite3.Connection, ids: Sequence[int], error: Error, as_of: str
) -> dict[int, Proof]:
    """For those of these threads that had a fix for the error by then, how good it is."""
    rows = conn.execute(
        "SELECT errors.thread_id, fixes.known FROM json_each(?)"
        " CROSS JOIN errors ON errors.thread_id = value AND signature_id = ?"
        " JOIN fixes ON fixes.id = fix_id WHERE fixes.created_at < ?",
        [json.dumps(ids), signature_id(error.signature), as_of or _END_OF_TIME],
    )
    return {thread_id: Proof.FIRM if is_firm else Proof.SUGGESTED for thread_id, is_firm in rows}


def _bonus(idle_days: float | None, pointers: int) -> float:
    """Errors come in waves, so a live thread is likelier; so is one that others were sent to."""
    weeks = _STALE_WEEKS if idle_days is None else min(max(idle_days, 0) / 7, _STALE_WEEKS)
    freshness = 1 - math.log1p(weeks) / math.log1p(_STALE_WEEKS)
    return weights.RECENT * freshness + weights.POINTED_TO * math.log1p(pointers)
