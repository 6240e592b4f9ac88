"""What a database covers, and some of its errors for a visitor to try."""

import sqlite3
from collections import Counter
from typing import NamedTuple

from knownfix.store.counts import SourceCount, count_sources
from knownfix.store.fixes import IS_KNOWN

_SAMPLES = 4
_CANDIDATES = 200
_SAMPLE_LENGTHS = range(25, 111)


class Overview(NamedTuple):
    sources: list[SourceCount]
    solved: Counter[str]  # the threads of each source that have a known fix
    samples: list[str]


def load_overview(conn: sqlite3.Connection) -> Overview:
    return Overview(count_sources(conn), _solved(conn), _samples(conn))


def source_names(conn: sqlite3.Connection) -> list[str]:
    rows = conn.execute(
        "SELECT name FROM sources WHERE EXISTS (SELECT 1 FROM threads WHERE source_id = sources.id)"
        " ORDER BY name COLLATE NOCASE"
    )
    return [name for (name,) in rows]


def load_licences(conn: sqlite3.Connection) -> dict[str, str]:
    """The licence of each source that names one."""
    return dict(conn.execute("SELECT name, licence FROM sources WHERE licence != ''"))


def _solved(conn: sqlite3.Connection) -> Counter[str]:
    rows = conn.execute(
        "SELECT name, count(*) FROM threads JOIN sources ON sources.id = source_id"
        f" WHERE threads.id IN (SELECT thread_id FROM fixes WHERE {IS_KNOWN}) GROUP BY name"
    )
    return Counter(dict(rows))


def _samples(conn: sqlite3.Connection) -> list[str]:
    """Short lines of errors of several kinds, first those whose fixes people vouched for."""
    rows = conn.execute(
        """
        SELECT kind, (SELECT line FROM errors WHERE signature_id = often.id
            AND NOT consequence ORDER BY fix_id IS NULL, length(line))
        FROM (SELECT id, kind, thread_count FROM signatures WHERE NOT generic
            ORDER BY fixed_count DESC, thread_count DESC LIMIT ?) AS often
        ORDER BY kind = 'other', (
            SELECT count(*) FROM errors JOIN fixes ON fixes.id = fix_id
            WHERE signature_id = often.id AND +evidence IN ('moderator', 'accepted', 'confirmed')
        ) DESC, thread_count DESC
        """,
        [_CANDIDATES],
    )
    fitting = [(kind, line) for kind, line in rows if line and len(line) in _SAMPLE_LENGTHS]
    first_of_kind: dict[str, str] = {}
    for kind, line in fitting:
        first_of_kind.setdefault(kind, line)
    lines = dict.fromkeys([*first_of_kind.values(), *(line for _, line in fitting)])
    return list(lines)[:_SAMPLES]
