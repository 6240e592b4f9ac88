"""Bring the derived tables and the index up to date with the kept tables."""

import sqlite3
from collections.abc import Generator, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import NamedTuple

from sqlite_utils import Database

from knownfix.extract.advice.conversation import ReadPost
from knownfix.extract.errors import clean_text
from knownfix.extract.findings import Findings, examine, read_post
from knownfix.extract.notes import Notebook
from knownfix.extract.versions import reported_versions
from knownfix.ingest.workers import cluster_in_use, jobs_of, run_locally
from knownfix.model.fix import MarkDetails
from knownfix.model.note import Note
from knownfix.model.progress import Progress, quietly
from knownfix.model.thread import Mark, Thread
from knownfix.search.index.segment import Segment, seconds
from knownfix.search.index.writer import IndexWriter, ThreadText, count_terms
from knownfix.search.passages import packed_passage
from knownfix.search.threads import packed_summary
from knownfix.store.connection import (
    check_derived_schema,
    file_of,
    is_up_to_date,
    readable,
    snapshot,
)
from knownfix.store.derived import (
    ErrorRows,
    FixRows,
    SummaryRows,
    VersionRows,
    attach_fixes,
    count_reports,
    forget_round,
    signature_id,
)
from knownfix.store.notes import errors_of_threads, load_notes, replace_note_errors
from knownfix.store.passages import PassageRows, forget_mistyped_releases, forget_passages
from knownfix.store.pending import (
    count_pending,
    end_rebuild,
    is_rebuilding,
    taking_round,
)
from knownfix.store.redirects import redirect_former_errors
from knownfix.store.referrals import follow_referrals
from knownfix.store.schema import derived_fault
from knownfix.store.threads import load_mark_details, load_marks, load_thread, source_ids
from knownfix.store.writer import reset_derived

# Each round is a transaction, and so a point to resume from. Each also writes the index's
# small segments again, so rounds grow until they fill several segments.
_FIRST_ROUND, _GROWTH, _LARGEST_ROUND = 20_000, 3, 160_000


_TITLE_REPEATS = 3


class _Stored(NamedTuple):
    thread_id: int
    source_id: int
    thread: Thread
    marks: dict[str, Mark]
    details: dict[str, MarkDetails]


class _Derived(NamedTuple):
    tables: tuple[ErrorRows, FixRows, PassageRows, SummaryRows, VersionRows]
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
            size = min(max(_GROWTH * done, _FIRST_ROUND), _LARGEST_ROUND)
            with taking_round(conn, size) as ids, closing(_derive_round(conn, ids)) as jobs:
                for finished in jobs:
                    done += finished
                    progress("Indexing threads", done, total)
            if done == total:
                redirect_former_errors(conn)
                end_rebuild(conn)
                return done


def _derive_round(conn: sqlite3.Connection, ids: Sequence[int]) -> Generator[int, None, None]:
    """Replace the derived rows of these threads. Yields the size of each job as it is stored."""
    if not ids:
        return
    jobs = jobs_of(ids)
    forget_round(conn)
    forget_passages(conn)
    index = IndexWriter(conn)
    index.remove(ids)
    with closing(_run(conn, jobs)) as outcomes:
        for job, derived in zip(jobs, outcomes, strict=True):
            for rows in derived.tables:
                rows.save(conn)
            index.add(derived.segment)
            yield len(job)
    index.finish()
    follow_referrals(conn)
    attach_fixes(conn)
    forget_mistyped_releases(conn)
    attach_notes(conn, ids)
    count_reports(conn)


def _run(
    conn: sqlite3.Connection, jobs: Sequence[Sequence[int]]
) -> Generator[_Derived, None, None]:
    """Local workers read their threads from the file. A cluster's are sent them."""
    if cluster := cluster_in_use.get():
        threads = (_load_threads(conn, job) for job in jobs)
        yield from cluster.map(partial(_derive, load_notes(conn)), threads)
    else:
        yield from run_locally(partial(_derive_from_file, file_of(conn)), jobs)


def _can_resume(conn: sqlite3.Connection) -> bool:
    return is_rebuilding(conn) and not derived_fault(conn)


def _derive_from_file(path: Path, thread_ids: Sequence[int]) -> _Derived:
    with closing(readable(path)) as conn:
        notes, threads = load_notes(conn), _load_threads(conn, thread_ids)
    return _derive(notes, threads)


def _load_threads(conn: sqlite3.Connection, thread_ids: Sequence[int]) -> list[_Stored]:
    threads = []
    with snapshot(conn):
        for thread_id, source_id in source_ids(conn, thread_ids).items():
            thread, marks = load_thread(conn, thread_id), load_marks(conn, thread_id)
            details = load_mark_details(conn, thread_id) if marks else {}
            threads.append(_Stored(thread_id, source_id, thread, marks, details))
    return threads


def _derive(notes: Sequence[Note], threads: Sequence[_Stored]) -> _Derived:
    """One job: extract everything from these threads, and count their terms.

    Each loop takes them all, which keeps its tables in the processor's cache and saves a seventh.
    """
    notebook = Notebook(notes)
    posts = [
        [with_notes(notebook, one.thread, read_post(post)) for post in one.thread.posts]
        for one in threads
    ]
    found = [
        (one, examine(one.thread, one.marks, one.details, read))
        for one, read in zip(threads, posts, strict=True)
    ]
    errors, fixes, passages = ErrorRows(), FixRows(), PassageRows()
    summaries, versions = SummaryRows(), VersionRows()
    for (thread_id, source_id, thread, *_), findings in found:
        errors.add(thread_id, source_id, findings.errors)
        fixes.add(thread_id, thread, findings)
        summaries.add(thread_id, *packed_summary(thread), len(findings.errors))
        blocks = [(read.post, read.blocks) for read in findings.posts]
        versions.add(thread_id, reported_versions(thread, blocks))
    for one, findings in found:
        with_terms = [(passage, packed_passage(passage)) for passage in findings.passages]
        passages.add(one.thread_id, with_terms, findings.fixes)
    segment = count_terms([_text_of(one, findings) for one, findings in found])
    return _Derived((errors, fixes, passages, summaries, versions), segment)


def _text_of(stored: _Stored, findings: Findings) -> ThreadText:
    thread_id, source_id, thread, *_ = stored
    # A bot says the same in every thread, or lists the titles of others.
    posts = (one for one in findings.posts if one.post.role != "bot" or one.post.number == 1)
    blocks = (block.text for read in posts for block in read.blocks)
    signatures = [posted.error.signature for posted in findings.errors]
    return ThreadText(
        (thread_id, source_id, seconds(thread.created_at)),
        "\n".join([*[thread.title] * _TITLE_REPEATS, *blocks]),
        [(0, thread.title), *((signature_id(text), text) for text in signatures)],
    )


def with_notes(notebook: Notebook, thread: Thread, read: ReadPost) -> ReadPost:
    """A post with the errors that notes add, and without those that they ignore."""
    if not (notebook := notebook.for_source(thread.source.name, thread.source.url)):
        return read
    texts = [block.text for block in read.blocks]
    if read.post is thread.posts[0]:
        texts.append(thread.title)  # which may be all that is left of an error in a screenshot
    errors = notebook.with_noted_errors(
        read.errors, notebook.errors_in(clean_text("\n\n".join(texts)))
    )
    return read._replace(errors=notebook.without_ignored(errors))


def attach_notes(conn: sqlite3.Connection, thread_ids: Sequence[int]) -> None:
    """Give each error of these threads its note."""
    notebook = Notebook(load_notes(conn))
    noted = []
    for error in errors_of_threads(conn, thread_ids) if notebook else ():
        notes = notebook.for_source(error.source, error.source_url)
        if note := notes.note_of(error.line, error.signature):
            noted.append((error, note))
    replace_note_errors(conn, thread_ids, noted)
