"""The stored index, as a lookup reads it: a few arrays, and the postings of the query's terms."""

import json
import sqlite3
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from knownfix.search.segment import (
    FULL_WEIGHT,
    LINE,
    POSTING,
    THREAD,
    WEIGHT_BITS,
    Floats,
    Level,
    Positions,
    first_key,
    inverse_frequency,
)
from knownfix.search.terms import term_hash

# Common terms cost the most to read and tell the least, so a query reads about half as many
# postings as there are documents, within these bounds.
_FEWEST_POSTINGS, _MOST_POSTINGS = 5000, 100_000
_FROM_WANTED = "FROM json_each(?) AS wanted JOIN postings ON postings.key = wanted.value + ?"


class Postings(NamedTuple):
    """Which documents have which of a query's terms. The first three arrays run in step."""

    documents: Positions
    terms: Positions
    weights: Floats
    rarity: Floats  # for each term of the query
    frequency: Floats
    skipped: NDArray[np.bool_]


class _Span(NamedTuple):
    segment_id: int
    starts: tuple[int, int]  # of its documents among all, for each level


class Index:
    """All segments as one. It holds for one state of the database, and is read again after."""

    def __init__(self, conn: sqlite3.Connection) -> None:
        self._conn = conn
        self._spans: list[_Span] = []
        threads, lines = bytearray(), bytearray()
        for segment_id, more_threads, more_lines in conn.execute(
            "SELECT id, threads, lines FROM segments"
        ):
            starts = (len(threads) // THREAD.itemsize, len(lines) // LINE.itemsize)
            self._spans.append(_Span(segment_id, starts))
            threads += more_threads
            lines += more_lines
            np.frombuffer(lines, LINE)["thread"][starts[Level.LINES] :] += starts[Level.THREADS]
        self.threads = np.frombuffer(threads, THREAD)
        self.lines = np.frombuffer(lines, LINE)
        self._signatures = np.ascontiguousarray(self.lines["signature"])
        self._ids = np.ascontiguousarray(self.threads["id"])

    def positions_of(self, thread_id: int) -> Positions:
        return np.flatnonzero(self._ids == thread_id)

    def threads_with(self, signature_id: int) -> Positions:
        return self.lines["thread"][np.flatnonzero(self._signatures == signature_id)].astype(
            np.intp
        )

    def postings(self, level: Level, terms: Sequence[str]) -> Postings:
        """The postings of the terms, rarest first, less those that are too common to help."""
        documents = len((self.threads, self.lines)[level])
        budget = min(max(documents // 2, _FEWEST_POSTINGS), _MOST_POSTINGS)
        hashes = np.fromiter(map(term_hash, terms), np.int64, len(terms))
        frequency = self._frequencies(level, hashes)
        by_rarity = np.argsort(frequency, kind="stable")
        spent_before = np.cumsum(frequency[by_rarity]) - frequency[by_rarity]
        skipped = np.zeros(len(terms), bool)
        skipped[by_rarity] = spent_before >= budget
        chosen = by_rarity[~skipped[by_rarity] & (frequency[by_rarity] > 0)]
        wanted = json.dumps(hashes[chosen].tolist())
        rows = [
            (at, span.starts[level], blob)
            for span in self._spans
            for at, blob in self._conn.execute(
                f"SELECT wanted.key, entries {_FROM_WANTED}",
                [wanted, first_key(span.segment_id, level)],
            )
        ]
        rows.sort(key=lambda row: row[0])
        places, starts, blobs = zip(*rows, strict=True) if rows else ((), (), ())
        counts = np.fromiter(map(len, blobs), np.intp) // POSTING.itemsize
        packed = np.frombuffer(b"".join(blobs), POSTING)
        return Postings(
            documents=(packed >> WEIGHT_BITS) + np.repeat(np.array(starts, np.intp), counts),
            terms=np.repeat(chosen[list(places)], counts),
            weights=(packed & FULL_WEIGHT) / FULL_WEIGHT,
            rarity=inverse_frequency(frequency, documents),
            frequency=frequency,
            skipped=skipped,
        )

    def _frequencies(self, level: Level, hashes: Positions) -> Floats:
        frequency, wanted = [0] * len(hashes), json.dumps(hashes.tolist())
        for span in self._spans:
            for at, size in self._conn.execute(
                f"SELECT wanted.key, length(entries) {_FROM_WANTED}",
                [wanted, first_key(span.segment_id, level)],
            ):
                frequency[at] += size
        return np.array(frequency) / POSTING.itemsize
