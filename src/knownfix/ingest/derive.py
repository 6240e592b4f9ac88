"""Bringing the derived tables and the index up to date with the kept tables."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial

from sqlite_utils import Database

from knownfix.ingest import jobs
from knownfix.ingest.cluster import cluster_in_use
from knownfix.ingest.pool import Pool
from knownfix.model.progress import Progress, quietly
from knownfix.notes.threads import attach_notes
from knownfix.search.index.writing import IndexWriter
from knownfix.store.connection import check_derived_schema, data_version, file_of, is_up_to_date
from knownfix.store.derived.errors import count_reports, forget_round_errors
from knownfix.store.derived.fixes import attach_fixes, forget_round_fixes
from knownfix.store.derived.following import follow_referrals
from knownfix.store.derived.forwarding import forward_former_errors
from knownfix.store.derived.passages import forget_mistyped_releases, forget_round_passages
from knownfix.store.derived.thread_versions import forget_round_versions
from knownfix.store.migrations import reset_derived
from knownfix.store.moderation.notes import load_notes
from knownfix.store.pending import (
    count_pending,
    end_rebuild,
    is_rebuilding,
    next_pending,
    noting_changes,
    taking_round,
)
from knownfix.store.vetting import derived_fault

_THREADS_PER_JOB = 400
# Each round is a transaction, and so a point to resume from. Each also writes the index's
# small segments again, so rounds grow until they fill several segments.
_FIRST_ROUND, _GROWTH, _LARGEST_ROUND = 20_000, 3, 160_000
# Enough that the workers never wait, while threads are stored or the index is written.
_THREADS_AHEAD = 40_000

_Job = tuple[int, ...]  # the ids of its threads


def refresh(db: Database, progress: Progress = quietly, *, everything: bool = False) -> int:
    """Derive and index the threads that changed, and return how many.

    Workers read the threads from the file, so commit them first. `everything` starts afresh,
    unless it can finish an earlier fresh start that was cut short.
    """
    with deriving(db) as deriver:
        return deriver.finish(progress, everything=everything)


@contextmanager
def deriving(db: Database) -> Iterator["Deriver"]:
    """A refresh in steps, for a caller that has more to store meanwhile."""
    pool = Pool(partial(jobs.derive_from_file, file_of(db.conn)))
    with noting_changes(db.conn) as changed, closing(pool):
        yield Deriver(db, pool, changed)


class Deriver:
    """Keeps the workers busy, and saves what they derive."""

    def __init__(self, db: Database, pool: Pool[_Job, jobs.Derived], changed: set[int]) -> None:
        self._db, self._conn = db, db.conn
        self._pool, self._changed = pool, changed
        self._cluster = cluster_in_use.get()
        self._circumstances: object = None

    def work_ahead(self) -> None:
        """Have the workers begin on the next pending threads, which must be committed."""
        if not self._cluster:
            self._assign([])

    def finish(self, progress: Progress = quietly, *, everything: bool = False) -> int:
        """Do the rest of `refresh`."""
        conn, done = self._conn, 0
        while True:
            with self._db.atomic():
                if not is_up_to_date(conn) or (everything and not done and not _can_resume(conn)):
                    reset_derived(self._db)
                check_derived_schema(conn)
                total = done + count_pending(conn)
                size = min(max(_GROWTH * done, _FIRST_ROUND), _LARGEST_ROUND)
                with taking_round(conn, size) as ids:
                    for finished in self._derive_round(ids):
                        done += finished
                        progress("Indexing threads", done, total)
                if done == total:
                    forward_former_errors(conn)
                    end_rebuild(conn)
                    return done

    def _derive_round(self, thread_ids: Sequence[int]) -> Iterator[int]:
        """Yields the size of each job as it is stored."""
        if not thread_ids:
            return
        conn, batch = self._conn, _jobs_of(thread_ids)
        outcomes = self._run(batch)
        forget_round_errors(conn)
        forget_round_fixes(conn)
        forget_round_passages(conn)
        forget_round_versions(conn)
        index = IndexWriter(conn)
        index.remove(thread_ids)
        for job, derived in zip(batch, outcomes, strict=True):
            derived.errors.save(conn)
            derived.fixes.save(conn)
            derived.passages.save(conn)
            derived.versions.save(conn)
            index.add(derived.segment)
            yield len(job)
        index.finish()
        follow_referrals(conn)
        attach_fixes(conn)
        forget_mistyped_releases(conn)
        attach_notes(conn)
        count_reports(conn)

    def _run(self, batch: Sequence[_Job]) -> Iterator[jobs.Derived]:
        if self._cluster:
            derive = partial(jobs.derive, load_notes(self._conn))
            return self._cluster.map(derive, (jobs.load(self._conn, job) for job in batch))
        self._assign(batch)
        return map(self._pool.outcome, batch)

    def _assign(self, batch: Sequence[_Job]) -> None:
        """Give the workers these jobs, and then those of the next pending threads.

        A job is begun again if one of its threads has changed since, or might have.
        """
        circumstances = data_version(self._conn), load_notes(self._conn)
        if circumstances != self._circumstances:  # another program wrote, or the notes changed
            self._pool.assign([])
        self._circumstances = circumstances
        self._pool.forget(lambda job: not self._changed.isdisjoint(job))
        self._changed.clear()
        self._pool.assign([*batch, *_jobs_of(next_pending(self._conn, _THREADS_AHEAD))])


def _can_resume(conn: sqlite3.Connection) -> bool:
    return is_rebuilding(conn) and not derived_fault(conn)


def _jobs_of(thread_ids: Sequence[int]) -> list[_Job]:
    starts = range(0, len(thread_ids), _THREADS_PER_JOB)
    return [tuple(thread_ids[start : start + _THREADS_PER_JOB]) for start in starts]
