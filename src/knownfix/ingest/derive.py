"""Bringing the derived tables and the index up to date with the kept tables."""

import sqlite3
from collections.abc import Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import NamedTuple

from sqlite_utils import Database

from knownfix.extract.findings import examine
from knownfix.ingest.workers import in_parallel
from knownfix.model.progress import Progress, quietly
from knownfix.search.index.counting import Entry, count_terms
from knownfix.search.index.segment import Segment
from knownfix.search.index.writing import IndexWriter
from knownfix.store.connection import file_of, is_up_to_date, readable
from knownfix.store.derived import Rows
from knownfix.store.following import follow_referrals
from knownfix.store.loading import load_marks, load_thread
from knownfix.store.migrations import reset_derived

_THREADS_PER_JOB = 400


class _Derived(NamedTuple):
    rows: Rows
    segment: Segment


def refresh(db: Database, progress: Progress = quietly, *, everything: bool = False) -> int:
    """Derive and index the threads that changed, in one transaction. Returns how many.

    Workers read the threads from the file, so commit them first.
    """
    conn = db.conn
    with db.atomic():
        if everything or not is_up_to_date(conn):
            reset_derived(db)
        pending = [thread_id for (thread_id,) in conn.execute("SELECT thread_id FROM pending")]
        if pending:
            _forget(conn)
            _derive_all(conn, pending, progress)
            follow_referrals(conn)
            _attach_fixes(conn)
            _count_reports(conn)
            conn.execute("DELETE FROM pending")
    return len(pending)


def _forget(conn: sqlite3.Connection) -> None:
    conn.execute(
        "CREATE TEMP TABLE forgotten AS SELECT signature_id FROM errors WHERE thread_id IN pending"
    )
    for table in ("errors", "fixes", "referrals"):
        conn.execute(f"DELETE FROM {table} WHERE thread_id IN pending")
    conn.execute(
        "DELETE FROM signatures WHERE id IN forgotten"
        " AND NOT EXISTS (SELECT 1 FROM errors WHERE signature_id = signatures.id)"
    )


def _derive_all(conn: sqlite3.Connection, thread_ids: Sequence[int], progress: Progress) -> None:
    index = IndexWriter(conn)
    index.remove(thread_ids)
    starts = range(0, len(thread_ids), _THREADS_PER_JOB)
    jobs = [thread_ids[start : start + _THREADS_PER_JOB] for start in starts]
    done = 0
    for job, derived in zip(jobs, in_parallel(partial(_derive, file_of(conn)), jobs), strict=True):
        derived.rows.save(conn)
        index.add(derived.segment)
        done += len(job)
        progress("Indexing threads", done, len(thread_ids))
    index.finish()


def _derive(path: Path, thread_ids: Sequence[int]) -> _Derived:
    rows, entries = Rows(), []
    with closing(readable(path)) as conn:
        stored = conn.execute(
            f"SELECT id, source_id FROM threads WHERE id IN ({', '.join('?' * len(thread_ids))})",
            thread_ids,
        )
        for thread_id, source_id in stored.fetchall():
            thread = load_thread(conn, thread_id)
            findings = examine(thread, load_marks(conn, thread_id))
            rows.add(thread_id, source_id, thread, findings)
            if findings.posts:
                entries.append(Entry.of(thread_id, source_id, thread, findings))
    return _Derived(rows, count_terms(entries))


def _attach_fixes(conn: sqlite3.Connection) -> None:
    conn.execute(
        """
        UPDATE errors SET fix_id = (
            SELECT fixes.id FROM signatures, fixes, json_each(fixes.signatures) AS solved
            WHERE signatures.id = errors.signature_id AND fixes.thread_id = errors.thread_id
                AND solved.value = signatures.signature
            ORDER BY position LIMIT 1
        )
        WHERE thread_id IN pending
        """
    )


def _count_reports(conn: sqlite3.Connection) -> None:
    conn.execute(
        """
        UPDATE signatures SET (thread_count, fixed_count) = (
            SELECT count(*), count(fix_id) FROM errors WHERE signature_id = signatures.id
        )
        WHERE id IN (
            SELECT signature_id FROM errors WHERE thread_id IN pending
            UNION SELECT signature_id FROM forgotten
        )
        """
    )
    conn.execute("DROP TABLE forgotten")
