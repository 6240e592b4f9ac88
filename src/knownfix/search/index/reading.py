"""The stored index, as a lookup reads it: a few arrays, and the postings of the query's terms."""

import json
import sqlite3
from collections.abc import Sequence
from operator import itemgetter
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from knownfix.search.index.segment import (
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
from knownfix.search.index.terms import term_hash

Value = TypeVar("Value", bound=np.generic)

# Common terms cost the most to read and tell the least, so a query reads only so many
# postings: this share of the number of documents, within these bounds.
_SHARE_READ = {Level.THREADS: 0.2, Level.LINES: 0.1}
_FEWEST_READ, _MOST_READ = 5000, 60_000

_FROM_WANTED = "FROM json_each(?) AS wanted JOIN postings ON postings.key = wanted.value + ?"


class Postings(NamedTuple):
    """Which documents have which of a query's terms, as runs of documents, rarest term first."""

    documents: Positions
    packed: NDArray[np.uint32]
    run_terms: Positions
    run_lengths: Positions
    # For each term of the query:
    rarity: Floats
    is_known: NDArray[np.bool_]
    is_skipped: NDArray[np.bool_]

    def spread(self, by_term: NDArray[Value]) -> NDArray[Value]:
        """Each term's value, once for each of its postings."""
        return by_term[self.run_terms].repeat(self.run_lengths)


class _Span(NamedTuple):
    segment_id: int
    starts: tuple[int, int]  # of its documents among all, for each level


class Index:
    """All segments as one. It holds for one state of the database, and is read again after."""

    def __init__(self, conn: sqlite3.Connection) -> None:
        self._conn = conn
        self._spans: list[_Span] = []
        threads, lines = [np.empty(0, THREAD)], [np.empty(0, LINE)]
        line_threads = [np.empty(0, np.intp)]
        for segment_id, *blobs in conn.execute("SELECT id, threads, lines FROM segments"):
            starts = (sum(map(len, threads)), sum(map(len, lines)))
            self._spans.append(_Span(segment_id, starts))
            threads.append(np.frombuffer(blobs[Level.THREADS], THREAD))
            lines.append(np.frombuffer(blobs[Level.LINES], LINE))
            line_threads.append(lines[-1]["thread"] + np.intp(starts[Level.THREADS]))
        # Column by column, since NumPy is several times slower over interleaved fields.
        self.thread_ids = np.concatenate([part["id"] for part in threads])
        self.thread_sources = np.concatenate([part["source"] for part in threads])
        self.thread_times = np.concatenate([part["created"] for part in threads])
        self.line_threads = np.concatenate(line_threads)
        self.line_norms = np.concatenate([part["norm"] for part in lines])
        self.line_signatures = np.concatenate([part["signature"] for part in lines])

    def threads_with(self, signature_id: int) -> Positions:
        return self.line_threads[np.flatnonzero(self.line_signatures == signature_id)]

    def postings(self, level: Level, terms: Sequence[str]) -> Postings:
        """The postings of the terms, less those that are too common to help."""
        document_count = len((self.thread_ids, self.line_threads)[level])
        budget = min(max(_SHARE_READ[level] * document_count, _FEWEST_READ), _MOST_READ)
        hashes = list(map(term_hash, terms))
        frequency = self._frequencies(level, hashes)
        by_rarity = frequency.argsort(kind="stable")
        is_skipped = np.zeros(len(terms), bool)
        is_skipped[by_rarity] = frequency[by_rarity].cumsum() - frequency[by_rarity] >= budget
        chosen = by_rarity[~is_skipped[by_rarity] & (frequency[by_rarity] > 0)]
        places, starts, blobs = self._read(level, [hashes[at] for at in chosen.tolist()])
        lengths = np.fromiter(map(len, blobs), np.intp) // POSTING.itemsize
        packed = np.frombuffer(b"".join(blobs), POSTING)
        return Postings(
            documents=np.array(starts, np.intp).repeat(lengths) + (packed >> WEIGHT_BITS),
            packed=packed,
            run_terms=chosen[list(places)],
            run_lengths=lengths,
            rarity=inverse_frequency(frequency, document_count),
            is_known=frequency > 0,
            is_skipped=is_skipped,
        )

    def _frequencies(self, level: Level, hashes: list[int]) -> Floats:
        sizes, wanted = [0] * len(hashes), json.dumps(hashes)
        for span in self._spans:
            for at, size in self._conn.execute(
                f"SELECT wanted.key, length(entries) {_FROM_WANTED}",
                [wanted, first_key(span.segment_id, level)],
            ):
                sizes[at] += size
        return np.array(sizes, np.float64) / float(POSTING.itemsize)

    def _read(self, level: Level, hashes: list[int]) -> tuple[Sequence[Any], ...]:
        """For each run: its term's place among the hashes, its first document, and its blob."""
        wanted = json.dumps(hashes)
        runs: list[tuple[int, int, bytes]] = []
        for span in self._spans:
            runs += self._conn.execute(
                f"SELECT wanted.key, ?, entries {_FROM_WANTED}",
                [span.starts[level], wanted, first_key(span.segment_id, level)],
            )
        return tuple(zip(*sorted(runs, key=itemgetter(0)), strict=True)) or ((), (), ())
