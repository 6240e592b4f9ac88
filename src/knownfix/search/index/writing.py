"""Keeping the stored index current: new threads get a small segment, and small ones merge."""

import json
import sqlite3
from collections.abc import Iterator, Sequence
from hashlib import blake2b
from typing import Any

import numpy as np
from numpy.typing import NDArray

from knownfix.search.index.joining import Joiner
from knownfix.search.index.segment import (
    LINE,
    POSTING,
    THREAD,
    Entries,
    Floats,
    Level,
    Segment,
    documents_of,
    first_key,
    inverse_frequency,
    sum_by,
)
from knownfix.store.statements import insert_all

# A lookup asks every segment for every term, so segments are as large as memory allows: one is
# sorted at 8 bytes for each term of each thread or line.
_MOST_LINES = 1_000_000
_MOST_ENTRIES = 40_000_000
# A stored segment is merged into the new one unless it is this many times as large, so a
# thread is rewritten only a logarithmic number of times.
_GROWTH = 4
_ROWS_AT_ONCE = 10_000
_ENTRIES_AT_ONCE = 250_000


class IndexWriter:
    """One change to the index, made inside the caller's transaction."""

    def __init__(self, conn: sqlite3.Connection) -> None:
        self._conn = conn
        self._waiting = Joiner()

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
        self._make_room(len(segment.lines), sum(map(len, segment.entries)))
        self._waiting.add(segment.threads, segment.lines, [[level] for level in segment.entries])

    def finish(self) -> None:
        """Write what was added, together with the segments that are small or half empty."""
        stored = self._conn.execute(
            "SELECT id, live_count, length(threads), length(lines) FROM segments ORDER BY 2"
        )
        for segment_id, live, thread_bytes, line_bytes in stored.fetchall():
            live_share = live / (thread_bytes // THREAD.itemsize)
            is_half_empty = live_share <= 0.5
            if is_half_empty or live <= _GROWTH * self._waiting.thread_count:
                lines = live_share * line_bytes / LINE.itemsize
                entries = live_share * self._count_entries(segment_id)
                if is_half_empty or self._has_room(lines, entries):
                    self._make_room(lines, entries)
                    self._take(segment_id)
        self._write()

    def _make_room(self, lines: float, entries: float) -> None:
        if not self._has_room(lines, entries):
            self._write()

    def _has_room(self, lines: float, entries: float) -> bool:
        return (
            self._waiting.line_count + lines <= _MOST_LINES
            and self._waiting.entry_count + entries <= _MOST_ENTRIES
        )

    def _count_entries(self, segment_id: int) -> int:
        [(size,)] = self._conn.execute(
            "SELECT total(length(entries)) FROM postings WHERE key >= ? AND key < ?",
            [first_key(segment_id, Level.THREADS), first_key(segment_id + 1, Level.THREADS)],
        )
        return int(size) // POSTING.itemsize

    def _take(self, segment_id: int) -> None:
        [(threads, lines)] = self._conn.execute(
            "DELETE FROM segments WHERE id = ? RETURNING threads, lines", [segment_id]
        )
        entries = [self._take_entries(first_key(segment_id, level)) for level in Level]
        self._waiting.add(np.frombuffer(threads, THREAD), np.frombuffer(lines, LINE), entries)

    def _take_entries(self, first: int) -> Iterator[Entries]:
        span = [first, first + 0xFFFFFFFF]
        rows = self._conn.execute(
            "SELECT key, entries FROM postings WHERE key BETWEEN ? AND ?", span
        )
        while some := rows.fetchmany(_ROWS_AT_ONCE):
            keys, blobs = zip(*some, strict=True)
            counts = np.fromiter(map(len, blobs), np.intp) // POSTING.itemsize
            entries = np.repeat(np.array(keys, np.uint64) << 32, counts)
            entries |= np.frombuffer(b"".join(blobs), POSTING)
            yield entries
        self._conn.execute("DELETE FROM postings WHERE key BETWEEN ? AND ?", span)

    def _write(self) -> None:
        if not self._waiting.thread_count:
            return
        segment, self._waiting = self._waiting.segment(), Joiner()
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
            for part in _in_parts(segment.entries[level]):
                self._write_postings(first_key(segment_id, level), part)

    def _write_postings(self, first: int, entries: Entries) -> None:
        hashes, bounds = _runs(entries)
        postings = bytearray(entries.astype(POSTING).data)  # sqlite3 binds no other blob as fast
        cuts = (bounds * POSTING.itemsize).tolist()
        blobs = map(postings.__getitem__, map(slice, cuts, cuts[1:]))
        rows = [*zip((hashes + first).tolist(), blobs, strict=True)]
        insert_all(self._conn, "postings", ("key", "entries"), rows)

    def _line_norms(self, segment: Segment) -> Floats:
        """The length of each line's TF-IDF vector, with rarity taken over the whole index."""
        others = dict(self._conn.execute("SELECT id, length(lines) FROM segments"))
        line_count = len(segment.lines) + sum(others.values()) // LINE.itemsize
        totals = np.zeros(len(segment.lines))
        for entries in _in_parts(segment.entries[Level.LINES]):
            hashes, bounds = _runs(entries)
            counts = np.diff(bounds)
            frequencies = counts + self._lines_with(hashes, list(others))
            squares = np.repeat(inverse_frequency(frequencies, line_count) ** 2, counts)
            totals += sum_by(documents_of(entries), squares, len(totals))
        return np.sqrt(totals)

    def _lines_with(self, hashes: NDArray[np.int64], segment_ids: Sequence[int]) -> Floats:
        """How many lines of these stored segments have each term."""
        counts, wanted = np.zeros(len(hashes)), json.dumps(hashes.tolist())
        for segment_id in segment_ids:
            sizes = self._conn.execute(
                "SELECT wanted.key, length(entries) FROM json_each(?) AS wanted"
                " JOIN postings ON postings.key = wanted.value + ?",
                [wanted, first_key(segment_id, Level.LINES)],
            )
            found: NDArray[Any] = np.fromiter(sizes, np.dtype((np.int64, 2)))
            counts[found[:, 0]] += found[:, 1] // POSTING.itemsize
        return counts


def _in_parts(entries: Entries) -> list[Entries]:
    """Sorted entries, cut between terms into parts that take little memory to work on."""
    term_starts = entries[_ENTRIES_AT_ONCE::_ENTRIES_AT_ONCE] >> 32 << 32
    return np.split(entries, entries.searchsorted(term_starts))


def _runs(entries: Entries) -> tuple[NDArray[np.int64], NDArray[np.intp]]:
    """The distinct hashes of sorted entries, and where each one's run starts and the last ends."""
    hashes = (entries >> 32).astype(np.uint32)
    starts = np.flatnonzero(np.r_[len(hashes) > 0, hashes[1:] != hashes[:-1]])
    return hashes[starts].astype(np.int64), np.append(starts, len(entries))
