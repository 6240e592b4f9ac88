"""What is offered and what is not, in databases as small as a team's first."""

from datetime import date, timedelta

import pytest
from support.issues import FULL_DISK, NO_SYMBOL, NO_YAML, failing, issue, solved, url_of

NO_HOSTS = "FileNotFoundError: [Errno 2] No such file or directory: '/etc/hosts'"
TOPICS = ["shadows", "fonts", "sound", "physics", "joysticks", "shaders", "terrain", "sprites"]
LATELY = (date.today() - timedelta(days=3)).isoformat()


def chatter(count):
    return [
        issue(
            100 + n, f"Why do {TOPICS[n % 8]} look odd, and how do I tune them?", title=f"Odd {n}"
        )
        for n in range(count)
    ]


def offered(answer):
    return [int(result.url.rpartition("/")[2]) for result in answer.offered]


@pytest.mark.parametrize("others", [0, 60])
def test_the_very_error_is_offered_with_its_fix(known_of, others):
    answer = known_of(solved(1, NO_YAML, day="2012-01-01"), *chatter(others)).similar(NO_YAML)
    assert (answer.verdict, offered(answer)) == ("fixed", [1])
    assert 0.5 <= answer.results[0].chance <= 1


def test_a_chance_hardly_depends_on_the_size_of_the_database(known_of):
    stored = "RuntimeError: the glyph atlas overflowed its spillway while packing kerning pairs"
    asked = stored.replace("packing", "repacking")
    alone = known_of(solved(1, stored)).similar(asked).results[0]
    among_many = known_of(*chatter(300)).similar(asked).results[0]
    assert (alone.match, alone.offered, among_many.offered) == ("similar", True, True)
    assert alone.chance == pytest.approx(among_many.chance, abs=0.15)


@pytest.mark.parametrize(
    ("stored", "asked"),
    [
        (NO_HOSTS, NO_HOSTS.replace("/etc/hosts", "orders.csv")),
        (NO_HOSTS.replace("/etc/hosts", "users.csv"), NO_HOSTS.replace("/etc/hosts", "data.csv")),
        (NO_YAML, NO_YAML.replace("yaml", "torch")),
        (NO_SYMBOL, NO_SYMBOL.replace("zlib_inflate_stream", "png_read_row")),
        ("KeyError: 'basket'", "KeyError: 'token'"),
        ("bash: cmake: command not found", "bash: ninja: command not found"),
        ("Error: Cannot find module 'express'", "Error: Cannot find module 'lodash'"),
        ("E: Unable to locate package libfoo", "E: Unable to locate package kubeadm"),
        (
            "AttributeError: 'NoneType' object has no attribute 'shape'",
            "AttributeError: 'NoneType' object has no attribute 'group'",
        ),
        (FULL_DISK, "ZebraError: the stripes do not line up on device"),
        ("Segmentation fault (core dumped)", "Segmentation fault (core dumped)"),
    ],
)
def test_a_stock_phrase_alone_gives_no_fix(known_of, stored, asked):
    answer = known_of(solved(1, stored, title=stored, day=LATELY), *chatter(8)).similar(asked)
    assert answer.verdict != "fixed"
    assert not any(one.same_error for one in answer.advice)


def test_a_name_that_is_only_mentioned_does_not_make_it_the_same_problem(known_of):
    known = known_of(solved(1, NO_YAML.replace("yaml", "torch"), "pip install torch yaml"))
    assert known.similar(NO_YAML).verdict == "unknown"


@pytest.mark.parametrize("text", ["why", "how do I", "Traceback (most recent call last):"])
def test_words_that_any_thread_may_have_match_nothing(known_of, text):
    traceback = f'Traceback (most recent call last):\n  File "a.py", line 1\n{NO_YAML}'
    known = known_of(solved(1, traceback, title="Why, and how do I mend it?"), *chatter(3))
    assert known.similar(text).results == ()


def test_a_question_in_words_is_offered_the_thread_that_asks_it(known_of):
    known = known_of(
        issue(1, "In dark mode I lose it.", title="The dark theme hides the cursor"),
        issue(2, "My cursor is slow on this theme.", title="Slow start", day=LATELY),
        *chatter(20),
    )
    assert offered(known.similar("why does the dark theme hide my cursor?")) == [1]
    assert known.similar("how do I export a theme to PDF?").verdict == "unknown"


def test_no_recent_look_alike_stands_above_the_very_error(known_of):
    stored = "RuntimeError: the glyph atlas overflowed its spillway while packing kerning pairs"
    alike = stored.replace("packing", "sorting")
    crowd = [failing(n, alike, title=alike, day=LATELY) for n in range(2, 62)]
    answer = known_of(solved(1, stored, day="2014-01-01"), *crowd).similar(stored, limit=1)
    assert (answer.verdict, offered(answer)) == ("fixed", [1])


def test_a_bot_makes_no_thread_recent(known_of):
    stale = ("stale[bot]", "This has had no activity.", LATELY)
    known = known_of(failing(1, NO_YAML, stale, day="2023-01-01"), failing(2, NO_YAML, day=LATELY))
    old, new = sorted(known.similar(NO_YAML).results, key=lambda result: result.url)
    assert new.score > old.score + 0.1


def test_one_fix_among_many_reports_of_an_error_is_found(known_of):
    crowd = [failing(n, FULL_DISK, title=FULL_DISK, day=LATELY) for n in range(2, 100)]
    answer = known_of(solved(1, FULL_DISK, day="2014-01-01"), *crowd).similar(FULL_DISK)
    assert answer.verdict == "fixed"


def test_the_fix_of_a_look_alike_does_not_answer_an_error_that_others_reported(known_of):
    line = "gen.c:9:4: error: '__gen_v_{}' undeclared (first use in this function)"
    known = known_of(failing(1, line.format("chunksize")), solved(2, line.format("stride")))
    answer = known.similar(line.format("chunksize"))
    assert (answer.verdict, offered(answer)) == ("reported", [1])


def test_a_result_names_the_other_threads_where_its_fix_worked(known_of):
    known = known_of(*(solved(number, NO_YAML, "pip install pyyaml") for number in (1, 2, 3)))
    result = known.similar(NO_YAML).results[0]
    assert {result.url, *result.same_fix} == {url_of(1), url_of(2), url_of(3)}


@pytest.mark.parametrize(
    ("options", "hidden", "verdict"),
    [
        ({}, 0, "fixed"),
        ({"fixed": True}, 1, "fixed"),
        ({"after": "2023"}, 1, "reported"),
        ({"before": "2020"}, 2, "unknown"),
    ],
)
def test_what_a_filter_hides_is_counted(known_of, options, hidden, verdict):
    known = known_of(solved(1, NO_YAML, day="2021-01-01"), failing(2, NO_YAML), *chatter(3))
    answer = known.similar(NO_YAML, **options)
    assert (answer.filtered_out, answer.verdict) == (hidden, verdict)


@pytest.mark.parametrize("option", ["before", "after"])
def test_an_undated_thread_passes_no_date_filter(known_of, option):
    known = known_of(solved(1, NO_YAML, created_at=None))
    assert known.similar(NO_YAML).verdict == "fixed"
    answer = known.similar(NO_YAML, **{option: "2020"})
    assert (answer.results, answer.filtered_out) == ((), 1)


def test_a_suggestion_is_no_fix(known_of):
    known = known_of(failing(1, NO_YAML, "You need to run this:\n\n```\npip install pyyaml\n```"))
    [result] = known.similar(NO_YAML).results
    assert (result.fix, result.suggestion.evidence) == (None, "suggested")
    assert known.similar(NO_YAML, fixed=True).results == ()


def test_a_question_gets_no_fix_from_a_thread_that_only_has_its_words(known_of):
    advice = "To rotate one sprite and not all, you need to run this:\n\n```\nflip --part\n```"
    flip = issue(1, "My sprite is odd.", advice, ("asker", "That fixed it!"), title="Sprite flips")
    known = known_of(
        flip, issue(2, "Can I rotate a sprite?", title="Rotating sprites"), *chatter(8)
    )
    answer = known.similar("how do I rotate a sprite")
    assert (answer.verdict, offered(answer)[0]) == ("reported", 2)


def test_an_error_in_plain_words_gets_no_fix_from_one_that_says_something_else(known_of):
    known = known_of(solved(1, "error: the server closed the connection during the download"))
    answer = known.similar("error: the client refused the connection during the download")
    assert (len(answer.results), answer.verdict) == (1, "unknown")
