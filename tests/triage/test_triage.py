"""`knownfix triage`."""

import json
from dataclasses import replace
from datetime import UTC, datetime

import pytest
from support.community import NO_YAML, UNSOLVED, fenced, store, topic

TODAY = datetime.now(UTC).date()
SOLVED = topic(1, "No yaml", fenced(NO_YAML), "Install it: `pip install PyYAML`", accepted=2)
WAITING = topic(2, "No yaml here", fenced(NO_YAML), day=TODAY)


def with_reply(body, role="member"):
    thread = topic(2, "No yaml here", fenced(NO_YAML), body, day=TODAY)
    return replace(thread, posts=(thread.posts[0], replace(thread.posts[1], role=role)))


@pytest.mark.parametrize("waiting", [WAITING, with_reply("Same here.")])
def test_a_waiting_thread_gets_the_known_answer(db_path, call, waiting):
    store(db_path, [SOLVED, waiting, topic(3, "Lens", fenced(UNSOLVED), day=TODAY)])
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
    ],
)
def test_a_thread_that_is_closed_old_or_answered_gets_none(db_path, call, thread):
    store(db_path, [SOLVED, thread])
    done = call("triage")
    assert (done.returncode, done.stdout) == (1, "")


def test_a_private_thread_is_never_quoted(db_path, call):
    store(db_path, [replace(SOLVED, private=True), WAITING])
    assert call("triage").stdout == ""
