"""What a worker does: from some stored threads to their derived rows and their segment."""

import sqlite3
from collections.abc import Iterable, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import NamedTuple

from knownfix.extract.findings import Findings, examine
from knownfix.extract.versions import reported_versions
from knownfix.ingest.head_start import count_where_ready
from knownfix.model.fix import MarkDetails
from knownfix.model.note import Note
from knownfix.model.thread import Mark, Thread
from knownfix.notes.notebook import Notebook
from knownfix.notes.threads import read_with_notes
from knownfix.search.index.counting import ThreadText
from knownfix.search.index.segment import Segment, seconds
from knownfix.search.passages import packed_terms
from knownfix.store.connection import readable, snapshot
from knownfix.store.derived.errors import ErrorRows, signature_id
from knownfix.store.derived.fixes import FixRows
from knownfix.store.derived.passages import PassageRows
from knownfix.store.derived.thread_versions import VersionRows
from knownfix.store.moderation.notes import load_notes
from knownfix.store.threads.loading import load_mark_details, load_marks, load_thread, source_ids

_TITLE_REPEATS = 3


class Stored(NamedTuple):
    thread_id: int
    source_id: int
    thread: Thread
    marks: dict[str, Mark]
    details: dict[str, MarkDetails]


class Derived(NamedTuple):
    errors: ErrorRows
    fixes: FixRows
    passages: PassageRows
    versions: VersionRows
    segment: Segment


def derive_from_file(path: Path, thread_ids: Sequence[int]) -> Derived:
    with closing(readable(path)) as conn:
        notes, threads = load_notes(conn), load(conn, thread_ids)
    return derive(notes, threads)


def load(conn: sqlite3.Connection, thread_ids: Sequence[int]) -> list[Stored]:
    threads = []
    with snapshot(conn):
        for thread_id, source_id in source_ids(conn, thread_ids).items():
            thread, marks = load_thread(conn, thread_id), load_marks(conn, thread_id)
            details = load_mark_details(conn, thread_id) if marks else {}
            threads.append(Stored(thread_id, source_id, thread, marks, details))
    return threads


def derive(notes: Sequence[Note], threads: Iterable[Stored]) -> Derived:
    notebook = Notebook(notes)
    errors, fixes, passages, versions = ErrorRows(), FixRows(), PassageRows(), VersionRows()
    texts = []
    for thread_id, source_id, thread, marks, details in threads:
        findings = examine(thread, marks, details, partial(read_with_notes, notebook, thread))
        errors.add(thread_id, source_id, findings.errors)
        fixes.add(thread_id, thread, findings)
        passages.add(thread_id, [(one, packed_terms(one)) for one in findings.passages])
        blocks = [(read.post, read.blocks) for read in findings.posts]
        versions.add(thread_id, reported_versions(thread, blocks))
        texts.append(_text_of(thread_id, source_id, thread, findings))
    return Derived(errors, fixes, passages, versions, count_where_ready(texts))


def _text_of(thread_id: int, source_id: int, thread: Thread, findings: Findings) -> ThreadText:
    # A bot says the same in every thread, or lists the titles of others.
    posts = (one for one in findings.posts if one.post.role != "bot" or one.post.number == 1)
    blocks = (block.text for read in posts for block in read.blocks)
    signatures = [posted.error.signature for posted in findings.errors]
    return ThreadText(
        (thread_id, source_id, seconds(thread.created_at)),
        "\n".join([*[thread.title] * _TITLE_REPEATS, *blocks]),
        [(0, thread.title), *((signature_id(text), text) for text in signatures)],
    )
