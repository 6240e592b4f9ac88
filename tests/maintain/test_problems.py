"""Which threads are one problem, as `knownfix report` lists them."""

import json

import pytest
from support.databases import store
from support.site_threads import NO_YAML, UNSOLVED, fenced, topic

EXIT = "subprocess.CalledProcessError: Command '['/opt/bin/python', '/opt/bin/{}', '{}.raw']' returned non-zero exit status 1."


def question(number, title, *bodies, **more):
    return topic(number, title, *(bodies or ["Any idea?"]), author=f"user{number}", **more)


@pytest.fixture
def repeated(db_path, call):
    """The threads' numbers of each repeated problem, by its title."""

    def grouped(*threads):
        store(db_path, *threads)
        report = json.loads(call("report", "--json", "--list", "repeated").stdout)
        return {
            row["error"]: sorted(int(one["url"].rpartition("/")[2]) for one in row["threads"])
            for row in report["lists"]["repeated"]["rows"]
        }

    return grouped


def test_one_question_in_other_words_is_one_problem(repeated):
    found = repeated(
        question(1, "How do I export a lens profile?"),
        question(2, "[Solved] Exporting lens profiles"),
        question(3, "How do I import a lens profile?"),
        question(4, "Lens profile"),
    )
    assert list(found.values()) == [[1, 2]]


def test_a_question_that_a_note_answers_is_settled(repeated, call, tmp_path):
    assert repeated(question(1, "Export a lens profile"), question(2, "Exporting lens profiles"))
    note = '---\ntitle: Export\nquestions: ["How can I export a lens profile?"]\n---\nPress E.\n'
    (tmp_path / "export.md").write_text(note)
    assert call("add", "export.md").returncode == 0
    assert repeated() == {}


def test_a_series_by_one_author_is_no_problem(repeated):
    meetings = (topic(n, f"Weekly planning meeting {n}", "Join us.") for n in range(1, 5))
    assert repeated(*meetings) == {}


def test_a_duplicate_joins_its_original_whatever_its_words(repeated):
    original = question(1, "Pictures come out purple")
    reply = f"This is a duplicate of {original.url}"
    again = topic(2, "Odd tint on everything", "Why?", reply, state="duplicate")
    assert list(repeated(original, again).values()) == [[1, 2]]


def test_a_message_is_one_problem_whatever_it_names_and_wherever_it_is_quoted(repeated):
    found = repeated(
        question(1, "Import", fenced("ERROR: Could not read Holiday snaps as a raw picture")),
        question(2, "Card", fenced("ERROR: Could not read Wedding as a raw picture")),
        question(
            3, "Help", "All it says is that it could not read my cat as a raw picture, sadly."
        ),
        question(4, "Formats", "Can I keep a scan as a raw picture?"),
    )
    assert found == {"Could not read <name> as a raw picture": [1, 2, 3]}


def test_a_generic_error_is_one_problem_for_each_program_that_it_names(repeated):
    found = repeated(
        question(1, "Denoiser fails", fenced(EXIT.format("Denoiser", "cat"))),
        question(2, "Cannot start denoiser", fenced(EXIT.format("Denoiser", "dog"))),
        question(3, "Nothing happens", fenced(EXIT.format("Denoiser", "owl"))),
        question(4, "Panorama stops", fenced(EXIT.format("stitcher", "dog"))),
    )
    title = "subprocess.CalledProcessError: Command 'Denoiser' returned non-zero exit status <n>"
    assert found == {title: [1, 2, 3]}


def test_the_problem_that_costs_the_most_replies_is_first(repeated):
    talk = ["Which lens?", "The wide one.", "Which version?", "The latest."]
    threads = [question(n, "It stops", fenced(NO_YAML)) for n in (1, 2, 3)]
    threads += [question(n, "It stops", fenced(UNSOLVED), *talk) for n in (4, 5)]
    assert list(repeated(*threads)) == [UNSOLVED, NO_YAML]
