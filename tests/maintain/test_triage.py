"""`knownfix triage`."""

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
    assert "2 unanswered threads" in done.stderr
    for form in ("text", "markdown"):
        assert draft["reply"] in call("triage", "--format", form).stdout


@pytest.mark.parametrize(
    "thread",
    [
        replace(WAITING, state="closed"),
        topic(2, "No yaml here", fenced(NO_YAML), day="2024-04-01"),
        with_reply("Which Python is that?", role="staff"),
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
    assert call("triage").stdout == ""


def test_a_note_is_an_answer_until_its_reply_is_posted(db_path, call, tmp_path):
    body = "See [the guide](https://docs.example.org/yaml)."
    (tmp_path / "yaml.md").write_text(f'---\ntitle: No YAML\nerrors: ["{NO_YAML}"]\n---\n{body}\n')
    store(db_path, WAITING)
    assert call("add", "yaml.md").returncode == 0
    reply = json.loads(call("triage", "--json").stdout)["reply"]
    assert f"\n\n{body}\n\n" in reply
    store(db_path, with_reply(reply))
    assert call("triage").stdout == ""
