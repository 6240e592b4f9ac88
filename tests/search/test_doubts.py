"""Fixes that are held back, though their threads may be about the problem."""

import pytest
from support.issues import FULL_DISK, failing, solved, url_of

CRASH = "AssertionError: operand has no type"
ATLAS = "RuntimeError: the glyph atlas overflowed its spillway while packing kerning pairs"


def mended(number, error, **details):
    return failing(number, error, "Fixed by #90.", day="2020-01-01", state="closed", **details)


@pytest.mark.parametrize(("day", "verdict"), [("2019-01-01", "fixed"), ("2023-01-01", "reported")])
def test_a_change_is_no_fix_for_an_error_that_came_back_after_it(known_of, day, verdict):
    known = known_of(mended(1, CRASH), failing(2, CRASH, day=day))
    assert known.similar(CRASH).verdict == verdict


def test_a_change_stays_the_fix_if_its_thread_is_clearly_the_likeliest(known_of):
    known = known_of(mended(1, CRASH, title=CRASH), failing(2, CRASH, day="2023-01-01"))
    assert known.similar(CRASH).verdict == "fixed"


@pytest.mark.parametrize(
    ("error", "verdict"),
    [("TypeError: call with wrong number of arguments", "reported"), (ATLAS, "fixed")],
)
def test_a_change_is_no_fix_for_an_everyday_message(known_of, error, verdict):
    earlier = [failing(number, error, day="2019-01-01") for number in (2, 3)]
    assert known_of(mended(1, error), *earlier).similar(error).verdict == verdict


def test_look_alikes_do_not_make_an_error_an_everyday_one(known_of):
    error = "AttributeError: 'str' object has no attribute 'is_unicode'"
    alike = [
        failing(number, error.replace("str", name))
        for number, name in enumerate(("int", "list", "dict"), 2)
    ]
    assert known_of(mended(1, error), *alike).similar(error).verdict == "fixed"


def test_the_fix_of_a_look_alike_yields_to_a_likelier_report(known_of):
    asked, other = ATLAS.replace("pairs", "tables"), ATLAS.replace("kerning pairs", "icons")
    known = known_of(solved(1, other))
    assert known.similar(asked).verdict == "fixed"
    answer = known_of(failing(2, ATLAS, title=ATLAS)).similar(asked)
    assert [result.url for result in answer.offered] == [url_of(2)]


def test_a_date_filter_lets_no_doubtful_fix_through(known_of):
    late = ("maintainer", "Fixed by #90.", "2025-01-01")
    alike = FULL_DISK.replace("device", "the device")
    known = known_of(failing(1, FULL_DISK), failing(2, alike, late, state="closed"))
    answer = known.similar(FULL_DISK, before="2024-06")
    assert (answer.verdict, len(answer.offered)) == ("reported", 2)
    assert all(
        result.fix for result in known.similar(FULL_DISK, before="2024-06", fixed=True).results
    )
