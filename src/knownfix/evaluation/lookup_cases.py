"""Lookups whose right answer is known, mined from what became of a database's own threads."""

import sqlite3
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal

from knownfix.extract.errors import errors_in_blocks
from knownfix.markup.blocks import blocks_of
from knownfix.model.dates import moment
from knownfix.search.filters import Filters
from knownfix.search.query import Query, read_query
from knownfix.store.queries.lookup_cases import (
    CaseThread,
    first_reports,
    repeated_reports,
    threads_with_errors,
)
from knownfix.store.threads.loading import load_thread

# A duplicate should find its original. A new bug, and a stranger from another community,
# should be offered nothing.
Kind = Literal["duplicate", "new_bug", "stranger"]

MOST_DUPLICATES = 2000
_MOST_NEW_BUGS = 200
_MOST_STRANGERS = 150


@dataclass(frozen=True, slots=True)
class LookupCase:
    kind: Kind
    query: Query
    filters: Filters = field(default_factory=Filters)
    originals: frozenset[str] = frozenset()

    def is_answered_by(self, url: str, duplicates: tuple[str, ...]) -> bool:
        return url in self.originals or not self.originals.isdisjoint(duplicates)


def given_case(text: str, before: str, answers: Sequence[str]) -> LookupCase:
    """A paste, its date, and the addresses of the threads that answer it: none, for a new bug."""
    kind: Kind = "duplicate" if answers else "new_bug"
    return LookupCase(kind, read_query(text), Filters(before=moment(before)), frozenset(answers))


def own_cases(conn: sqlite3.Connection) -> Iterator[LookupCase]:
    """Each report as its author might have looked it up, among older threads only."""
    for report in repeated_reports(conn, MOST_DUPLICATES) + first_reports(conn, _MOST_NEW_BUGS):
        yield from (case_of(report, query) for query in _queries(conn, report.thread_id))


def case_of(report: CaseThread, query: Query) -> LookupCase:
    kind: Kind = "duplicate" if report.originals else "new_bug"
    filters = Filters(before=report.opened, except_thread=report.thread_id)
    return LookupCase(kind, query, filters, report.originals)


def stranger_cases(conn: sqlite3.Connection) -> Iterator[LookupCase]:
    """This community's reports, to look up in another."""
    for thread_id in threads_with_errors(conn, _MOST_STRANGERS):
        for query in _queries(conn, thread_id):
            yield LookupCase("stranger", query)


def _queries(conn: sqlite3.Connection, thread_id: int) -> Iterator[Query]:
    """The blocks of a report that hold an error, as a paste; and its title, as a question."""
    thread = load_thread(conn, thread_id)
    pasted = (block.text for block in blocks_of(thread.posts[0]) if errors_in_blocks([block]))
    if (paste := read_query("\n".join(pasted))).errors:
        yield paste
    if not (question := read_query(thread.title)).errors:
        yield question
