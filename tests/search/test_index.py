"""The index gives TF-IDF's scores, however its threads are spread over segments."""

import math
import random
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.conversations import QUESTION, TOPIC, asked
from support.databases import store
from support.issues import add_issues, failing, issue

from knownfix import KnowledgeBase
from knownfix.model.dates import moment
from knownfix.model.thread import Post
from knownfix.search.index import writer
from knownfix.search.index.reader import Index
from knownfix.search.index.terms import (
    TOKEN,
    chunks_of,
    line_terms,
    packed_terms,
    term_hashes,
    text_terms,
    unpacked_terms,
)
from knownfix.search.lookup import look_up
from knownfix.search.model import shipped_model
from knownfix.search.query import Filters, read_query
from knownfix.search.retrieve import Matches, _line_hits
from knownfix.search.threads import Candidates
from knownfix.store.connection import readable

WORDS = ["alpha", "bravo", "cache", "delta", "ember", "fjord", "glyph", "hatch", "ivory", "joule"]


def report(number, version=0):
    words = random.Random(f"{number} {version}").choices(WORDS, k=5)
    updated = f"2025-01-0{version + 1}T00:00:00Z"
    return failing(number, f"ValueError: {' '.join(words)} slot{number}", updated_at=updated)


def segment_sizes(db_path):
    with closing(readable(db_path)) as conn:
        return [size for (size,) in conn.execute("SELECT live_count FROM segments ORDER BY id")]


def best_matches(db_path, issues):
    with KnowledgeBase(db_path) as known:
        answers = (known.similar(one["body"]).results[0] for one in issues)
        return [(best.url, best.match, set(best.shared_terms)) for best in answers]


@pytest.mark.parametrize(
    ("text", "terms"),
    [
        ("loadLibrary", ["loadlibrary", "load", "librari"]),
        ("std::vec", ["std::vec", "std", "vec"]),
        ("lib.rs:40", ["lib.rs:40", "lib", "rs"]),
        ("#2 0x00007f3a9c error 1603", ["error", "1603"]),
        ("Größe größe", ["größe"]),
    ],
)
def test_terms_of_a_text(text, terms):
    assert list(text_terms(text)) == terms


@settings(derandomize=True, database=None, max_examples=300, deadline=None)
@given(st.text("aZ1_.:- /(\né’\xa0\ud800", max_size=12))
def test_chunks_hold_the_tokens_of_their_text(text):
    assert [token for chunk in chunks_of(text) for token in TOKEN.findall(chunk)] == TOKEN.findall(
        text
    )


def test_packed_terms_come_back_with_their_texts():
    hashes, owners = unpacked_terms([*map(packed_terms, (["b", "a", "b"], [], ["c"]))])
    assert hashes.tolist() == [*sorted(term_hashes(["a", "b"])), *term_hashes(["c"])]
    assert owners.tolist() == [0, 0, 2]


def test_a_line_keeps_its_short_numbers():
    assert line_terms("exit code 2") == ["exit", "code", "2", "exit code", "code 2"]


def test_the_strength_of_a_line_is_its_tf_idf_cosine(db_path):
    titles = [" ".join(random.Random(n).choices(WORDS, k=12)) for n in range(30)]
    add_issues(db_path, *(issue(n, "", title=title) for n, title in enumerate(titles, 1)))
    query = " ".join(titles[:3])
    lines = [set(line_terms(title)) for title in titles]

    def vector(terms):
        counts = {term: sum(term in line for line in lines) for term in terms}
        return {term: math.log(31 / (count + 0.5)) for term, count in counts.items() if count}

    def cosine(one, other):
        product = sum(one[term] * other[term] for term in one.keys() & other.keys())
        return product / math.hypot(*one.values()) / math.hypot(*other.values())

    expected = np.array([cosine(vector(line_terms(query)), vector(line)) for line in lines])
    with closing(readable(db_path)) as conn:
        hits = _line_hits(Index(conn), [], query, is_stored=False)
    by_title = np.bincount(hits.threads, hits.strengths, len(titles))
    assert by_title[expected > 0.1] == pytest.approx(expected[expected > 0.1], rel=1e-5)


def test_a_small_addition_leaves_the_large_segment_alone(db_path):
    add_issues(db_path, *map(report, range(1, 101)))
    add_issues(db_path, report(101), report(7, version=1))
    assert segment_sizes(db_path) == [99, 2]


@pytest.mark.parametrize("most_lines", [500_000, 24])
def test_many_small_changes_answer_as_one_build_does(tmp_path, monkeypatch, most_lines):
    monkeypatch.setattr(writer, "_MOST_LINES", most_lines)
    dice, latest = random.Random(1), {}
    for step in range(25):
        changed = {n: report(n, step // 3) for n in dice.sample(range(1, 40), 3)}
        add_issues(tmp_path / "grown.db", *changed.values())
        latest |= changed
    add_issues(tmp_path / "built.db", *latest.values())
    assert sum(segment_sizes(tmp_path / "grown.db")) == len(latest)
    assert len(segment_sizes(tmp_path / "grown.db")) <= 8
    grown, built = (
        best_matches(tmp_path / name, latest.values()) for name in ("grown.db", "built.db")
    )
    assert [match[:2] for match in grown] == [(one["html_url"], "same") for one in latest.values()]
    assert grown == built


def test_half_empty_segments_merge_by_what_is_left_of_them(db_path, monkeypatch):
    monkeypatch.setattr(writer, "_MOST_LINES", 40)  # a report has a title and an error
    for first in (1, 21):
        add_issues(db_path, *map(report, range(first, first + 20)))
    assert segment_sizes(db_path) == [20, 20]
    add_issues(db_path, *(report(number, version=1) for number in range(1, 41, 2)))
    assert segment_sizes(db_path) == [20, 20]


def test_replaced_threads_leave_no_trace_in_the_norms(tmp_path, monkeypatch):
    monkeypatch.setattr(writer, "_MOST_LINES", 40)
    latest, norms = [report(number, version=1) for number in range(1, 21)], []
    add_issues(tmp_path / "grown.db", *map(report, range(1, 21)))
    for name in ("grown.db", "built.db"):
        add_issues(tmp_path / name, *latest)
        with closing(readable(tmp_path / name)) as conn:
            norms.append(Index(conn).catalog.line_norms)
    assert norms[0] == pytest.approx(norms[1])


def test_an_index_written_in_small_parts_is_the_same(tmp_path, monkeypatch):
    def index_of(db_path):
        add_issues(db_path, *map(report, range(1, 41)))
        add_issues(db_path, report(41), report(7, version=1))
        add_issues(db_path, *(report(number, version=1) for number in range(10, 30)))
        with closing(readable(db_path)) as conn:
            postings = conn.execute("SELECT key, entries FROM postings").fetchall()
            return postings, Index(conn).catalog.line_norms

    postings, norms = index_of(tmp_path / "whole.db")
    monkeypatch.setattr(writer, "_ENTRIES_AT_ONCE", 7)
    monkeypatch.setattr(writer, "_ROWS_AT_ONCE", 3)
    postings_in_parts, norms_in_parts = index_of(tmp_path / "parts.db")
    assert postings_in_parts == postings
    assert norms_in_parts == pytest.approx(norms)


def test_threads_without_a_word_are_indexed(db_path):
    add_issues(db_path, issue(1, "", title="?"))
    with KnowledgeBase(db_path) as known:
        assert known.similar("word").results == ()


def test_readers_share_the_arrays_until_the_index_changes(db_path):
    add_issues(db_path, *map(report, range(1, 11)))
    with closing(readable(db_path)) as one, closing(readable(db_path)) as other:
        before = Index(one).catalog
        assert Index(other).catalog is before
        add_issues(db_path, report(3, version=1))
        after = Index(one).catalog
        assert Index(other).catalog is after
    assert (len(before.thread_ids), len(after.thread_ids)) == (10, 11)


@pytest.mark.parametrize(
    ("before", "posts", "is_active"), [("2024-01-02", 1, True), ("2030-06-01", 3, False)]
)
def test_a_thread_is_as_active_as_its_people_were_by_then(db_path, before, posts, is_active):
    def post(number, created_at, role="member"):
        return Post(key=str(number), number=number, url=f"{TOPIC}#{number}", body=QUESTION, markup="markdown", role=role, created_at=moment(created_at))  # fmt: skip

    written = post(1, "2024-01-01"), post(2, "2024-02-01"), post(3, "2030-05-31", "bot")
    store(db_path, replace(asked(), posts=written))
    with closing(readable(db_path)) as conn:
        matches, filters = (
            Matches(Index(conn), read_query(QUESTION)),
            Filters(before=moment(before)),
        )
        features = Candidates(conn, matches, filters, shipped_model().rarities).features
    assert np.expm1(features["posts"]) == pytest.approx([posts])
    assert (features["active_lately"] > 0.5).tolist() == [is_active]


def test_a_lookup_runs_few_statements_however_many_threads_match(db_path):
    query, counts = read_query(report(1)["body"]), []
    for size in (20, 200):
        add_issues(db_path, *(failing(n, query.errors[0].line) for n in range(1, size + 1)))
        with closing(readable(db_path)) as conn:
            statements = []
            conn.set_trace_callback(statements.append)
            assert len(look_up(conn, Index(conn), query, Filters(), 5).results) == 5
        counts.append(len(statements))
    assert max(counts) <= 25
