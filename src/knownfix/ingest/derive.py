"""Bringing the derived tables and the index up to date with the kept tables."""

import sqlite3
from collections.abc import Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import NamedTuple

from sqlite_utils import Database

from knownfix.extract.findings import examine
from knownfix.extract.versions.releases import reported_versions
from knownfix.ingest.workers import in_parallel
from knownfix.model.progress import Progress, quietly
from knownfix.search.index.counting import Entry, count_terms
from knownfix.search.index.segment import Segment
from knownfix.search.index.writing import IndexWriter
from knownfix.store.connection import check_derived_schema, file_of, is_up_to_date, readable
from knownfix.store.errors import ErrorRows, count_reports, forget_pending_errors
from knownfix.store.fixes import FixRows, attach_fixes, forget_pending_fixes
from knownfix.store.following import follow_referrals
from knownfix.store.forwarding import forward_former_errors
from knownfix.store.loading import load_marks, load_thread, source_ids
from knownfix.store.migrations import reset_derived
from knownfix.store.pending import clear_pending, pending_ids
from knownfix.store.thread_versions import VersionRows, forget_pending_versions

_THREADS_PER_JOB = 400


class _Derived(NamedTuple):
    errors: ErrorRows
    fixes: FixRows
    versions: VersionRows
    segment: Segment


def refresh(db: Database, progress: Progress = quietly, *, everything: bool = False) -> int:
    """Derive and index the threads that changed, in one transaction. Returns how many.

    Workers read the threads from the file, so commit them first.
    """
    conn = db.conn
    with db.atomic():
        if everything or not is_up_to_date(conn):
            reset_derived(db)
        check_derived_schema(conn)
        if pending := pending_ids(conn):
            forget_pending_errors(conn)
            forget_pending_fixes(conn)
            forget_pending_versions(conn)
            _derive_all(conn, pending, progress)
            follow_referrals(conn)
            attach_fixes(conn)
            count_reports(conn)
            clear_pending(conn)
        forward_former_errors(conn)
    return len(pending)


def _derive_all(conn: sqlite3.Connection, thread_ids: Sequence[int], progress: Progress) -> None:
    index = IndexWriter(conn)
    index.remove(thread_ids)
    starts = range(0, len(thread_ids), _THREADS_PER_JOB)
    jobs = [thread_ids[start : start + _THREADS_PER_JOB] for start in starts]
    done = 0
    for job, derived in zip(jobs, in_parallel(partial(_derive, file_of(conn)), jobs), strict=True):
        derived.errors.save(conn)
        derived.fixes.save(conn)
        derived.versions.save(conn)
        index.add(derived.segment)
        done += len(job)
        progress("Indexing threads", done, len(thread_ids))
    index.finish()


def _derive(path: Path, thread_ids: Sequence[int]) -> _Derived:
    errors, fixes, versions, entries = ErrorRows(), FixRows(), VersionRows(), []
    with closing(readable(path)) as conn:
        for thread_id, source_id in source_ids(conn, thread_ids).items():
            thread = load_thread(conn, thread_id)
            findings = examine(thread, load_marks(conn, thread_id))
            errors.add(thread_id, source_id, findings.errors)
            fixes.add(thread_id, thread, findings)
            blocks = [(read.post, read.blocks) for read in findings.posts]
            versions.add(thread_id, reported_versions(thread, blocks))
            if findings.posts:
                entries.append(Entry.of(thread_id, source_id, thread, findings))
    return _Derived(errors, fixes, versions, count_terms(entries))
