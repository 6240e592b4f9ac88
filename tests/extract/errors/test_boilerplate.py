import sqlite3
from contextlib import closing

import pytest
from support.issues import add_issues, failing

from knownfix import KnowledgeBase
from knownfix.extract.errors.boilerplate import FEWEST_THREADS, Appearance, is_boilerplate
from knownfix.store.derived import boilerplate_among

NOISE = "cannot register the toolbar plugin"
NAMES = ["shelf", "cart", "till", "scales", "basket", "ledger", "stock", "label", "crate", "van"]


def report(number, *, title="It fails", other=None):
    reply = f"The log also has:\n\n```\nerror: {NOISE}\n```"
    return failing(number, f"KeyError: '{other or NAMES[number]}'", ("asker", reply), title=title)


def verdict(db):
    with closing(sqlite3.connect(db)) as conn:
        found = conn.execute("SELECT generic FROM signatures WHERE signature = ?", [NOISE])
        return bool(boilerplate_among(conn, [NOISE, "KeyError: 'cart'"])), bool(*found.fetchone())


@pytest.fixture
def db(tmp_path):
    return tmp_path / "k.db"


def test_a_line_becomes_boilerplate_as_unrelated_threads_are_added(db):
    add_issues(db, *map(report, range(1, FEWEST_THREADS)))
    assert verdict(db) == (False, False)
    add_issues(db, report(FEWEST_THREADS))
    assert verdict(db) == (True, True)


def test_boilerplate_still_comes_before_a_mere_consequence(db):
    add_issues(db, *map(report, range(1, FEWEST_THREADS + 1)))
    with KnowledgeBase(db) as known:
        errors = known.similar(f"error: {NOISE}\nmake: *** [Makefile:2: all] Error 1").errors
    assert [error.consequence for error in errors] == [False, True]


def test_a_title_that_speaks_of_it_makes_it_an_error_again(db):
    add_issues(db, *map(report, range(1, FEWEST_THREADS + 1)))
    add_issues(db, report(9, title="The toolbar plugin does not register"))
    assert verdict(db) == (False, False)


def test_a_line_that_always_comes_with_one_error_is_part_of_that_problem(db):
    add_issues(db, *(report(number, other="cart") for number in range(1, 10)))
    assert verdict(db) == (False, False)


def test_a_wrapper_of_many_causes_is_boilerplate_though_titles_quote_it(db):
    outputs = [f"error: {NOISE}\nCaused by: KeyError: 'a{n}'" for n in range(2 * FEWEST_THREADS)]
    add_issues(db, *(failing(n, output, title=NOISE) for n, output in enumerate(outputs, 1)))
    assert verdict(db) == (True, True)


def test_a_few_threads_do_not_make_noise_of_a_compilers_error():
    appearances = [Appearance("It fails", 2, other) for other in range(FEWEST_THREADS)]
    assert is_boilerplate(NOISE, "other", appearances)
    assert not is_boilerplate(NOISE, "compiler", appearances)
