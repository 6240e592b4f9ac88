"""A segment: the index of some threads, as arrays in memory and as rows in the database.

The index has two levels. The documents of one are whole threads; those of the other are
single lines. For each term, a row of `postings` lists the documents that have it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import IntEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from knownfix.model.scorer import Floats as Floats
from knownfix.store.connection import DamagedIndexError

Entries = NDArray[np.uint64]
Flags = NDArray[np.bool_]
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
    entries: tuple[Entries, Entries]


def first_key(segment_id: int, level: Level) -> int:
    """A row of `postings` has this key, plus its term's hash."""
    return (segment_id << 1 | level) << 32


def unpacked(blob: bytes, record: np.dtype[Any]) -> NDArray[Any]:
    """A stored array, which shares the blob's memory."""
    if not isinstance(blob, bytes) or len(blob) % record.itemsize:
        raise DamagedIndexError
    return np.frombuffer(blob, record)


def unpacked_each(blobs: Sequence[bytes], record: np.dtype[Any]) -> tuple[NDArray[Any], Positions]:
    """Some stored arrays as one, and the place of each record's own among them."""
    try:
        joined, sizes = b"".join(blobs), np.fromiter(map(len, blobs), np.intp, len(blobs))
    except TypeError:
        raise DamagedIndexError from None
    lengths, rests = np.divmod(sizes, record.itemsize)
    if rests.any():
        raise DamagedIndexError
    return np.frombuffer(joined, record), np.arange(len(blobs)).repeat(lengths)


def check_positions(positions: NDArray[Any], count: int) -> None:
    """Check that stored positions lie among this many documents."""
    if len(positions) and positions.max() >= count:
        raise DamagedIndexError


def seconds(moment: str) -> int:
    return int(datetime.fromisoformat(moment).timestamp()) if moment else int(UNDATED)


def inverse_frequency(frequencies: Floats, documents: int) -> Floats:
    """The rarity of terms that these many of the documents have."""
    return np.log((documents + 1) / (np.minimum(frequencies, documents) + 0.5))


def sum_by(places: Positions, values: Floats, length: int) -> Floats:
    """The total of the values at each place."""
    return np.bincount(places, values, length).astype(np.float64, copy=False)


def documents_of(entries: Entries) -> Positions:
    return (entries.astype(np.uint32) >> WEIGHT_BITS).astype(np.intp)
