"""What a database covers, and some of its errors for a visitor to try."""

import sqlite3
from itertools import chain, zip_longest
from typing import NamedTuple

from knownfix.store.queries.counts import (
    SourceCount,
    Subject,
    count_categories,
    count_sources,
    count_tags,
)
from knownfix.store.queries.signatures import best_answered

_MAIN_SUBJECTS = 12
_SAMPLES = 4
_CANDIDATES = 200
_SAMPLE_LENGTHS = range(25, 111)


class Overview(NamedTuple):
    sources: list[SourceCount]
    categories: list[Subject]
    tags: list[Subject]
    samples: list[str]

    @property
    def main_subjects(self) -> list[Subject]:
        """Each source's largest categories, or else tags, taken in turn."""
        per_source = [
            [subject for subject in self.categories if subject.source == source.name]
            or [subject for subject in self.tags if subject.source == source.name]
            for source in self.sources[:_MAIN_SUBJECTS]
        ]
        return list(filter(None, chain(*zip_longest(*per_source))))[:_MAIN_SUBJECTS]


def load_overview(conn: sqlite3.Connection) -> Overview:
    return Overview(count_sources(conn), count_categories(conn), count_tags(conn), _samples(conn))


def _samples(conn: sqlite3.Connection) -> list[str]:
    """Short lines of errors, of as many kinds as there are."""
    candidates = best_answered(conn, _CANDIDATES)
    fitting = [(kind, line) for kind, line in candidates if line and len(line) in _SAMPLE_LENGTHS]
    first_of_kind: dict[str, str] = {}
    for kind, line in fitting:
        first_of_kind.setdefault(kind, line)
    lines = dict.fromkeys([*first_of_kind.values(), *(line for _, line in fitting)])
    return list(lines)[:_SAMPLES]
