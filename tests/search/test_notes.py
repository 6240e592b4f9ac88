"""A paste with a note's error gets the note."""

import json
import sys

import pytest
from support.issues import FULL_DISK, NO_YAML, add_issues, failing, solved, url_of
from support.notes import ADVICE, write_note
from support.pastes import find_errors

from knownfix import KnowledgeBase
from knownfix.mcp import fix_reply

MISSED = "the lattice went sideways near node 7"
PATTERN = "lattice went sideways near *"


@pytest.fixture
def noted(db_path, tmp_path):
    """Adds a note to a small database, and returns that, open."""
    other = "https://git.example.org/tools/gadget"
    add_issues(db_path, solved(1, FULL_DISK), failing(2, NO_YAML, repository=other))
    with KnowledgeBase(db_path) as known:

        def add(*errors, name="a", **details):
            known.add(write_note(tmp_path / f"{name}.md", *errors, **details))
            return known

        yield add


def test_the_note_comes_before_the_threads(noted):
    answer = noted("No space left on *", url=url_of(1)).similar(FULL_DISK)
    note, thread = answer.offered
    assert (answer.verdict, note.url, note.fix.evidence) == ("fixed", "note:a", "note")
    assert (note.fix.text, note.fix.url, thread.url) == (ADVICE, url_of(1), url_of(1))


def test_it_stays_first_for_someone_who_has_the_release(noted):
    known = noted("No space left on *", fixed_in="2.10", source="git.example.org/tools/widget")
    for version, release in [("2.9", "upgrade"), ("2.10", "installed")]:
        first = known.similar(FULL_DISK, have={"widget": version}).results[0]
        assert (first.is_note, first.release) == (True, release)


@pytest.mark.parametrize("lines_before", [0, 200, 149_795])
def test_a_line_that_extraction_misses_is_found_anywhere_in_a_log(noted, lines_before):
    assert not find_errors(MISSED)
    log = "step 1\n" * lines_before + f"\x1b[31m{MISSED}\x1b[0m\r\n" + "done\n" * 300
    answer = noted(PATTERN).similar(log[at : at + 1024] for at in range(0, len(log), 1024))
    assert [(e.line, e.line_number) for e in answer.errors] == [(MISSED, lines_before + 1)]
    assert answer.results[0].is_note


def test_a_paste_without_its_errors_is_answered_as_before(noted, db_path):
    with KnowledgeBase(db_path) as known:
        before = known.similar(FULL_DISK)
    assert noted(PATTERN).similar(FULL_DISK) == before


def test_the_longest_entry_wins_and_joining_hides_no_answer(noted):
    noted("No module named *", name="any")
    noted("No module named 'yaml'", name="yaml")
    known = noted(NO_YAML, name="join", body="")
    assert [r.url for r in known.similar(NO_YAML).results if r.is_note] == ["note:yaml"]
    assert known.similar(NO_YAML.replace("yaml", "six")).results[0].url == "note:any"


def test_a_note_with_no_body_answers_nothing(noted):
    assert noted("No module named *", body="").similar(NO_YAML).verdict == "reported"


def test_an_ignored_line_is_no_error(noted):
    known = noted("No space left on device", ignore=True)
    answer = known.similar(f"{NO_YAML}\n{FULL_DISK}")
    assert ([error.line for error in answer.errors], answer.verdict) == ([NO_YAML], "reported")
    assert known.thread(url_of(1))["errors"] == []


def test_a_note_for_one_source_is_not_for_another(noted):
    known = noted(PATTERN, source="https://git.example.org/tools/widget")
    assert known.similar(MISSED, source="widget").verdict == "fixed"
    assert known.similar(MISSED, source="gadget").verdict == "unknown"


def test_one_error_of_several_can_be_chosen(noted):
    known, text = noted(PATTERN), f"{MISSED}\n{NO_YAML}"
    yaml, lattice = known.similar(text).errors
    assert known.similar(text, error=lattice.signature).results[0].is_note
    assert not known.similar(text, error=yaml.signature).results[0].is_note


def test_among_several_databases_each_ignores_only_for_itself(noted, db_path, tmp_path):
    noted(PATTERN)
    noted("No space left on device", name="b", ignore=True)
    add_issues(tmp_path / "other.db", solved(9, FULL_DISK))
    with KnowledgeBase(tmp_path / "other.db", db_path) as both:
        answer = both.similar(f"{FULL_DISK}\n{MISSED}")
    assert [result.url for result in answer.offered] == ["note:a", url_of(9)]


def test_every_form_of_output_has_the_note(noted, call):
    noted(PATTERN, body="Do this:\n\n~~~sh\nmake clean\n~~~")
    [result] = json.loads(call("similar", MISSED, "--json").stdout)["results"]
    assert result["fix"]["text"] == "Do this:\n\n```\nmake clean\n```"
    for form in ("text", "markdown", "reply"):
        shown = call("similar", MISSED, "--format", form)
        assert (shown.returncode, "make clean" in shown.stdout) == (0, True)


def test_an_agent_gets_the_note(noted):
    reply = fix_reply(noted(PATTERN).similar(MISSED))
    assert (reply["verdict"], reply["advice"][0]["quoted"]["text"]) == ("fixed", ADVICE)


def test_a_failed_command_gets_the_note(noted, run):
    noted(PATTERN)
    assert ADVICE in run("run", sys.executable, "-c", f"exit({MISSED!r})").stderr


QUESTION = "How do I export a segmentation to STL?"


@pytest.fixture
def answered(db_path, tmp_path):
    (tmp_path / "stl.md").write_text(f"---\nQuestions:\n  - {QUESTION}\n---\nUse File, Export.\n")
    add_issues(db_path, solved(1, FULL_DISK))
    with KnowledgeBase(db_path) as known:
        known.add(tmp_path / "stl.md")
        yield known


@pytest.mark.parametrize(
    "text",
    [
        "how can I export a segmentation to stl",
        "Exporting segmentations as STL files",
        "Hello all,\nI drew a liver today. How can I export my segmentation to STL?\nThanks, Ann",
    ],
)
def test_a_question_in_other_words_gets_the_note(answered, text):
    answer = answered.similar(text)
    assert (answer.verdict, answer.advice[0].text) == ("fixed", "Use File, Export.")
    assert (answer.results[0].url, answer.results[0].title) == ("note:stl", QUESTION)


@pytest.mark.parametrize(
    "text",
    [
        "How do I export a volume to STL?",
        "How do I import an STL as a segmentation?",
        "How do I export an STL to a segmentation?",
        "segmentation",
        f"Export segmentation to STL\n{NO_YAML}",
    ],
)
def test_another_question_does_not(answered, text):
    assert not any(result.is_note for result in answered.similar(text).results)


def test_a_thread_gets_no_note_that_is_for_another_source(noted):
    known = noted("No space left on *", source="git.example.org/tools/gadget")
    assert known.similar(FULL_DISK).results[0].is_note
    assert not any(result.is_note for result in known.similar_to_thread(url_of(1)).results)
