"""Keeping the stored index current: new threads get a small segment, and small ones merge."""

import json
import sqlite3
from collections.abc import Sequence
from hashlib import blake2b
from typing import Any

import numpy as np
from numpy.typing import NDArray

from knownfix.search.index.segment import (
    LINE,
    POSTING,
    THREAD,
    Level,
    Segment,
    concatenate,
    documents_of,
    first_key,
    inverse_frequency,
    sum_by,
    without_removed,
)
from knownfix.store.statements import insert_all

# A lookup asks every segment for every term, so segments are as large as memory allows: one is
# sorted at some 20 bytes for each term of each thread or line.
_MOST_LINES = 1_000_000
_MOST_ENTRIES = 40_000_000
# A stored segment is merged into the new one unless it is this many times as large, so a
# thread is rewritten only a logarithmic number of times.
_GROWTH = 4
_ROWS_AT_ONCE = 100_000


class IndexWriter:
    """One change to the index, made inside the caller's transaction."""

    def __init__(self, conn: sqlite3.Connection) -> None:
        self._conn = conn
        self._waiting: list[Segment] = []

    def remove(self, thread_ids: Sequence[int]) -> None:
        stored = self._conn.execute("SELECT id, digest, threads FROM segments")
        for segment_id, digest, blob in stored.fetchall():
            threads = np.frombuffer(blob, THREAD).copy()
            if (removed := np.isin(threads["id"], thread_ids)).any():
                threads["id"][removed] = 0
                blob, live = threads.tobytes(), int(np.count_nonzero(threads["id"]))
                self._conn.execute(
                    "UPDATE segments SET threads = ?, live_count = ?, digest = ? WHERE id = ?",
                    [blob, live, blake2b(digest + blob).digest(), segment_id],
                )

    def add(self, segment: Segment) -> None:
        if self._waiting and not self._has_room(len(segment.lines), sum(map(len, segment.entries))):
            self._write()
        self._waiting.append(segment)

    def finish(self) -> None:
        """Write what was added, together with the segments that are small or half empty."""
        stored = self._conn.execute(
            "SELECT id, live_count, length(threads), length(lines) FROM segments ORDER BY 2"
        )
        for segment_id, live, thread_bytes, line_bytes in stored.fetchall():
            is_small = live <= _GROWTH * self._waiting_threads() and self._has_room(
                line_bytes // LINE.itemsize, self._count_entries(segment_id)
            )
            if is_small or 2 * live <= thread_bytes // THREAD.itemsize:
                self.add(without_removed(self._take(segment_id)))
        if self._waiting_threads():
            self._write()

    def _waiting_threads(self) -> int:
        return sum(len(segment.threads) for segment in self._waiting)

    def _has_room(self, lines: int, entries: int) -> bool:
        lines += sum(len(segment.lines) for segment in self._waiting)
        entries += sum(len(level) for segment in self._waiting for level in segment.entries)
        return lines <= _MOST_LINES and entries <= _MOST_ENTRIES

    def _count_entries(self, segment_id: int) -> int:
        [(size,)] = self._conn.execute(
            "SELECT total(length(entries)) FROM postings WHERE key >= ? AND key < ?",
            [first_key(segment_id, Level.THREADS), first_key(segment_id + 1, Level.THREADS)],
        )
        return int(size) // POSTING.itemsize

    def _take(self, segment_id: int) -> Segment:
        [(threads, lines)] = self._conn.execute(
            "DELETE FROM segments WHERE id = ? RETURNING threads, lines", [segment_id]
        )
        entries = (
            self._take_entries(first_key(segment_id, Level.THREADS)),
            self._take_entries(first_key(segment_id, Level.LINES)),
        )
        return Segment(np.frombuffer(threads, THREAD), np.frombuffer(lines, LINE), entries)

    def _take_entries(self, first: int) -> NDArray[np.uint64]:
        span = [first, first + 0xFFFFFFFF]
        rows = self._conn.execute(
            "SELECT key, entries FROM postings WHERE key BETWEEN ? AND ?", span
        )
        parts: list[NDArray[Any]] = [np.empty(0, np.uint64)]
        while some := rows.fetchmany(_ROWS_AT_ONCE):
            keys, blobs = zip(*some, strict=True)
            counts = np.fromiter(map(len, blobs), np.intp) // POSTING.itemsize
            hashes = np.repeat(np.array(keys, np.uint64) << 32, counts)
            parts.append(hashes | np.frombuffer(b"".join(blobs), POSTING))
        self._conn.execute("DELETE FROM postings WHERE key BETWEEN ? AND ?", span)
        return np.concatenate(parts)

    def _write(self) -> None:
        segment = concatenate(self._waiting)
        self._waiting.clear()
        for entries in segment.entries:
            entries.sort()
        segment.lines["norm"] = self._line_norms(segment)
        threads, lines = segment.threads.tobytes(), segment.lines.tobytes()
        [(segment_id,)] = self._conn.execute(
            "INSERT INTO segments (live_count, digest, threads, lines) VALUES (?, ?, ?, ?)"
            " RETURNING id",
            [len(segment.threads), blake2b(threads + lines).digest(), threads, lines],
        )
        for level in Level:
            self._write_postings(first_key(segment_id, level), segment.entries[level])

    def _write_postings(self, first: int, entries: NDArray[np.uint64]) -> None:
        hashes, bounds = _runs(entries)
        postings = bytearray(entries.astype(POSTING).data)  # sqlite3 binds no other blob as fast
        for at in range(0, len(hashes), _ROWS_AT_ONCE):
            keys = (hashes[at : at + _ROWS_AT_ONCE] + first).tolist()
            cuts = (bounds[at : at + _ROWS_AT_ONCE + 1] * POSTING.itemsize).tolist()
            blobs = map(postings.__getitem__, map(slice, cuts, cuts[1:]))
            insert_all(self._conn, "postings", ("key", "entries"), [*zip(keys, blobs, strict=True)])

    def _line_norms(self, segment: Segment) -> NDArray[np.float64]:
        """The length of each line's TF-IDF vector, with rarity taken over the whole index."""
        entries = segment.entries[Level.LINES]
        hashes, bounds = _runs(entries)
        counts = np.diff(bounds)
        frequencies, line_count = counts.astype(np.float64), len(segment.lines)
        for other_id, size in self._conn.execute("SELECT id, length(lines) FROM segments"):
            line_count += size // LINE.itemsize
            sizes = self._conn.execute(
                "SELECT wanted.key, length(entries) FROM json_each(?) AS wanted"
                " JOIN postings ON postings.key = wanted.value + ?",
                [json.dumps(hashes.tolist()), first_key(other_id, Level.LINES)],
            )
            found: NDArray[Any] = np.fromiter(sizes, np.dtype((np.int64, 2)))
            frequencies[found[:, 0]] += found[:, 1] // POSTING.itemsize
        squares = np.repeat(inverse_frequency(frequencies, line_count) ** 2, counts)
        return np.sqrt(sum_by(documents_of(entries), squares, len(segment.lines)))


def _runs(entries: NDArray[np.uint64]) -> tuple[NDArray[np.int64], NDArray[np.intp]]:
    """The distinct hashes of sorted entries, and where each one's run starts and the last ends."""
    hashes = (entries >> 32).astype(np.uint32)
    starts = np.flatnonzero(np.r_[len(hashes) > 0, hashes[1:] != hashes[:-1]])
    return hashes[starts].astype(np.int64), np.append(starts, len(entries))
