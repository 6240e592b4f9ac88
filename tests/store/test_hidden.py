"""What a moderator hides is in no table that a reader can see, and comes back whole."""

import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest
from support.communities import ERROR, QUESTION, issue, topic
from support.databases import store

from knownfix import InputError
from knownfix.ingest.decisions import mark
from knownfix.model.thread import Link
from knownfix.store.connection import readable, writable
from knownfix.store.hidden import deny_withheld
from knownfix.store.save import Outcomes, withdraw
from knownfix.store.threads import load_thread

TOPIC = "https://forum.example.org/t/a-slug/1"
SECRET = "Our customer Zebrafish Ltd runs this on its main server"
LEAK = f"<p>{SECRET}.</p><p>Set the okapi flag.</p>"


def readable_text(db_path):
    """All that a visitor's SQL can get, from any table."""
    with closing(sqlite3.connect(db_path)) as conn:
        conn.set_authorizer(deny_withheld)
        tables = conn.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
        return repr(
            [conn.execute(f"SELECT * FROM {name}").fetchall() for (name,) in tables]
        ).lower()


def stored(db_path, thread_id=1):
    with closing(readable(db_path)) as conn:
        return load_thread(conn, thread_id)


@pytest.mark.parametrize(
    "quotation",
    [
        '<aside class="quote"><blockquote><p>customer Zebrafish Ltd</p></blockquote></aside>',
        "<blockquote><p>Zebrafish</p></blockquote>",
        "<blockquote><pre>customer Zebrafish Ltd</pre></blockquote>",
        "<blockquote>Zebrafish […] main server</blockquote>",
        "<blockquote>(snip) Zebrafish</blockquote>",
        "<p>&gt; Zebrafish Ltd</p>",
        "<p>You say “customer Zebrafish Ltd runs this”.</p>",
        f"<p>{SECRET}</p>",
        "<p>[quote=maintainer]Zebrafish Ltd runs[/quote]</p>",
    ],
)
def test_its_words_go_however_a_reply_quotes_them(db_path, quotation):
    thread = topic(1, QUESTION, LEAK, f"{quotation}<p>Install the extra.</p>", accepted=3)
    store(db_path, thread)
    mark(db_path, f"{TOPIC}/2", "hide")
    text = readable_text(db_path)
    assert ("zebrafish" in text, "okapi" in text, "install the extra" in text) == (
        False,
        False,
        True,
    )

    mark(db_path, f"{TOPIC}/2", None)
    assert stored(db_path) == thread


@pytest.mark.parametrize(
    ("hidden", "reply"),
    [
        (f"<p>Me too, buy pills:</p><pre>{ERROR}</pre>", f"<blockquote>{ERROR}</blockquote>"),
    ],
)
def test_words_that_others_have_of_their_own_stay(db_path, hidden, reply):
    store(db_path, topic(1, QUESTION, hidden, reply))
    mark(db_path, f"{TOPIC}/2", "hide")
    assert [post.body for post in stored(db_path).posts] == [QUESTION, reply]


CODE = "<pre>mysql -h db.zebrafish.internal -u root\npin: okapi\nfi\nkey = k9x2okapi7</pre>"


@pytest.mark.parametrize("by_its_author", [False, True])
@pytest.mark.parametrize(
    ("hidden", "repeated"),
    [
        (CODE, CODE),
        (CODE, "<pre>$ sudo mysql -h db.zebrafish.internal -u admin</pre>"),
        (CODE, "<p>Never run <code>mysql -h db.zebrafish.internal</code> there.</p>"),
        (CODE, "<pre>  pin: okapi  # too short</pre>"),
        (CODE, "<p>Revoke k9x2okapi7 now.</p>"),
        ("<p>I log in with <code>zebrafish</code>.</p>", "<p>Change <code>zebrafish</code>.</p>"),
    ],
)
def test_its_code_goes_however_a_reply_repeats_it(db_path, hidden, repeated, by_its_author):
    between = ["<p>Any news?</p>"] * by_its_author
    reply = f"{repeated}<pre>pip install extra\nfi</pre>"
    store(db_path, topic(1, QUESTION, hidden, *between, reply))
    mark(db_path, f"{TOPIC}/2", "hide")
    assert [word for word in ("zebrafish", "okapi") if word in readable_text(db_path)] == []
    assert "pip install extra\nfi" in stored(db_path).posts[-1].body


def test_its_author_may_post_it_again_without_the_secret(db_path):
    advice = "<p>Remove the old build folder and then install the package again.</p>"
    store(db_path, topic(1, QUESTION, advice + LEAK, "<p>Oops.</p>", advice))
    mark(db_path, f"{TOPIC}/2", "hide")
    assert stored(db_path).posts[-1].body == advice


def test_a_question_that_was_edited_to_quote_it_is_cut_too(db_path):
    quotation = f'<aside class="quote" data-post="2" data-topic="1">{SECRET}</aside>'
    store(db_path, topic(1, QUESTION + quotation, LEAK))
    mark(db_path, f"{TOPIC}/2", "hide")
    assert "zebrafish" not in readable_text(db_path)


def test_it_stays_hidden_in_later_replies_and_other_topics(db_path):
    quotation = f'<aside class="quote" data-post="2" data-topic="1">{SECRET}</aside><p>Hm.</p>'
    other = topic(2, quotation)
    store(db_path, topic(1, QUESTION, LEAK), other)
    mark(db_path, f"{TOPIC}/2", "hide")
    store(db_path, topic(1, QUESTION, LEAK, quotation), topic(3, quotation))
    assert "zebrafish" not in readable_text(db_path)

    mark(db_path, f"{TOPIC}/2", None)
    assert stored(db_path, 2) == other


def test_it_stays_hidden_when_the_site_deletes_it_and_when_it_comes_back(db_path):
    whole = topic(1, QUESTION, LEAK, f"<blockquote>{SECRET}</blockquote><p>Hm.</p>")
    store(db_path, whole)
    mark(db_path, f"{TOPIC}/2", "hide")
    for copy in (replace(whole, posts=whole.posts[::2]), whole):
        store(db_path, copy)
        assert "zebrafish" not in readable_text(db_path)
        assert [post.number for post in stored(db_path).posts] == [1, 3]


@pytest.mark.parametrize(
    "quotation",
    [
        "<blockquote>Zebrafish Ltd</blockquote>",
        "<blockquote>\n\nZebrafish Ltd",
        "- > Zebrafish Ltd",
    ],
)
def test_its_words_go_however_markdown_quotes_them(db_path, quotation):
    thread = issue(1, ERROR, SECRET, f"Install the extra.\n\n{quotation}")
    store(db_path, thread)
    mark(db_path, f"{thread.url}#post-2", "hide")
    assert "zebrafish" not in readable_text(db_path)
    assert "install the extra" in readable_text(db_path)


def test_it_stays_hidden_when_its_whole_thread_goes_and_comes_back(db_path):
    whole, outcomes = topic(1, QUESTION, LEAK, "<p>Reboot.</p>"), Outcomes()
    store(db_path, whole)
    mark(db_path, f"{TOPIC}/2", "hide")
    mark(db_path, f"{TOPIC}/3", "fix")
    with writable(db_path) as db, db.atomic():
        withdraw(db, whole.key, outcomes)
    [warning] = outcomes.warnings
    assert "is gone, so the --fix mark on post 3" in warning

    quoting = topic(2, f'<aside class="quote" data-post="2" data-topic="1">{SECRET}</aside>')
    for thread in (quoting, whole):
        store(db_path, thread)
        assert "zebrafish" not in readable_text(db_path)
    mark(db_path, f"{TOPIC}/2", None)
    assert stored(db_path, 3) == whole


def test_it_stays_hidden_when_its_source_is_removed_and_added_again(db_path, call):
    thread = topic(1, QUESTION, LEAK)
    store(db_path, thread)
    mark(db_path, f"{TOPIC}/2", "hide")
    assert call("remove", thread.source.name).returncode == 0
    store(db_path, thread)
    assert [post.number for post in stored(db_path, 2).posts] == [1]


def test_a_hidden_question_leaves_its_place_empty(db_path):
    store(db_path, topic(1, LEAK, "<p>Hm.</p>"))
    mark(db_path, TOPIC, "hide")
    assert [(post.author, post.body) for post in stored(db_path).posts] == [
        ("", "[post hidden]"),
        ("maintainer", "<p>Hm.</p>"),
    ]
    assert "asker" not in readable_text(db_path)


def test_a_hidden_pull_request_stays_so_when_it_is_read_again(db_path):
    thread = issue(1, ERROR, state="closed")
    pull = Link(thread_key=thread.key, kind="pull_request", url=f"{thread.source.url}/pull/2", body=SECRET)  # fmt: skip
    store(db_path, thread, pull)
    mark(db_path, pull.url, "hide")
    store(db_path, thread, pull)
    assert "zebrafish" not in readable_text(db_path)

    mark(db_path, pull.url, None)
    assert stored(db_path).links == (pull,)


def test_only_clearing_its_mark_shows_it_again(db_path, call):
    store(db_path, topic(1, QUESTION, LEAK))
    mark(db_path, f"{TOPIC}/2", "hide")
    assert "stays hidden" in call("mark", f"{TOPIC}/2", "--not-fix").stdout
    with pytest.raises(InputError, match="use --clear"):
        mark(db_path, f"{TOPIC}/2", "fix")
    assert "zebrafish" not in readable_text(db_path)
