"""Making one segment of several, without ever holding its entries twice."""

from collections.abc import Iterable, Sequence

import numpy as np

from knownfix.search.index.segment import (
    LINE,
    THREAD,
    WEIGHT_BITS,
    Entries,
    Flags,
    Level,
    Records,
    Segment,
    documents_of,
)


class Joiner:
    """Places each segment's documents after those before it, and leaves out the removed."""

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
            kept = part[live[documents_of(part)]]
            kept -= gaps_before[documents_of(kept)] << WEIGHT_BITS
            kept += start << WEIGHT_BITS
            self._entries[level].extend(kept.tobytes())
