"""Lookups whose right answer is known: from what became of a thread, or from labels."""

import random
import re
import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

from knownfix.evaluation.labels import answer_labels, label_key, reply_labels
from knownfix.extract.errors import errors_in_blocks
from knownfix.ingest.derive import refresh
from knownfix.markup.blocks import blocks_of
from knownfix.model.dates import moment
from knownfix.model.thread import Thread
from knownfix.search.query import Filters, Query, read_query
from knownfix.store.connection import readable, writable
from knownfix.store.queries.reports import (
    CaseThread,
    first_reports,
    repeated_reports,
    thread_keys,
    threads_with_errors,
)
from knownfix.store.save import save_all
from knownfix.store.threads import load_thread

# duplicate: a report that should find its original
# self:      a stored thread's own error or title, which should find that thread
# labelled:  a lookup for which the labels say which passages help
# These should be offered nothing:
# new_bug:   the first report of a bug
# stranger:  a report from another community
# renamed:   a self case with another name in its error
Kind = Literal["duplicate", "self", "labelled", "new_bug", "stranger", "renamed"]

MOST_DUPLICATES = 2000
_MOST_NEW_BUGS = 200
_MOST_STRANGERS = 200
_MOST_SELF_CASES = 120
_LONGEST_PASTE = 3000
_WORD = re.compile(r"[A-Za-z]{3,}")
_WORDS_OF_A_STOCK_PHRASE = 6
_GIVEN_WEIGHT = 4  # a case that somebody chose is cleaner than one that was mined


@dataclass(frozen=True, slots=True)
class Case:
    """A query, and what a lookup should find for it."""

    kind: Kind
    query: Query
    filters: Filters = field(default_factory=Filters)
    originals: frozenset[str] = frozenset()  # the addresses of the threads to find
    helps: Mapping[str, bool] = field(default_factory=dict)  # by `passage_key`
    weight: float = 1

    def is_answered_by(self, url: str, duplicates: tuple[str, ...]) -> bool:
        return url in self.originals or not self.originals.isdisjoint(duplicates)


def given_case(text: str, before: str, answers: Sequence[str]) -> Case:
    """A paste, its date, and the addresses of the threads that answer it: none, for a new bug."""
    kind: Kind = "duplicate" if answers else "new_bug"
    filters = Filters(before=moment(before))
    return Case(kind, read_query(text), filters, frozenset(answers), weight=_GIVEN_WEIGHT)


def own_cases(conn: sqlite3.Connection) -> Iterator[Case]:
    """Each report as its author might have looked it up, among older threads only."""
    for report in repeated_reports(conn, MOST_DUPLICATES) + first_reports(conn, _MOST_NEW_BUGS):
        thread = load_thread(conn, report.thread_id)
        yield from (case_of(report, query) for query in _queries_of(thread).values())


def case_of(report: CaseThread, query: Query) -> Case:
    kind: Kind = "duplicate" if report.originals else "new_bug"
    filters = Filters(before=report.opened, except_thread=report.thread_id)
    return Case(kind, query, filters, report.originals)


def stranger_cases(conn: sqlite3.Connection) -> Iterator[Case]:
    """This community's reports, to look up in another."""
    for thread_id in threads_with_errors(conn, _MOST_STRANGERS):
        queries = _queries_of(load_thread(conn, thread_id))
        yield from (Case("stranger", query) for query in queries.values())


def labelled_cases(conn: sqlite3.Connection) -> Iterator[Case]:
    """Those of the shipped cases whose threads are in this database."""
    ids = labelled_ids(conn)
    for key, asks, helps in answer_labels():
        if key in ids and (query := _queries_of(load_thread(conn, ids[key])).get(asks)):
            yield Case("labelled", query, Filters(except_thread=ids[key]), helps=helps)


def self_cases(conn: sqlite3.Connection) -> Iterator[Case]:
    """The very error or question of a thread whose replies are labelled."""
    ids, labels = labelled_ids(conn), reply_labels()
    keys = [key for key in ids if key in labels and labels[key].answers is not None]
    random.Random(0).shuffle(keys)
    with_errors = set(threads_with_errors(conn, len(ids)))
    # Mostly errors, whose threads show that advice for a later error does not help.
    keys.sort(key=lambda key: ids[key] not in with_errors)
    for key in dict.fromkeys(keys[:_MOST_SELF_CASES] + keys[-_MOST_SELF_CASES // 3 :]):
        thread, (roles, _, answers) = load_thread(conn, ids[key]), labels[key]
        helps = {f"{key} {post}.0": post in (answers or ()) for post in roles}
        error = next(iter(errors_in_blocks(blocks_of(thread.posts[0]))), None)
        query = read_query(error.line if error else thread.title)
        if not (error and error.generic):
            yield Case("self", query, originals=frozenset([thread.url]), helps=helps)


def _queries_of(thread: Thread) -> dict[str, Query]:
    """The first block of a report with its main error, as a paste; and its title, as a question."""
    blocks, queries = blocks_of(thread.posts[0]), {}
    for error in errors_in_blocks(blocks)[:1]:
        whole = (b.text for b in blocks if b.kind != "prose" and error.line in b.text)
        text = next((text for text in whole if len(text) <= _LONGEST_PASTE), error.context)
        if (paste := read_query(text)).errors:
            queries["error"] = paste
    return queries | {"title": read_query(thread.title)}


def labelled_ids(conn: sqlite3.Connection) -> dict[str, int]:
    """Each thread's id, by the key that labels give it."""
    return {label_key(key): thread_id for thread_id, key in thread_keys(conn).items()}


@contextmanager
def sample_of(conn: sqlite3.Connection, thread_ids: Iterable[int]) -> Iterator[sqlite3.Connection]:
    """A database of these threads alone, like a team's first, or what a site's search returns."""
    with TemporaryDirectory() as folder:
        path = Path(folder, "sample.db")
        with writable(path) as db:
            with db.atomic():
                save_all(db, [load_thread(conn, id_) for id_ in sorted(thread_ids)], current=True)
            refresh(db)
        with closing(readable(path)) as sample:
            yield sample


def with_word_changed(case: Case) -> Case | None:
    """A self case with a word changed: the name in a stock phrase, or a word of a long message.

    The first is another problem, unless other threads show that the name does not matter.
    """
    if case.kind != "self" or not case.query.errors:
        return None
    error = case.query.errors[0]
    wording = _WORD.findall(re.sub(r"<\w+>", "", error.family))
    is_stock = len(wording) <= _WORDS_OF_A_STOCK_PHRASE
    changed = (
        set(_WORD.findall(error.signature)).difference(wording) if is_stock else wording[-2:-1]
    )
    line = _WORD.sub(lambda word: word[0][::-1] if word[0] in changed else word[0], error.line)
    if line == error.line:
        return None
    return Case("renamed", read_query(line)) if is_stock else replace(case, query=read_query(line))


def unfiltered(case: Case) -> Case:
    return replace(case, filters=Filters())
