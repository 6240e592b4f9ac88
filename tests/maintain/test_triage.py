"""`knownfix triage` and `knownfix dismiss`."""

import json
from dataclasses import replace
from datetime import UTC, datetime

import pytest
from support.databases import store
from support.site_threads import NO_YAML, UNSOLVED, fenced, mark, topic

TODAY = datetime.now(UTC).date()
SOLVED = topic(1, "No yaml", fenced(NO_YAML), "Install it: `pip install PyYAML`", accepted=2)
WAITING = topic(2, "No yaml here", fenced(NO_YAML), day=TODAY)


def store_beside(path, solved, *others):
    mark(store(path, solved, *others), solved.posts[1].url, "fix")


def with_reply(body, role="member"):
    thread = topic(2, "No yaml here", fenced(NO_YAML), body, day=TODAY)
    return replace(thread, posts=(thread.posts[0], replace(thread.posts[1], role=role)))


@pytest.mark.parametrize("waiting", [WAITING, with_reply("Same here.")])
def test_a_waiting_thread_gets_the_known_answer(db_path, call, waiting):
    store_beside(db_path, SOLVED, waiting, topic(3, "Lens", fenced(UNSOLVED), day=TODAY))
    done = call("triage", "--json")
    [draft] = map(json.loads, done.stdout.splitlines())
    assert (draft["url"], draft["answered_in"]) == (WAITING.url, SOLVED.url)
    assert "> Install it: `pip install PyYAML`" in draft["reply"]
    assert (
        "2 threads from the last 30 days are waiting, and a reply is drafted for 1." in done.stderr
    )
    for form in ("text", "markdown"):
        assert draft["reply"] in call("triage", "--format", form).stdout


@pytest.mark.parametrize(
    "thread",
    [
        replace(WAITING, state="closed"),
        topic(2, "No yaml here", fenced(NO_YAML), day="2024-04-01"),
        with_reply("Which Python is that?", role="staff"),
        replace(WAITING, category="Announcements"),
        replace(WAITING, title="[SOLVED] No yaml here"),
        topic(2, "No yaml here", fenced(NO_YAML), "Yes.", day=TODAY, accepted=2),
        with_reply(SOLVED.posts[1].url),
        topic(2, "No yaml here", fenced(NO_YAML), "Which Python?", "The newest.", day=TODAY),
    ],
)
def test_a_thread_that_is_closed_old_or_answered_gets_none(db_path, call, thread):
    store_beside(db_path, SOLVED, thread)
    done = call("triage")
    assert (done.returncode, done.stdout) == (1, "")


def test_a_private_thread_is_never_quoted(db_path, call):
    store_beside(db_path, replace(SOLVED, private=True), WAITING)
    assert "PyYAML" not in call("triage").stdout


def test_a_note_is_an_answer_until_its_reply_is_posted(db_path, call, tmp_path):
    body = "See [the guide](https://docs.example.org/yaml)."
    (tmp_path / "yaml.md").write_text(f'---\ntitle: No YAML\nerrors: ["{NO_YAML}"]\n---\n{body}\n')
    store(db_path, WAITING)
    assert call("add", "yaml.md").returncode == 0
    reply = json.loads(call("triage", "--json").stdout)["reply"]
    assert f"\n\n{body}\n\n" in reply
    store(db_path, with_reply(reply))
    assert call("triage").stdout == ""


def queue(call):
    lines = call("triage", "--period", "all", "--json", "--all").stdout.splitlines()
    return [(item["title"], bool(item["reply"])) for item in map(json.loads, lines)]


def test_the_queue_has_every_waiting_thread_with_the_drafts_first(db_path, call):
    older = topic(2, "No yaml here", fenced(NO_YAML), day="2024-04-01")
    store_beside(db_path, SOLVED, older, topic(3, "Lens", "Which lens is best?", day=TODAY))
    assert queue(call) == [("No yaml here", True), ("Lens", False)]
    for form in ("text", "markdown"):
        shown = call("triage", "--period", "all", "--format", form).stdout
        assert shown.index("PyYAML") < shown.index("Without a draft") < shown.index("Lens")


def test_a_dismissal_outlives_the_database_and_can_be_undone(db_path, call, tmp_path):
    store(db_path, WAITING)
    assert call("dismiss", WAITING.url, "https://forum.example.org/t/9").returncode == 2
    assert queue(call) == [("No yaml here", False)]
    assert call("dismiss", WAITING.url).stdout == "“No yaml here” is dismissed.\n"
    assert "No thread from the last 30 days is waiting. Dismissed: 1." in call("triage").stderr
    (tmp_path / "threads.jsonl").write_text(call("export").stdout)
    db_path.unlink()
    call("add", "threads.jsonl")
    assert queue(call) == []
    call("dismiss", "--undo", WAITING.url)
    assert queue(call) == [("No yaml here", False)]


@pytest.mark.parametrize(
    ("words", "waits"), [("It has been resolved", False), ("Any ideas? It still fails.", True)]
)
def test_an_asker_who_says_that_it_is_solved_does_not_wait(db_path, call, words, waits):
    thread = topic(2, "Lens", "Which lens is best?", words)
    question, reply = thread.posts
    store(db_path, replace(thread, posts=(question, replace(reply, author=question.author))))
    assert bool(queue(call)) == waits


def test_someone_who_often_helps_counts_as_staff(db_path, call):
    helped = [topic(n, "Stuck", "How?", "Run `make clean`.", accepted=2) for n in range(11, 16)]
    store(db_path, *helped, topic(2, "Meeting", "We meet today.", day=TODAY, author="maintainer"))
    assert queue(call) == []


@pytest.mark.parametrize("form", ["{}", "[{}, Where's the mesh saved?]"])
def test_a_question_gets_a_draft_only_from_a_note(db_path, call, tmp_path, form):
    question = "How do I export a mesh?"
    store(
        db_path, topic(1, question, question, "Press Save.", accepted=2), topic(2, question, "Hi")
    )
    assert queue(call) == [(question, False)]
    (tmp_path / "mesh.md").write_text(
        f"---\nquestions: {form.format(question)}\n---\nUse File, Export.\n"
    )
    call("add", "mesh.md")
    assert "here is our answer.\n\nUse File, Export." in call("triage", "--period", "all").stdout
