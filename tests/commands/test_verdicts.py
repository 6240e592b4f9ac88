"""The verdict that an answer opens with, and the screen that it must fit."""

import json
from dataclasses import replace

import pytest
from support.issues import FULL_DISK, NO_YAML, add_issues, failing, solved

from knownfix import Answer, Error, Fix, Result
from knownfix.cli.answers import show_answer
from knownfix.cli.screen import rows_of

STRANGE = "ZebraError: the stripes do not line up"
FIX = Fix(url="https://example.org/fix", text="Run this.", evidence="accepted", confidence=1)


def result(number, **changes):
    plain = Result(
        thread_id=number, url=f"https://example.org/t/{number}", title=f"Title {number}",
        source="forum", created_at="", score=1, match="same", offered=True,
    )  # fmt: skip
    return replace(plain, **changes)


@pytest.fixture
def shown(capsys, monkeypatch):
    """What a window of 80 by 24 is given."""
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.setenv("LINES", "24")

    def show(*results, line=FULL_DISK, **options):
        error = Error(line=line, line_number=1, signature=line, kind="python")
        show_answer(Answer(errors=(error,), results=results), **options)
        return capsys.readouterr().out

    return show


@pytest.mark.parametrize(
    ("text", "verdict", "opening", "code"),
    [
        (FULL_DISK, "fixed", "Others had this, and here is what fixed it.", 0),
        (NO_YAML, "reported", "Others had this, but no fix is known.", 0),
        (STRANGE, "unknown", "Nobody has reported this.", 1),
        ("zebra quilting", "unknown", "No thread is clearly about this.", 1),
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
    assert done.returncode == 1


def test_an_unknown_error_in_another_language_gets_advice(call, db_path):
    add_issues(db_path, solved(1, FULL_DISK))
    assert "LC_ALL=C" in call("similar", "a.c:3:5: Fehler: »x« nicht deklariert").stdout


def test_a_thread_that_is_not_offered_is_one_line_with_no_fix(shown):
    printed = shown(result(1, offered=False, fix=FIX))
    assert printed.splitlines()[2:] == [
        "",
        "Threads that only share words with it:",
        "   Title 1 https://example.org/t/1",
    ]


def test_a_suggestion_is_not_called_a_fix(shown):
    printed = shown(result(1, suggestion=replace(FIX, evidence="suggested")))
    assert "Suggested, but nobody confirmed it\n   │ Run this." in printed
    assert "Fix" not in printed


def test_a_note_says_which_error_it_is_for_and_has_no_dead_link(shown):
    note = result(1, url="note:a", asked=NO_YAML, fix=replace(FIX, url="note:a", evidence="note"))
    printed = shown(note)
    assert printed.startswith("The maintainers know another of your errors")
    assert "note:a" not in printed
    assert shown(note, line=NO_YAML).startswith("The maintainers know this error")


@pytest.mark.parametrize(("count", "warns"), [(2, False), (3, True)])
def test_many_different_fixes_for_one_error_come_with_a_warning(shown, count, warns):
    printed = shown(*(result(n, asked=FULL_DISK, fix=FIX) for n in range(count)))
    assert ("several causes" in printed.splitlines()[0]) == warns


def test_a_fix_says_where_else_it_worked(shown):
    assert "This worked in 4 threads." in shown(result(1, fix=FIX, same_fix=("a", "b", "c")))


@pytest.mark.parametrize("title", ["long title " * 30, "磁盘已满" * 40])
def test_the_verdict_and_the_fix_stay_on_one_screen(shown, title):
    steps = "\n".join(f"step {number}" for number in range(40))
    long = replace(FIX, text=f"```\n{steps}\n```", confirmation="It works! " * 40)
    results = [result(1, title=title), *(result(n, title=title, fix=long) for n in (2, 3, 4, 5))]
    printed = shown(*results, line=f"{'/deep' * 90}: {FULL_DISK}")
    assert rows_of(printed.splitlines()) <= 22
    for part in (
        "here is what fixed it",
        FULL_DISK,
        "\n1. ",
        "step 0\n",
        "step 6\n",
        "more lines",
        FIX.url,
        "--full",
    ):
        assert part in printed
    assert shown(*results, in_full=True).count("step 39") == 4


def test_a_suggestion_for_a_side_error_does_not_take_the_screen(shown):
    advice = replace(FIX, evidence="suggested", text="Try this.\n" * 30)
    printed = shown(result(1, asked=FULL_DISK), result(2, asked=NO_YAML, suggestion=advice))
    assert "1. Title 1\n" in printed
    assert "2. Title 2 · has a suggestion" in printed


def test_a_suggestion_far_down_the_list_does_not_take_the_screen(shown):
    advice = replace(FIX, evidence="suggested", text="Try this.\n" * 30)
    printed = shown(result(1), result(2), result(3), result(4, suggestion=advice))
    assert "4. Title 4 · has a suggestion" in printed


def test_a_pipe_gets_everything(shown, monkeypatch):
    monkeypatch.delenv("LINES")
    assert shown(*(result(n, fix=FIX) for n in range(9))).count("Run this.") == 9
