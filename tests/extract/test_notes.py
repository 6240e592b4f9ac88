"""Which lines an entry stands for."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.pastes import find_errors

from knownfix.extract.notes import Entry, Wildcard


def fits(example, line):
    entry, signature = Entry(example), next((e.signature for e in find_errors(line)), "?")
    return entry.may_be_in(line.lower()) and entry.fits(line, signature)


@pytest.mark.parametrize(
    ("example", "line"),
    [
        ("already at dtmin", "Solve failed and timestep already at dtmin, cannot continue!"),
        ("A '*' is not a registered object.", "in.i:3: a  “Heat” is not a registered object"),
        ("cannot convert 'char*' to 'int'", "error: cannot convert ‘char*’ to ‘int’"),
        ("/home/ann/app/a.i:12: unused parameter '*'", "/srv/a.i:7: unused parameter 'dt'"),
        ("a.c:3:9: error: 'qp' undeclared here", "lib/b.c:80:1: error: 'qp' undeclared here"),
        ("找不到*文件", "错误找不到网格文件了"),
    ],
)
def test_it_stands_for(example, line):
    assert fits(example, line)


@pytest.mark.parametrize(
    ("example", "line"),
    [
        ("solver gave status 1", "solver gave status 137"),
        ("table is full", "constable is full"),
        ("No module named 'yaml'", "ModuleNotFoundError: No module named 'yaml_x'"),
        ("zero * pivot", "pivot of zero size"),
        ("mesh.e (v2) is [bad]", "meshXe v2 is b"),
        ("/opt/petsc/*: not found", "error: /usr/bin/gcc: not found"),
    ],
)
def test_it_does_not_stand_for(example, line):
    assert not fits(example, line)


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(st.text("ab-*", min_size=1, max_size=6), st.text("ab-", max_size=10))
def test_it_agrees_with_a_regular_expression(pattern, line):
    uncut = r"(?:(?<!\w)|(?!\w))"
    expected = re.search(uncut + pattern.replace("*", ".*") + uncut, line)
    assert bool(Wildcard.of(pattern).span(line)) == bool(expected)


def test_a_match_is_as_short_as_it_can_be():
    assert Wildcard.of("a * b").span("a x a y za z b b") == (4, 14)


def test_many_stars_do_not_backtrack():
    assert Wildcard.of("ab *" * 200 + "end").span("ab " * 300_000) is None
