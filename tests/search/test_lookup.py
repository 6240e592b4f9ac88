"""What a lookup returns, in what order, and what it says of each match."""

from datetime import date, timedelta

import pytest
from support.issues import (
    FULL_DISK,
    NO_SYMBOL,
    NO_YAML,
    duplicate,
    failing,
    issue,
    solved,
    url_of,
)

from knownfix import InputError

OTHER = "https://git.example.org/tools/gadget"
NOISE = "\n".join(f"[{n}/400] Compiling unit_{n}.c" for n in range(400))


def numbers(answer):
    return [int(result.url.rpartition("/")[2]) for result in answer.results]


def test_the_same_error_from_another_machine_is_found_and_explained(known_of):
    line = "FileNotFoundError: [Errno 2] No such file or directory: '/home/asker/app/settings.toml'"
    known = known_of(solved(1, line, "touch settings.toml"), solved(2, NO_YAML))
    paste = "\x1b[31mFileNotFoundError\x1b[0m: [Errno 2] No such file or directory: 'C:\\app\\settings.toml'\r\n"
    best = known.similar(paste).results[0]
    assert (best.url, best.match, best.line) == (url_of(1), "same", line)
    assert "settings.toml" in best.shared_terms
    assert "touch settings.toml" in best.fix.text


def test_another_module_is_similar_but_not_the_same(known_of):
    known = known_of(solved(1, NO_YAML), solved(2, FULL_DISK))
    assert known.similar(NO_YAML.replace("yaml", "torch")).results[0].match == "similar"


@pytest.mark.parametrize(
    "line", ["Segmentation fault (core dumped)", "make: *** [Makefile:4: all] Error 2"]
)
def test_a_generic_line_is_never_the_same(known_of, line):
    assert [result.match for result in known_of(solved(1, line)).similar(line).results] == [
        "similar"
    ]


@pytest.mark.parametrize(
    "text", ["", " \n", '?!*()"', "how to bake a cake in the oven", "CUDA out of memory"]
)
def test_nothing_close_gives_nothing(known_of, text):
    assert (
        known_of(solved(1, FULL_DISK), solved(2, NO_YAML), solved(3, NO_SYMBOL))
        .similar(text)
        .results
        == ()
    )


def test_text_with_no_error_is_searched_as_words_and_parts_of_names(known_of):
    known = known_of(
        issue(1, "Calling loadSharedLibrary is slow.", title="Slow start"), solved(2, NO_YAML)
    )
    answer = known.similar("shared library load slow")
    assert (answer.errors, numbers(answer), answer.results[0].match) == ((), [1], "related")


def test_a_typed_title_is_a_question_unless_a_thread_has_it_as_an_error(known_of):
    title = "Widget 5.4.2 + Torch not working correctly on RX6600 XT, ubuntu 20.04"
    printed = "Widget 5.4.2 not working on RX6600"
    known = known_of(issue(1, "It hangs.", title=title), solved(2, printed))
    answer = known.similar(title)
    assert [result.url for result in answer.offered] == [url_of(1)]
    assert [result.asked for result in answer.results] == ["", ""]  # no error was compared
    assert known.similar(printed).results[0].match == "same"


def test_among_equal_matches_an_old_fix_beats_a_new_question(known_of):
    today = date.today().isoformat()
    known = known_of(
        failing(1, FULL_DISK, day=today),
        solved(2, FULL_DISK, day="2015-01-01"),
        failing(3, FULL_DISK),
    )
    answer = known.similar(FULL_DISK)
    assert (answer.verdict, answer.advice[0].threads) == ("fixed", (url_of(2),))
    scores = [result.score for result in answer.results]
    assert scores == sorted(scores, reverse=True)


def test_a_thread_that_solved_one_error_offers_nothing_for_the_next(known_of):
    advice = "You need to run this first:\n\n```\npip install pyyaml\n```"
    next_error = (
        "asker",
        f"That fixed it, thanks! Now I get a new error:\n\n```\n{FULL_DISK}\n```",
    )
    known = known_of(failing(1, NO_YAML, advice, next_error))
    assert "pyyaml" in known.similar(NO_YAML).advice[0].text
    assert known.similar(FULL_DISK).results[0].reply is None
    assert known.similar(FULL_DISK).verdict == "reported"
    assert known.similar(FULL_DISK, fixed=True).results == ()


def test_a_duplicate_folds_under_an_original_that_has_other_words(known_of):
    known = known_of(solved(1, FULL_DISK), duplicate(2, NO_SYMBOL, 1, day="2024-04-01"))
    [result] = known.similar(NO_SYMBOL).results
    assert (result.url, result.duplicates, result.match) == (url_of(1), (url_of(2),), "same")
    assert result.fix.url == f"{url_of(1)}#issuecomment-1"


def test_what_happened_after_the_date_does_not_count(known_of):
    marked_later = failing(
        2, NO_SYMBOL, ("maintainer", "Duplicate of #1", "2024-09-01"), state="closed"
    )
    known = known_of(solved(1, FULL_DISK), marked_later)
    assert numbers(known.similar(NO_SYMBOL, before="2024-06-01")) == [2]
    assert numbers(known.similar(NO_SYMBOL, before="2024-10-01")) == [1]


def test_a_long_log_is_searched_by_its_error_and_not_its_noise(known_of):
    known = known_of(solved(1, FULL_DISK), issue(2, NOISE, title="Compiling is slow"))
    log = f"{NOISE}\n{FULL_DISK}\nmake: *** [all] Error 2\n"
    assert numbers(known.similar(log)) == [1]
    assert known.similar(log.splitlines(keepends=True)) == known.similar(log)


def test_each_unrelated_error_of_a_log_keeps_a_place(known_of):
    crowd = [solved(number, FULL_DISK) for number in range(1, 9)]
    known = known_of(*crowd, solved(20, NO_YAML), solved(21, NO_SYMBOL))
    results = known.similar(
        f"{NOISE}\n{NO_SYMBOL}\n{NOISE}\n{NO_YAML}\n{NOISE}\n{FULL_DISK}", limit=3
    ).results
    assert {result.asked for result in results} == {FULL_DISK, NO_YAML, NO_SYMBOL}
    assert {result.match for result in results} == {"same"}


def test_a_signature_alone_finds_its_threads(known_of):
    known = known_of(solved(1, "error: could not read /tmp/tmpa81b_3x0/widget.lock after 30 s"))
    signature = known.similar("widget.lock").results[0].signature
    assert known.similar(signature).results[0].match == "same"


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"source": "tools/gadget"}, [3]),
        ({"source": "GADGET"}, [3]),
        ({"source": f"{OTHER}/"}, [3]),
        ({"fixed": True}, [1]),
        ({"before": "2022-01-01"}, [1]),
        ({"after": date(2022, 1, 1)}, [2, 3]),
        ({"after": "2022", "before": "1 Feb 2022"}, [2]),
    ],
)
def test_filters(known_of, options, expected):
    known = known_of(
        solved(1, FULL_DISK, day="2021-12-31"),
        failing(2, FULL_DISK, day="2022-01-01"),
        failing(3, FULL_DISK, day="2023-01-01", repository=OTHER),
    )
    assert sorted(numbers(known.similar(FULL_DISK, **options))) == expected


@pytest.mark.parametrize(
    ("options", "sentence"),
    [
        ({"source": "nowhere"}, "tools/widget"),
        ({"before": "soon"}, "not a date"),
        ({"limit": 0}, "from 1"),
    ],
)
def test_a_bad_filter_says_what_is_wrong(known_of, options, sentence):
    with pytest.raises(InputError, match=sentence):
        known_of(solved(1, FULL_DISK)).similar(FULL_DISK, **options)


def test_threads_like_a_stored_one_leave_it_out(known_of):
    known = known_of(
        failing(1, FULL_DISK), solved(2, FULL_DISK), issue(3, "A new logo?", title="Logo")
    )
    assert numbers(known.similar_to_thread(f"{url_of(1)}#issuecomment-7")) == [2]
    with pytest.raises(InputError, match="no thread"):
        known.similar_to_thread(url_of(9))


def test_among_equal_matches_a_confirmed_fix_beats_a_suggestion(known_of):
    advice = "You need to run this first:\n\n```\nrm -r ~/.cache\n```"
    known = known_of(
        failing(1, FULL_DISK, advice, day=date.today().isoformat()), solved(2, FULL_DISK)
    )
    assert [one.evidence for one in known.similar(FULL_DISK).advice] == ["confirmed", "suggested"]


def test_sharing_only_a_consequence_is_no_similar_error(known_of):
    summary = "collect2: error: ld returned 1 exit status"
    known = known_of(solved(1, f"{NO_SYMBOL}\n{summary}"))
    results = known.similar(
        f"ld: cannot find -lwidget: No such file or directory\n{summary}"
    ).results
    assert {result.match for result in results} <= {"related"}


def test_the_same_error_stays_above_a_newer_thread_about_a_like_one(known_of):
    like = NO_YAML.replace("yaml", "yaml.tags")
    known = known_of(
        failing(1, NO_YAML, day="2015-03-01"),
        failing(2, like, title=like, day=(date.today() - timedelta(weeks=2)).isoformat()),
        failing(3, FULL_DISK),
    )
    assert numbers(known.similar(NO_YAML))[:2] == [1, 2]


def test_plain_words_find_their_title_before_a_newer_thread_that_has_them_all(known_of):
    known = known_of(
        issue(1, "See the title.", title="Dark theme hides the cursor", day="2015-03-01"),
        issue(
            2, "A cursor leaks. The theme of it hides in the dark.", day=date.today().isoformat()
        ),
        failing(3, FULL_DISK),
    )
    assert numbers(known.similar("dark theme hides the cursor"))[0] == 1
