"""Bringing the derived tables and the index up to date with the kept tables."""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import NamedTuple

from sqlite_utils import Database

from knownfix.extract.findings import examine
from knownfix.extract.versions.releases import reported_versions
from knownfix.ingest.cluster import cluster_in_use
from knownfix.ingest.workers import in_parallel
from knownfix.model.fix import MarkDetails
from knownfix.model.note import Note
from knownfix.model.progress import Progress, quietly
from knownfix.model.thread import Mark, Thread
from knownfix.notes.notebook import Notebook
from knownfix.notes.threads import attach_notes, read_with_notes
from knownfix.search.index.counting import Entry, count_terms
from knownfix.search.index.segment import Segment
from knownfix.search.index.writing import IndexWriter
from knownfix.store.connection import check_derived_schema, file_of, is_up_to_date, readable
from knownfix.store.errors import ErrorRows, count_reports, forget_pending_errors
from knownfix.store.fixes import FixRows, attach_fixes, forget_pending_fixes
from knownfix.store.following import follow_referrals
from knownfix.store.forwarding import forward_former_errors
from knownfix.store.loading import load_mark_details, load_marks, load_thread, source_ids
from knownfix.store.migrations import reset_derived
from knownfix.store.notes import load_notes
from knownfix.store.pending import count_pending, end_rebuild, is_rebuilding, taking_pending
from knownfix.store.thread_versions import VersionRows, forget_pending_versions
from knownfix.store.vetting import derived_fault

_THREADS_PER_JOB = 400
# Each round is a transaction, and so a point to resume from. Each also writes the index's
# small segments again, so rounds double in size until they fill a segment.
_FIRST_ROUND, _LARGEST_ROUND = 20_000, 160_000


class _Stored(NamedTuple):
    thread_id: int
    source_id: int
    thread: Thread
    marks: dict[str, Mark]
    details: dict[str, MarkDetails]


class _Derived(NamedTuple):
    errors: ErrorRows
    fixes: FixRows
    versions: VersionRows
    segment: Segment


def refresh(db: Database, progress: Progress = quietly, *, everything: bool = False) -> int:
    """Derive and index the threads that changed, and return how many.

    Workers read the threads from the file, so commit them first. `everything` starts afresh,
    unless it can finish an earlier fresh start that was cut short.
    """
    conn, done = db.conn, 0
    while True:
        with db.atomic():
            if not is_up_to_date(conn) or (everything and not done and not _can_resume(conn)):
                reset_derived(db)
            check_derived_schema(conn)
            total = done + count_pending(conn)
            with taking_pending(conn, min(max(done, _FIRST_ROUND), _LARGEST_ROUND)) as thread_ids:
                for finished in _derive_round(conn, thread_ids):
                    done += finished
                    progress("Indexing threads", done, total)
            if done == total:
                forward_former_errors(conn)
                end_rebuild(conn)
                return done


def _can_resume(conn: sqlite3.Connection) -> bool:
    return is_rebuilding(conn) and not derived_fault(conn)


def _derive_round(conn: sqlite3.Connection, thread_ids: Sequence[int]) -> Iterator[int]:
    """Yields the size of each job as it is stored."""
    if not thread_ids:
        return
    forget_pending_errors(conn)
    forget_pending_fixes(conn)
    forget_pending_versions(conn)
    index = IndexWriter(conn)
    index.remove(thread_ids)
    starts = range(0, len(thread_ids), _THREADS_PER_JOB)
    jobs = [thread_ids[start : start + _THREADS_PER_JOB] for start in starts]
    for job, derived in zip(jobs, _run(conn, jobs), strict=True):
        derived.errors.save(conn)
        derived.fixes.save(conn)
        derived.versions.save(conn)
        index.add(derived.segment)
        yield len(job)
    index.finish()
    follow_referrals(conn)
    attach_fixes(conn)
    attach_notes(conn)
    count_reports(conn)


def _run(conn: sqlite3.Connection, jobs: Sequence[Sequence[int]]) -> Iterator[_Derived]:
    if cluster := cluster_in_use.get():
        derive = partial(_derive, load_notes(conn))
        return cluster.map(derive, (list(_load(conn, job)) for job in jobs))
    return in_parallel(partial(_derive_from_file, file_of(conn)), jobs)


def _derive_from_file(path: Path, thread_ids: Sequence[int]) -> _Derived:
    with closing(readable(path)) as conn:
        return _derive(load_notes(conn), _load(conn, thread_ids))


def _load(conn: sqlite3.Connection, thread_ids: Sequence[int]) -> Iterator[_Stored]:
    for thread_id, source_id in source_ids(conn, thread_ids).items():
        thread, marks = load_thread(conn, thread_id), load_marks(conn, thread_id)
        yield _Stored(thread_id, source_id, thread, marks, load_mark_details(conn, thread_id))


def _derive(notes: Sequence[Note], threads: Iterable[_Stored]) -> _Derived:
    notebook = Notebook(notes)
    errors, fixes, versions, entries = ErrorRows(), FixRows(), VersionRows(), []
    for thread_id, source_id, thread, marks, details in threads:
        findings = examine(thread, marks, details, partial(read_with_notes, notebook, thread))
        errors.add(thread_id, source_id, findings.errors)
        fixes.add(thread_id, thread, findings)
        blocks = [(read.post, read.blocks) for read in findings.posts]
        versions.add(thread_id, reported_versions(thread, blocks))
        entries.append(Entry.of(thread_id, source_id, thread, findings))
    return _Derived(errors, fixes, versions, count_terms(entries))
