"""Read the stored index: the list of its documents, and the postings of some terms."""

import json
import sqlite3
import threading
from collections.abc import Sequence
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

import numpy as np
from numpy.typing import NDArray

from knownfix.search.index.segment import (
    LINE,
    POSTING,
    THREAD,
    WEIGHT_BITS,
    Flags,
    Floats,
    Level,
    Positions,
    check_positions,
    first_key,
    inverse_frequency,
    unpacked,
    unpacked_each,
)
from knownfix.search.index.terms import Hashes, term_hashes
from knownfix.search.model import RAREST_SHARE, shipped_model

# Common terms cost the most to read and tell the least, so a query reads only so many
# postings: this share of the number of documents, within these bounds.
_SHARE_READ = {Level.THREADS: 0.1, Level.LINES: 0.05}
_FEWEST_READ = {Level.THREADS: 20_000, Level.LINES: 5000}
_MOST_READ = 60_000
_MOST_COUNTED = 100_000  # terms whose frequencies are remembered
_UNSAMPLED_THREADS = 2000
_loading = threading.Lock()


class Postings(NamedTuple):
    """Which documents have which of a query's terms, rarest term first."""

    # For each posting:
    documents: Positions
    terms: Positions  # by its place in the query
    packed: NDArray[np.uint32]
    # For each term of the query:
    frequency: Floats
    rarity: Floats
    is_skipped: Flags


class Index:
    """The index in one state of the database. It serves one lookup at a time."""

    def __init__(self, conn: sqlite3.Connection) -> None:
        self._conn = conn
        segments = conn.execute("SELECT id, digest FROM segments ORDER BY id").fetchall()
        self.catalog = _shared_catalog(conn, tuple(digest for _, digest in segments))
        self._first_keys = [
            np.array([first_key(id_, level) for id_, _ in segments], np.int64) for level in Level
        ]
        self._document_counts = len(self.catalog.thread_ids), len(self.catalog.line_threads)
        self._counted: list[dict[int, int]] = [{} for _ in Level]
        self._scratch = np.empty(max(self._document_counts), np.int32)

    def document_count(self, level: Level) -> int:
        return self._document_counts[level]

    def frequencies(self, level: Level, hashes: Hashes) -> Floats:
        """How many documents have each of the terms with these hashes. Most are asked for again."""
        counted, wanted = self._counted[level], hashes.tolist()
        if len(counted) > _MOST_COUNTED:
            counted.clear()
        if new := [one for one in wanted if one not in counted]:
            sizes = self._read("coalesce(length(entries), 0)", level, np.array(new))
            counts = np.array(sizes, np.intp).reshape(len(new), -1).sum(axis=1) // POSTING.itemsize
            counted.update(zip(new, counts.tolist(), strict=True))
        return np.fromiter(map(counted.get, wanted), np.float64, len(wanted))

    def postings(self, level: Level, terms: Hashes, needs: Sequence[Flags] = ()) -> Postings:
        """The postings of the terms, less those that are too common to help.

        Each of `needs` flags some terms, of which the rarest is read however common it is.
        """
        document_count, frequency = self.document_count(level), self.frequencies(level, terms)
        by_rarity = frequency.argsort(kind="stable")
        budget = min(max(_SHARE_READ[level] * document_count, _FEWEST_READ[level]), _MOST_READ)
        is_skipped = np.zeros(len(terms), bool)
        is_skipped[by_rarity] = frequency[by_rarity].cumsum() - frequency[by_rarity] >= budget
        is_skipped |= frequency > max(_MOST_READ, frequency[frequency > 0].min(initial=np.inf))
        for needed in needs:
            is_skipped[by_rarity[needed[by_rarity]][:1]] = False
        chosen = by_rarity[~is_skipped[by_rarity] & (frequency[by_rarity] > 0)]
        documents, packed = self._entries(level, terms[chosen])
        return Postings(
            documents=documents,
            terms=chosen.repeat(frequency[chosen].astype(np.intp)),
            packed=packed,
            frequency=frequency,
            rarity=inverse_frequency(frequency, document_count),
            is_skipped=is_skipped,
        )

    def threads_with(self, terms: Sequence[str]) -> set[int]:
        """The ids of all threads that have any of these terms, however common they are."""
        documents, _ = self._entries(Level.THREADS, term_hashes(terms))
        return set(self.catalog.thread_ids[documents].tolist())

    def distinct(self, documents: Positions) -> tuple[Positions, Positions]:
        """The distinct documents, and the place of each given one among them.

        Unlike `np.unique` it does not sort, and unlike `np.bincount` it does not walk the corpus.
        """
        scratch, places = self._scratch, np.arange(len(documents), dtype=np.int32)
        scratch[documents] = places
        distinct = documents[scratch.take(documents) == places]
        scratch[distinct] = places[: len(distinct)]
        return distinct, scratch.take(documents).astype(np.intp)

    def _entries(self, level: Level, terms: Hashes) -> tuple[Positions, NDArray[np.uint32]]:
        """The documents that have each term in turn, and their postings as they are stored."""
        runs = self._read("coalesce(entries, x'')", level, terms)
        packed, places = unpacked_each(runs, POSTING)
        starts = np.tile(self.catalog.starts[level], len(terms))
        documents = starts[places] + (packed >> WEIGHT_BITS)
        check_positions(documents, self._document_counts[level])
        return documents, packed

    def _read(self, column: str, level: Level, terms: Hashes) -> list[Any]:
        """For each term in each segment, in order: SQLite never turns a left join around."""
        keys = terms[:, None] + self._first_keys[level]
        rows = self._conn.execute(
            f"SELECT {column} FROM json_each(?) LEFT JOIN postings ON postings.key = value",
            [json.dumps(keys.ravel().tolist())],
        )
        return [value for (value,) in rows]


class SampleIndex(Index):
    """Of threads that a site's search chose. They share the query's words, however rare those are.

    So terms are counted as if the site's other threads were there too, in everyday language.
    """

    def document_count(self, level: Level) -> int:
        return super().document_count(level) + _UNSAMPLED_THREADS * (level == Level.THREADS)

    def postings(self, level: Level, terms: Hashes, needs: Sequence[Flags] = ()) -> Postings:
        found = super().postings(level, terms, needs)
        if level != Level.THREADS:
            return found
        shares = RAREST_SHARE ** shipped_model().rarities.rarities_of(terms)
        frequency = found.frequency + _UNSAMPLED_THREADS * shares * (found.frequency > 0)
        rarity = inverse_frequency(frequency, self.document_count(level))
        return found._replace(frequency=frequency, rarity=rarity)


class Catalog:
    """The threads and lines of all segments, as arrays that a process's readers share."""

    def __init__(self, conn: sqlite3.Connection) -> None:
        blobs = conn.execute("SELECT threads, lines FROM segments ORDER BY id").fetchall()
        threads = [unpacked(blob, THREAD) for blob, _ in blobs] or [np.empty(0, THREAD)]
        lines = [unpacked(blob, LINE) for _, blob in blobs] or [np.empty(0, LINE)]
        # Where each segment's documents start among all, for each level.
        self.starts = [np.cumsum([0, *map(len, parts[:-1])]) for parts in (threads, lines)]
        # Column by column, since NumPy is several times slower over interleaved fields.
        self.thread_ids = np.concatenate([part["id"] for part in threads])
        self.thread_sources = np.concatenate([part["source"] for part in threads])
        self.thread_times = np.concatenate([part["created"] for part in threads])
        self.line_threads = np.concatenate(
            [part["thread"] + start for part, start in zip(lines, self.starts[0], strict=True)]
        )
        check_positions(self.line_threads, len(self.thread_ids))
        self.line_norms = np.concatenate([part["norm"] for part in lines])
        self.line_signatures = np.concatenate([part["signature"] for part in lines])


_in_use: WeakValueDictionary[tuple[bytes, ...], Catalog] = WeakValueDictionary()


def _shared_catalog(conn: sqlite3.Connection, digests: tuple[bytes, ...]) -> Catalog:
    """The catalog of the segments with these digests, which are those that `conn` sees."""
    with _loading:
        if (catalog := _in_use.get(digests)) is None:
            catalog = _in_use[digests] = Catalog(conn)
        return catalog
