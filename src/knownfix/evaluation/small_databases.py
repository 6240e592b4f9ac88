"""Small samples of a community, which teach the chance what a team's first database is like."""

import random
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

from knownfix.evaluation.lookup_cases import LookupCase
from knownfix.ingest.derive import refresh
from knownfix.search.filters import Filters
from knownfix.store.connection import readable, writable
from knownfix.store.queries.lookup_cases import threads_by_age
from knownfix.store.threads.loading import load_thread
from knownfix.store.threads.saving import save_all

Item = TypeVar("Item")

_SIZES = (10, 20, 60, 60, 200, 600)
_ORIGINALS = 0.3  # their share of a sample's threads
_MOST_ANSWERED = 30
_UNANSWERED = 60


def small_databases(
    conn: sqlite3.Connection, cases: Sequence[LookupCase]
) -> Iterator[tuple[sqlite3.Connection, list[LookupCase]]]:
    """Each sample, with cases whose original it holds and cases to which it has no answer."""
    rng = random.Random(0)
    ids = {url: thread_id for thread_id, url, _ in threads_by_age(conn)}
    duplicates = [case for case in cases if case.originals & ids.keys()]
    for size in _SIZES if duplicates else ():
        answered = _some(rng, duplicates, min(int(size * _ORIGINALS), _MOST_ANSWERED))
        urls = {url for case in answered for url in case.originals & ids.keys()}
        urls.update(_some(rng, list(ids), max(size - len(urls), 0)))
        chosen = {ids[url] for url in urls}
        others = _some(rng, [case for case in cases if not case.originals & urls], _UNANSWERED)
        asked = [
            replace(case, kind="duplicate" if case in answered else "stranger", filters=Filters())
            for case in (*answered, *others)
            if case.filters.except_thread not in chosen
        ]
        with TemporaryDirectory() as folder:
            path = Path(folder, "sample.db")
            with writable(path) as db:
                with db.atomic():
                    save_all(db, [load_thread(conn, id_) for id_ in sorted(chosen)], current=True)
                refresh(db)
            with closing(readable(path)) as sample:
                yield sample, asked


def _some(rng: random.Random, items: Sequence[Item], count: int) -> list[Item]:
    return rng.sample(items, min(count, len(items)))
