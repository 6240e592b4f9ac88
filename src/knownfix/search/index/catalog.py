"""The index's threads and lines as arrays, loaded once for all the readers of a process."""

import sqlite3
import threading
from weakref import WeakValueDictionary

import numpy as np

from knownfix.search.index.segment import LINE, THREAD


class Catalog:
    """All segments as one. Nothing changes it, so threads may share it."""

    def __init__(self, conn: sqlite3.Connection) -> None:
        blobs = conn.execute("SELECT threads, lines FROM segments ORDER BY id").fetchall()
        threads = [np.frombuffer(blob, THREAD) for blob, _ in blobs] or [np.empty(0, THREAD)]
        lines = [np.frombuffer(blob, LINE) for _, blob in blobs] or [np.empty(0, LINE)]
        # Where each segment's documents start among all, for each level.
        self.starts = [np.cumsum([0, *map(len, parts[:-1])]) for parts in (threads, lines)]
        # Column by column, since NumPy is several times slower over interleaved fields.
        self.thread_ids = np.concatenate([part["id"] for part in threads])
        self.thread_sources = np.concatenate([part["source"] for part in threads])
        self.thread_times = np.concatenate([part["created"] for part in threads])
        self.line_threads = np.concatenate(
            [part["thread"] + start for part, start in zip(lines, self.starts[0], strict=True)]
        )
        self.line_norms = np.concatenate([part["norm"] for part in lines])
        self.line_signatures = np.concatenate([part["signature"] for part in lines])


_in_use: WeakValueDictionary[tuple[bytes, ...], Catalog] = WeakValueDictionary()
_loading = threading.Lock()


def shared_catalog(conn: sqlite3.Connection, digests: tuple[bytes, ...]) -> Catalog:
    """The catalog of the segments with these digests, which are those that `conn` sees."""
    with _loading:
        if (catalog := _in_use.get(digests)) is None:
            catalog = _in_use[digests] = Catalog(conn)
        return catalog
