"""The one rule for what may leave, tried on each way out of the command, Python and MCP."""

import json
from dataclasses import replace

import pytest
from support.communities import ERROR, FORUM, QUESTION, issue, mbox, topic
from support.databases import store
from support.notes import write_note

from knownfix import KnowledgeBase
from knownfix.mcp import fix_reply, thread_reply

TOKEN = "ghp_" + "zq9xw8" * 6
PRIVATE_WORDS = ("okapi", "narwhal", "skunkworks", "/t/a-slug/9")
STAFF_TOPIC = topic(
    9, QUESTION, "<p>Install okapi.</p>", title="Narwhal plans", accepted=2, private=True
)


def mark_fix(db_path, url):
    with KnowledgeBase(db_path) as known:
        known.mark(url, "fix")


def leaked(*outputs):
    return [word for word in PRIVATE_WORDS if any(word in text.lower() for text in outputs)]


@pytest.mark.parametrize("form", ["markdown", "reply"])
def test_a_private_fix_is_not_quoted_for_others(call, db_path, form):
    store(db_path, STAFF_TOPIC)
    mark_fix(db_path, f"{STAFF_TOPIC.url}/2")
    done = call("similar", "--format", form, ERROR)
    assert (done.returncode, done.stdout) == (1, "")


def test_private_threads_take_no_place_from_a_public_one(call, db_path):
    private = (topic(n, QUESTION, f"<p>Install okapi {n}.</p>", accepted=2, private=True) for n in range(2, 9))  # fmt: skip
    store(db_path, *private, topic(1, QUESTION, "<p>Install frobnicate.</p>", accepted=2))
    shown = call("similar", "--format", "markdown", "--limit", 1, ERROR).stdout
    assert "Install frobnicate." in shown
    assert not leaked(shown)


def test_a_public_thread_passes_on_nothing_of_a_private_one(call, db_path):
    original = issue(1, ERROR, "Install okapi.", repository="example/skunkworks", private=True)
    duplicate = issue(2, ERROR, f"Duplicate of {original.url}")
    linking = topic(1, QUESTION, f"<p>Reinstall it, as in Narwhal plans: {STAFF_TOPIC.url}</p><pre>pip install -U frobnicate</pre>", accepted=2)  # fmt: skip
    store(db_path, original, duplicate, linking, STAFF_TOPIC)
    mark_fix(db_path, original.posts[1].url)
    shown = call("similar", "--format", "markdown", ERROR).stdout
    assert "Reinstall it" in shown
    assert duplicate.url in shown
    assert not leaked(shown)
    with KnowledgeBase(db_path) as known:
        assert not leaked(json.dumps(known.similar(ERROR, public=True).to_json()))


def test_the_users_own_eyes_see_private_threads_labelled(call, db_path):
    store(db_path, STAFF_TOPIC, topic(1, QUESTION))
    assert "1. private · " in call("similar", ERROR).stdout
    assert "\nprivate · " in call("show", STAFF_TOPIC.url).stdout
    assert "1 private" in call("report").stdout
    with KnowledgeBase(db_path) as known:
        answer, thread = known.similar(ERROR), known.thread(STAFF_TOPIC.url)
        assert sorted(one["private"] for one in known.error(ERROR)["threads"]) == [False, True]
    assert {r.title: r.private for r in answer.results} == {"Narwhal plans": True, "Import fails": False}  # fmt: skip
    assert [one["url"] for one in fix_reply(answer)["threads"] if "private" in one] == [STAFF_TOPIC.url]  # fmt: skip
    assert "do not quote" in thread_reply(thread, 1)["private"]


def test_a_note_for_a_private_source_is_private(call, db_path, tmp_path):
    store(db_path, issue(1, ERROR, repository="example/skunkworks", private=True), topic(1, QUESTION))  # fmt: skip
    call("add", write_note(tmp_path / "ours.md", ERROR, body="Feed the okapi.", source="example/skunkworks"))  # fmt: skip
    first = json.loads(call("similar", "--json", ERROR).stdout)["results"][0]
    assert (first["url"], first["private"]) == ("note:ours", True)
    assert not leaked(*(call("similar", "--format", form, ERROR).stdout for form in ("markdown", "reply")))  # fmt: skip


@pytest.mark.parametrize("form", ["markdown", "reply"])
def test_a_secret_in_the_users_line_or_the_fix_is_not_printed(call, db_path, form):
    line = f"fatal: unable to access 'https://ci:{TOKEN}@git.example.org/a.git/': denied"
    thread = topic(1, f"<pre>{line}</pre>", "<p>Ask narwhal@example.org for a new one.</p>")
    store(db_path, thread)
    mark_fix(db_path, f"{thread.url}/2")
    shown = call("similar", "--format", form, line).stdout
    assert "for a new one" in shown
    assert "zq9xw8" not in shown
    assert not leaked(shown)


def test_no_message_id_or_archived_address_is_printed(call, db_path, tmp_path):
    (tmp_path / "list.mbox").write_text(mbox(ERROR, "Ask okapi at example.org for it."))
    call("add", "list.mbox")
    mark_fix(db_path, "mid:letter2@laptop.example.org")
    shown = call("similar", "--format", "markdown", ERROR).stdout
    assert "for it." in shown
    assert not [word for word in ("okapi", "laptop", "opaque") if word in shown]


def test_a_secret_of_a_title_does_not_stay_in_the_slug(call, db_path):
    url = f"{FORUM.url}/t/import-fails-okapi-example-org/1"
    thread = topic(1, QUESTION, "<p>Install it.</p>", title="Import fails okapi@example.org", accepted=2)  # fmt: skip
    posts = tuple(replace(post, url=f"{url}/{post.number}") for post in thread.posts)
    linking = topic(2, QUESTION, f"<p>Do as in {url} first.</p>", accepted=2)
    store(db_path, replace(thread, url=url, posts=posts), linking)
    shown = [call(*command, "--format", "markdown").stdout for command in (["similar", ERROR], ["report"])]  # fmt: skip
    assert "/1/2)" in shown[0]
    assert not leaked(*shown)


def test_a_report_for_others_counts_and_names_nothing_private(call, db_path):
    line = "KeyError: 'okapi'"
    private = (issue(n, line, repository="example/skunkworks", private=True) for n in (1, 2))
    store(db_path, *private, STAFF_TOPIC, topic(1, QUESTION))
    shown = call("report", "--format", "markdown").stdout
    assert "1 thread, 1 with an error" in shown
    assert not leaked(shown)


def test_triage_labels_a_private_thread_and_hands_none_around(call, db_path):
    answered = topic(1, QUESTION, "<p>Install it.</p>")
    store(db_path, answered, topic(9, QUESTION, title="Narwhal plans", private=True))
    mark_fix(db_path, f"{answered.url}/2")
    assert "\nprivate · " in call("triage", "--period", "all").stdout
    assert json.loads(call("triage", "--period", "all", "--json").stdout)["private"] is True
    assert call("triage", "--period", "all", "--format", "markdown").stdout == ""


def test_the_sources_that_were_searched_go_by_their_public_names(call, db_path, tmp_path):
    store(db_path, issue(1, ERROR, repository="example/skunkworks", private=True))
    (tmp_path / "okapi-merger.mbox").write_text(mbox(ERROR).replace("[builders] ", ""))
    call("add", "okapi-merger.mbox")
    with KnowledgeBase(db_path) as known:
        [searched] = known.similar("ValueError: the lens has no focal table", public=True).searched
    assert not leaked(searched.source)
