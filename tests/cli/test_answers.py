"""The verdict that an answer opens with, and the screen that it must fit."""

import json

import pytest
from support.answers import FIX, advice, result
from support.issues import FULL_DISK, NO_YAML, add_issues, failing, solved

from knownfix import Answer, Error, Searched
from knownfix.cli.answers import show_answer
from knownfix.cli.terminal import rows_of

STRANGE = "ZebraError: the stripes do not line up"
NOTHING = "Nothing on this in tools/widget, 2 threads up to March 2024."
THREAD = result(1)


@pytest.fixture
def shown(capsys, monkeypatch):
    """What a window of 80 by 24 is given."""
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.setenv("LINES", "24")

    def show(*remedies, results=(THREAD,), searched=(), line=FULL_DISK, **options):
        error = Error(line=line, line_number=1, signature=line, kind="python")
        answer = Answer(errors=(error,), advice=remedies, results=results, searched=searched)
        show_answer(answer, **options)
        return capsys.readouterr().out

    return show


@pytest.mark.parametrize(
    ("text", "verdict", "opening", "code"),
    [
        (FULL_DISK, "fixed", "Others had this, and here is what fixed it.", 0),
        (NO_YAML, "reported", "Others had this, but no fix is known.", 0),
        (STRANGE, "unknown", NOTHING, 1),
        ("zebra quilting", "unknown", NOTHING, 1),
    ],
)
def test_each_form_opens_with_the_verdict(call, db_path, text, verdict, opening, code):
    add_issues(db_path, solved(1, FULL_DISK), failing(2, NO_YAML))
    as_text, as_json = call("similar", text), call("similar", text, "--json")
    assert (as_text.stdout.splitlines()[0], as_text.returncode) == (opening, code)
    assert (json.loads(as_json.stdout)["verdict"], as_json.returncode) == (verdict, code)


def test_a_filter_that_hides_the_match_is_named(call, db_path):
    add_issues(db_path, solved(1, FULL_DISK), failing(2, NO_YAML))
    lines = call("similar", NO_YAML, "--fixed").stdout.splitlines()
    assert lines[0] == "Others had this, but your filters hide their threads."
    assert lines[2] == "Without the filters, 1 thread would match."


@pytest.mark.parametrize("theirs", ["Segmentation fault (core dumped)", NO_YAML])
def test_a_generic_error_that_others_had_is_not_called_unreported(call, db_path, theirs):
    add_issues(db_path, solved(1, theirs, title="Segmentation fault when reading a camera"))
    done = call("similar", "Segmentation fault (core dumped)")
    assert done.stdout.startswith("This message has many causes")


def test_an_unknown_error_in_another_language_gets_advice(call, db_path):
    add_issues(db_path, solved(1, FULL_DISK))
    assert "LC_ALL=C" in call("similar", "a.c:3:5: Fehler: »x« nicht deklariert").stdout


@pytest.mark.parametrize(
    ("names", "where"),
    [("", "the threads that were searched"), ("abc", "a, b or c, 1,500 threads up to March 2026"), ("abcd", "4 sources, 2,000 threads up to April 2026")],
)  # fmt: skip
def test_finding_nothing_says_what_was_searched(shown, names, where):
    searched = [Searched(name, 500, f"2026-0{at}-01T00:00:00Z") for at, name in enumerate(names, 1)]
    assert shown(results=(), searched=searched).startswith(f"Nothing on this in {where}.\n")


def test_a_thread_is_one_line_and_its_own_fix_is_not_shown(shown):
    printed = shown(results=(result(1, fix=FIX), result(2, offered=False, fix=FIX)))
    assert printed.splitlines()[2:] == [
        "",
        "Matching threads:",
        "   Title 1 · solved https://example.org/t/1",
        "",
        "Threads that may only share words with it:",
        "   Title 2 https://example.org/t/2",
    ]


@pytest.mark.parametrize(
    ("doubt", "headline", "heading"),
    [
        ({"evidence": "suggested"}, "is not confirmed", "Suggested, but nobody confirmed it"),
        ({"evidence": "suggested", "confirmation": "Works."}, "is not confirmed", "Suggested, and may have worked"),
        ({"objection": "No luck."}, "did not work", "Suggested, but reported not to work"),
        ({"likely": False}, "and may for you", "Accepted answer"),
        ({"likely": False, "chance": 0.06}, "no reply is clearly the answer", "Accepted answer"),
        ({"likely": False, "threads": ("elsewhere",)}, "No thread is clearly", "Accepted answer"),
        ({"likely": False, "asked": NO_YAML}, "not the main one", f"errors: {NO_YAML[:9]}"),
        ({"evidence": "merged", "history": True, "fixed_in": "0.2"}, "cause may be new", "An old change, which your version probably has"),
    ],
)  # fmt: skip
def test_doubtful_advice_is_shown_but_not_called_a_fix(shown, doubt, headline, heading):
    printed = shown(advice(THREAD, **doubt))
    assert headline in printed.splitlines()[0]
    assert heading in printed
    assert "│ Run this." in printed
    assert "Fix" not in printed


def test_advice_for_another_name_shows_their_line(shown):
    printed = shown(advice(THREAD, other_name=True, line="KeyError: 'theirs'"))
    assert printed.startswith("Others had this for another name")
    assert "For another name: KeyError: 'theirs'" in printed


def test_a_note_says_which_error_it_is_for_and_has_no_dead_link(shown):
    listed = result(1, url="note:a", asked=NO_YAML)
    note = advice(listed, url="note:a", evidence="note")
    printed = shown(note, results=(listed,))
    assert printed.startswith("The maintainers know another of your errors")
    assert "note:a" not in printed
    assert shown(note, line=NO_YAML).startswith("The maintainers know this error")


@pytest.mark.parametrize(("count", "warns"), [(2, False), (3, True)])
def test_many_different_fixes_for_one_error_come_with_a_warning(shown, count, warns):
    printed = shown(*(advice(result(n)) for n in range(count)))
    assert ("several causes" in printed.splitlines()[0]) == warns


def test_a_remedy_says_where_else_it_was_given_and_where_it_worked(shown):
    printed = shown(advice(THREAD, evidence="confirmed", threads=(*"abcd",), confirmed_in=(*"bc",)))
    assert "1. Fix: confirmed in another thread · given in 4 threads, confirmed in 2" in printed


@pytest.mark.parametrize("title", ["long title " * 30, "磁盘已满" * 40])
def test_the_headline_and_the_remedies_stay_on_one_screen_and_no_code_is_cut(shown, title):
    steps = "\n".join(f"step {number}" for number in range(7))
    text, line = f"Do this:\n\n```\n{steps}\n```", f"{'/deep' * 90}: {FULL_DISK}"
    results = [result(n, title=title, asked=line) for n in range(5)]
    remedies = [advice(one, text=text, confirmation="It works! " * 40) for one in results[:3]]
    printed = shown(*remedies, results=results, line=line)
    assert rows_of(printed.splitlines()) <= 22
    for part in ("here is what fixed it", FULL_DISK, "\n2. ", FIX.url, "--full"):
        assert part in printed
    assert printed.count("step 0") == printed.count("step 6") == 1
    assert shown(*remedies, line=line, in_full=True).count("step 6") == 3


def test_the_first_remedy_is_whole_in_any_window(shown):
    assert shown(advice(THREAD, text="Try this.\n" * 30)).count("Try this.") == 30


def test_a_pipe_gets_everything(shown, monkeypatch):
    monkeypatch.delenv("LINES")
    remedies = [advice(THREAD, text="Try this.\n" * 30)] * 3
    printed = shown(*remedies, results=[result(n) for n in range(9)])
    assert (printed.count("Try this."), "Title 8" in printed) == (90, True)
