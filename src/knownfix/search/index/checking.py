"""Checking the stored index, which a lookup reads on trust."""

import sqlite3

import numpy as np

from knownfix.search.index.segment import LINE, POSTING, THREAD, WEIGHT_BITS, Level, first_key

_ROWS_AT_ONCE = 1000


def is_consistent(conn: sqlite3.Connection) -> bool:
    """Whether every blob holds whole records, which point only to documents of their segment."""
    segments = conn.execute("SELECT id, threads, lines FROM segments")
    try:
        return all(_is_sound(conn, *segment) for segment in segments)
    except ValueError:  # NumPy found a part of a record
        return False


def _is_sound(conn: sqlite3.Connection, segment_id: int, threads: bytes, lines: bytes) -> bool:
    documents = np.frombuffer(threads, THREAD), np.frombuffer(lines, LINE)
    if (documents[Level.LINES]["thread"] >= len(documents[Level.THREADS])).any():
        return False
    for level in Level:
        rows = conn.execute(
            "SELECT entries FROM postings WHERE key BETWEEN :first AND :first + 0xFFFFFFFF",
            {"first": first_key(segment_id, level)},
        )
        while some := rows.fetchmany(_ROWS_AT_ONCE):
            postings = np.concatenate([np.frombuffer(entries, POSTING) for (entries,) in some])
            if (postings >> WEIGHT_BITS >= len(documents[level])).any():
                return False
    return True
