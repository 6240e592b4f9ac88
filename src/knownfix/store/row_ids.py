"""Ids for the rows of a thread that outlast indexing and publishing.

A row's id is in its address on the site, so it must never come to mean another row.
"""

from collections.abc import Iterable
from zlib import crc32

# The thread's id stands above these, so that its rows lie together. JavaScript holds 53 bits.
_NAME_BITS = 24


def row_ids(thread_id: int, names: Iterable[str]) -> list[int]:
    """An id for each name, where a name is what tells a row from the others of its thread."""
    taken: dict[int, None] = {}
    for name in names:
        low = crc32(name.encode(errors="replace"))
        while (row_id := thread_id << _NAME_BITS | low % (1 << _NAME_BITS)) in taken:
            low += 1
        taken[row_id] = None
    return list(taken)
