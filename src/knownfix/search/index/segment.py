"""A segment: the index of some threads, as arrays in memory and as rows in the database.

The index has two levels. The documents of one are whole threads; those of the other are
single lines. For each term, a row of `postings` lists the documents that have it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import IntEnum
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

Flags = NDArray[np.bool_]
Floats = NDArray[np.float64]
Positions = NDArray[np.intp]
Records = NDArray[np.void]

# A thread that changed or went keeps its place, with the id 0, until its segment is merged.
THREAD = np.dtype([("id", "<u4"), ("source", "<u4"), ("created", "<i8")])
# `thread` is a position in the segment. A title is a line with the signature 0.
LINE = np.dtype([("thread", "<u4"), ("norm", "<f4"), ("signature", "<i8")])
# A posting holds a document's position, then the term's weight in it as a byte.
POSTING = np.dtype("<u4")
WEIGHT_BITS = 8
FULL_WEIGHT = 255
UNDATED = np.iinfo(np.int64).min


class Level(IntEnum):
    THREADS = 0
    LINES = 1


@dataclass(frozen=True, slots=True)
class Segment:
    """For each level, `entries` has a term's hash in the high half, a posting in the low."""

    threads: Records
    lines: Records
    entries: tuple[NDArray[np.uint64], NDArray[np.uint64]]


def first_key(segment_id: int, level: Level) -> int:
    """A row of `postings` has this key, plus its term's hash."""
    return (segment_id << 1 | level) << 32


def seconds(moment: str) -> int:
    return int(datetime.fromisoformat(moment).timestamp()) if moment else int(UNDATED)


def inverse_frequency(frequencies: Floats, documents: int) -> Floats:
    """The rarity of terms that these many of the documents have."""
    return np.log((documents + 1) / (np.minimum(frequencies, documents) + 0.5))


def sum_by(places: Positions, values: Floats, length: int) -> Floats:
    """The total of the values at each place."""
    return np.bincount(places, values, length).astype(np.float64, copy=False)


def concatenate(segments: Sequence[Segment]) -> Segment:
    """One segment of several, each one's documents placed after those before it."""
    thread_counts = [len(segment.threads) for segment in segments]
    line_counts = [len(segment.lines) for segment in segments]
    threads_before = [0, *accumulate(thread_counts[:-1])]
    lines_before = [0, *accumulate(line_counts[:-1])]
    lines = np.concatenate([segment.lines for segment in segments])
    lines["thread"] += np.array(threads_before, np.uint32).repeat(line_counts)
    return Segment(
        np.concatenate([segment.threads for segment in segments]),
        lines,
        (
            _joined([segment.entries[Level.THREADS] for segment in segments], threads_before),
            _joined([segment.entries[Level.LINES] for segment in segments], lines_before),
        ),
    )


def _joined(parts: Sequence[NDArray[np.uint64]], offsets: Sequence[int]) -> NDArray[np.uint64]:
    """The entries of all parts, each part's documents moved on by its offset."""
    joined, start = np.concatenate(parts), 0
    for part, offset in zip(parts, offsets, strict=True):
        joined[start : start + len(part)] += offset << WEIGHT_BITS  # in place, to save memory
        start += len(part)
    return joined


def without_removed(segment: Segment) -> Segment:
    """The segment with its removed threads, and their lines, closed up."""
    live_threads = segment.threads["id"] != 0
    live_lines = live_threads[segment.lines["thread"]]
    lines = segment.lines[live_lines]
    lines["thread"] = (np.cumsum(live_threads) - 1)[lines["thread"]]
    return Segment(
        segment.threads[live_threads],
        lines,
        (
            _close_up(segment.entries[Level.THREADS], live_threads),
            _close_up(segment.entries[Level.LINES], live_lines),
        ),
    )


def documents_of(entries: NDArray[np.uint64]) -> Positions:
    return (entries.astype(np.uint32) >> WEIGHT_BITS).astype(np.intp)


def _close_up(entries: NDArray[np.uint64], live: NDArray[np.bool_]) -> NDArray[np.uint64]:
    kept = entries[live[documents_of(entries)]]
    gaps_before = np.cumsum(~live, dtype=np.uint64)
    return kept - (gaps_before[documents_of(kept)] << WEIGHT_BITS)
