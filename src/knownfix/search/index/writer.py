"""Count the terms of new threads into a segment, store it, and merge small segments."""

import json
import sqlite3
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from hashlib import blake2b
from itertools import count
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from knownfix.search.index.segment import (
    FULL_WEIGHT,
    LINE,
    POSTING,
    THREAD,
    WEIGHT_BITS,
    Entries,
    Flags,
    Floats,
    Level,
    Records,
    Segment,
    check_positions,
    documents_of,
    first_key,
    inverse_frequency,
    sum_by,
    unpacked,
)
from knownfix.search.index.terms import TOKEN, chunks_of, line_terms, spellings, term_hashes
from knownfix.store.rows import insert_all

# Term frequency saturates as in BM25. The usual length is fixed, not the mean of a corpus,
# so that a thread weighs the same in whichever segment it lands.
_SATURATION = 0.6
_LENGTH_EFFECT = 0.75
_USUAL_LENGTH = 700

# A lookup asks every segment for every term, so segments are as large as memory allows: one is
# sorted at 8 bytes for each term of each thread or line.
_MOST_LINES = 1_000_000
_MOST_ENTRIES = 40_000_000
# A stored segment is merged into the new one unless it is this many times as large, so a
# thread is rewritten only a logarithmic number of times.
_GROWTH = 4
_ROWS_AT_ONCE = 10_000
_ENTRIES_AT_ONCE = 250_000


class ThreadText(NamedTuple):
    """What the index knows of a thread."""

    record: tuple[int, int, int]  # see `THREAD`
    text: str
    lines: list[tuple[int, str]]  # each with the id of its signature


def count_terms(threads: Sequence[ThreadText]) -> Segment:
    """The segment of these threads, still without the norms of its lines."""
    lines = [(at, 0, key) for at, thread in enumerate(threads) for key, _ in thread.lines]
    return Segment(
        np.array([thread.record for thread in threads], THREAD),
        np.array(lines, LINE),
        (
            _thread_entries([thread.text for thread in threads]),
            _line_entries([text for thread in threads for _, text in thread.lines]),
        ),
    )


def _thread_entries(texts: Sequence[str]) -> Entries:
    # Each distinct chunk and token is split only once, and products of matrices do the rest.
    chunk_counts, chunks = _count(map(chunks_of, texts))
    in_chunks, tokens = _count(map(TOKEN.findall, chunks))
    in_tokens, terms = _count(map(spellings, tokens))
    token_counts = chunk_counts @ in_chunks
    counts = (token_counts @ in_tokens).tocoo()
    lengths = token_counts.sum(axis=1) / _USUAL_LENGTH
    damping = _SATURATION * (1 - _LENGTH_EFFECT + _LENGTH_EFFECT * lengths)
    return _pack(counts, term_hashes(terms), counts.data / (counts.data + damping[counts.row]))


def _line_entries(lines: Sequence[str]) -> Entries:
    counts, terms = _count(map(line_terms, lines))
    return _pack(counts.tocoo(), term_hashes(terms), counts.data)


def _count(documents: Iterable[Sequence[str]]) -> tuple[csr_array, list[str]]:
    """A sparse matrix of documents by the strings that they hold, and those strings."""
    vocabulary = defaultdict[str, int](count().__next__)
    columns, ends = array("i"), [0]
    for strings in documents:
        columns.extend(map(vocabulary.__getitem__, strings))
        ends.append(len(columns))
    shape = len(ends) - 1, len(vocabulary)
    return csr_array((np.ones(len(columns), np.int32), columns, ends), shape), list(vocabulary)


def _pack(counts: Any, hashes: NDArray[np.int64], weights: NDArray[Any]) -> Entries:
    postings = counts.row.astype(np.uint64) << WEIGHT_BITS
    postings |= np.ceil(weights * FULL_WEIGHT).astype(np.uint64)
    return hashes.astype(np.uint64)[counts.col] << 32 | postings  # type: ignore[no-any-return]


class IndexWriter:
    """One change to the index, made inside the caller's transaction."""

    def __init__(self, conn: sqlite3.Connection) -> None:
        self._conn = conn
        self._waiting = _Joiner()

    def remove(self, thread_ids: Sequence[int]) -> None:
        stored = self._conn.execute("SELECT id, digest, threads FROM segments")
        for segment_id, digest, blob in stored.fetchall():
            threads = unpacked(blob, THREAD).copy()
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
        self._waiting.add(unpacked(threads, THREAD), unpacked(lines, LINE), entries)

    def _take_entries(self, first: int) -> Iterator[Entries]:
        span = [first, first + 0xFFFFFFFF]
        rows = self._conn.execute(
            "SELECT key, entries FROM postings WHERE key BETWEEN ? AND ?", span
        )
        while some := rows.fetchmany(_ROWS_AT_ONCE):
            keys, blobs = zip(*some, strict=True)
            counts = np.fromiter(map(len, blobs), np.intp) // POSTING.itemsize
            entries = np.repeat(np.array(keys, np.uint64) << 32, counts)
            entries |= unpacked(b"".join(blobs), POSTING)
            yield entries
        self._conn.execute("DELETE FROM postings WHERE key BETWEEN ? AND ?", span)

    def _write(self) -> None:
        if not self._waiting.thread_count:
            return
        segment, self._waiting = self._waiting.segment(), _Joiner()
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


class _Joiner:
    """Joins segments without copying their entries twice, and leaves out removed threads."""

    def __init__(self) -> None:
        # Byte arrays grow in place, where NumPy would copy them.
        self._threads, self._lines = bytearray(), bytearray()
        self._entries = bytearray(), bytearray()

    @property
    def thread_count(self) -> int:
        return len(self._threads) // THREAD.itemsize

    @property
    def line_count(self) -> int:
        return len(self._lines) // LINE.itemsize

    @property
    def entry_count(self) -> int:
        return sum(map(len, self._entries)) // np.dtype(np.uint64).itemsize

    def add(self, threads: Records, lines: Records, entries: Sequence[Iterable[Entries]]) -> None:
        """The entries of each level come in parts of any size."""
        live_threads = threads["id"] != 0
        check_positions(lines["thread"], len(threads))
        live_lines = live_threads[lines["thread"]]
        self._add_entries(Level.THREADS, entries[Level.THREADS], live_threads, self.thread_count)
        self._add_entries(Level.LINES, entries[Level.LINES], live_lines, self.line_count)
        lines = lines[live_lines]
        lines["thread"] = self.thread_count + live_threads.cumsum()[lines["thread"]] - 1
        self._threads += threads[live_threads].tobytes()
        self._lines += lines.tobytes()

    def segment(self) -> Segment:
        """It shares this joiner's memory, so nothing can be added afterwards."""
        of_threads, of_lines = (np.frombuffer(level, np.uint64) for level in self._entries)
        threads, lines = np.frombuffer(self._threads, THREAD), np.frombuffer(self._lines, LINE)
        return Segment(threads, lines, (of_threads, of_lines))

    def _add_entries(self, level: Level, parts: Iterable[Entries], live: Flags, start: int) -> None:
        gaps_before = np.cumsum(~live, dtype=np.uint64)
        for part in parts:
            documents = documents_of(part)
            check_positions(documents, len(live))
            kept = part[live[documents]]
            kept -= gaps_before[documents_of(kept)] << WEIGHT_BITS
            kept += start << WEIGHT_BITS
            self._entries[level].extend(kept.tobytes())
