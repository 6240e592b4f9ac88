"""What the published file holds, judged by its bytes."""

import re
import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest
from support.communities import ERROR, QUESTION, issue, mbox, topic
from support.databases import store

from knownfix import KnowledgeBase
from knownfix.ingest.add import add_files
from knownfix.model.thread import Link
from knownfix.share.publish import publish_to
from knownfix.store import public_copy, schema
from knownfix.store.connection import readable, writable
from knownfix.store.marks import set_mark
from knownfix.store.threads import current_thread_id

TOKEN = "ghp_" + "zq9xw8" * 6
TOPIC = "https://forum.example.org/t/a-slug/1"


class Publication:
    def __init__(self, db_path):
        self.path = db_path.parent / "site" / "knownfix.db"
        with closing(readable(db_path)) as conn:
            self.tally = publish_to(self.path.parent, conn)
        self._content = self.path.read_bytes().lower()

    def holding(self, *words):
        return [word for word in words if word.lower().encode() in self._content]

    def rows(self, sql):
        with closing(sqlite3.connect(self.path)) as conn:
            return conn.execute(sql).fetchall()

    def results(self):
        with KnowledgeBase(self.path) as known:
            return known.similar(ERROR).results


def add(db_path, name, text):
    (db_path.parent / name).write_text(text)
    with writable(db_path) as db:
        add_files(db, [db_path.parent / name], site=None)


def mark(db_path, url, word):
    with writable(db_path) as db:
        set_mark(db, url, word)


def test_it_is_one_compact_file_that_answers_as_the_original(db_path):
    store(
        db_path, topic(5, "<p>Staff only</p>", private=True), topic(1, QUESTION, "<p>Add it.</p>")
    )
    mark(db_path, f"{TOPIC}/2", "fix")
    with writable(db_path) as db:
        db.execute("UPDATE sources SET licence = 'CC BY-SA 4.0'")
    site = Publication(db_path)

    [result] = site.results()
    assert (result.thread_id, result.url, result.fix.evidence) == (2, TOPIC, "moderator")
    assert site.rows("SELECT licence FROM sources") == [("CC BY-SA 4.0",)]
    assert site.rows("SELECT rowid FROM threads_fts('import')") == [(2,)]
    assert site.rows("PRAGMA journal_mode") == [("delete",)]
    assert site.rows("PRAGMA freelist_count") == [(0,)]
    assert site.rows("PRAGMA integrity_check") == [("ok",)]


def test_workers_clean_every_thread_and_keep_its_ids(db_path, monkeypatch):
    monkeypatch.setattr("knownfix.ingest.workers._THREADS_PER_JOB", 2)
    monkeypatch.setattr("knownfix.share.public_copy._JOBS_AT_ONCE", 4)
    store(db_path, *(topic(number, QUESTION, f"<p>Use {TOKEN}</p>") for number in range(1, 12)))
    site, ids = Publication(db_path), "SELECT id, thread_id, url FROM posts ORDER BY id"

    assert site.holding(TOKEN) == []
    with closing(readable(db_path)) as conn:
        assert site.rows(ids) == conn.execute(ids).fetchall()
    assert site.rows("SELECT id FROM last_ids WHERE table_name = 'posts'") == [(22,)]


def test_nothing_of_a_private_thread_is_left(db_path):
    secret = issue(
        1, f"{ERROR} zebrafish", "Set okapi.", repository="example/skunkworks", title="Narwhal", private=True
    )  # fmt: skip
    public = issue(2, ERROR, f"Duplicate of {secret.url}", f"See [Narwhal]({secret.url}).")
    pull = f"{secret.source.url}/pull/3"
    links = [
        Link(thread_key=public.key, kind="duplicate", url=secret.url, title="Narwhal"),
        Link(thread_key=public.key, kind="pull_request", url=pull, body="Rename the axolotl"),
        Link(thread_key=secret.key, kind="commit", url=f"{pull}/c", title="Drop the quokka"),
        Link(thread_key="git.example.org/a/b#1", kind="commit", url=pull, title="Feed the tapir"),
    ]
    store(db_path, secret, public, *links)
    site = Publication(db_path)

    words = ("zebrafish", "okapi", "skunkworks", "narwhal", "axolotl", "quokka", "tapir")
    assert site.holding(*words) == []
    assert [(result.url, result.fix) for result in site.results()] == [(public.url, None)]
    assert (site.tally.threads, site.tally.private_threads) == (1, 1)


@pytest.mark.parametrize("host", ["https://forum.example.org", "//forum.example.org", ""])
def test_a_private_topic_is_not_quoted_or_named_by_a_public_one(db_path, host):
    url = f"{host}/t/narwhal-plans/9"
    quoted = '<aside class="quote" data-topic="9"><div class="title">Narwhal plans</div><blockquote>We sell the okapi</blockquote></aside>'
    linked = f'<p>See <a href="{url}/2">Narwhal plans</a></p>'
    store(
        db_path,
        topic(9, "<p>We sell the okapi in May.</p>", title="Narwhal plans", private=True),
        topic(1, QUESTION, f"{quoted}<p>Unrelated.</p>{linked}", linked),
    )  # fmt: skip
    assert Publication(db_path).holding("narwhal", "okapi", "Unrelated.") == ["Unrelated."]


def test_a_hidden_post_goes_with_its_quotations(db_path):
    reply = (
        '<aside class="quote"><blockquote><p>Buy cheap zebrafish today</p></blockquote></aside>'
        '<aside class="quote"><blockquote><p>My script stops</p></blockquote></aside>'
        '<p>No. Read <a href="https://example.org/manual">this</a> &amp; run:</p><pre>a &lt; b</pre>'
    )
    spam = "<p>My script stops too. Buy cheap zebrafish today!</p>"
    store(db_path, topic(1, QUESTION, spam, "<p>Hm.</p>", reply, accepted=4), topic(2, spam))
    mark(db_path, f"{TOPIC}/2", "hide")
    mark(db_path, "https://forum.example.org/t/2", "hide")
    site = Publication(db_path)

    assert site.holding("zebrafish", "example.org/manual") == ["example.org/manual"]
    assert site.rows("SELECT post_count FROM threads") == [(3,)]
    assert site.rows("SELECT * FROM marks") == []
    assert site.rows("SELECT number FROM posts WHERE body LIKE '%stops%'") == [(1,), (4,)]
    assert "Read this & run:\n\n```\na < b\n```" in site.results()[0].fix.text


def test_a_hidden_mail_goes_from_nested_quotes(db_path):
    rude = "You are an utter\nzebrafish and you know it."
    quoted = "> You are an\n> utter zebrafish and you\n> know it."
    add(db_path, "list.mbox", mbox(ERROR, rude, f"{quoted}\n\nBe kind.", "> Be kind.\n> > utter zebrafish\n\nYes."))  # fmt: skip
    mark(db_path, "mid:letter2@laptop.example.org", "hide")
    assert Publication(db_path).holding("zebrafish", "Be kind") == ["Be kind"]


def test_tokens_and_addresses_go_from_every_field(db_path):
    leak = f"{TOKEN} okapi@example.org"
    thread = issue(1, f"```\nValueError: bad login {leak}\n```", title=leak, category=leak, tags=(leak,))  # fmt: skip
    thread = replace(thread, posts=(replace(thread.posts[0], author=leak),))
    pull = f"https://deploy:{TOKEN}@git.example.org/example/toolkit/pull/2"
    link = Link(thread_key=thread.key, kind="pull_request", url=pull, title=leak, body=leak, author=leak)  # fmt: skip
    store(db_path, thread, link)
    site = Publication(db_path)
    assert site.holding("zq9xw8", "okapi", "deploy:") == []
    assert site.rows("SELECT url FROM fixes") == [("https://git.example.org/example/toolkit/pull/2",)]  # fmt: skip


@pytest.mark.parametrize(
    "body",
    [
        '<a href="mailto:okapi@example.org">write</a>',
        '<a href="https://example.org/?to=okapi%40example.org">write</a>',
        "<p>okapi<span>@</span>example.org</p>",
        "<p>okapi&#64;&#101;xample&#46;org</p>",
        f'<pre><span class="hljs-a">ghp_</span>{TOKEN[4:]}</pre>',
    ],
)
def test_markup_hides_nothing(db_path, body):
    store(db_path, topic(1, QUESTION, f"{body}<pre>git clone git@github.com:a/b</pre>", accepted=2))
    site = Publication(db_path)
    assert site.holding("okapi", "zq9xw8") == []
    assert "git@github.com:a/b" in site.results()[0].fix.text


@pytest.mark.parametrize("archived", [False, True])
def test_mail_keeps_its_threading_but_no_message_ids(db_path, archived):
    add(db_path, "list.mbox", mbox(ERROR, "Ask okapi at example.org for it.", archived=archived))
    mark(db_path, "mid:letter2@laptop.example.org", "fix")
    site = Publication(db_path)

    assert site.holding("okapi", "laptop", "letter1", "@example.org") == []
    [(first, _), (_, parent)] = site.rows("SELECT key, reply_to FROM posts ORDER BY number")
    fix = site.results()[0].fix
    assert (parent, fix.evidence, fix.url.startswith("https")) == (first, "moderator", archived)


def test_no_local_name_is_left(db_path, monkeypatch):
    monkeypatch.setenv("HOME", "/home/narwhal")
    text = f"On Monday the maintainer wrote:\n> Which error?\n\nIn /home/narwhal/app:\n{ERROR}\n"
    add(db_path, "okapi-merger.txt", text)
    site = Publication(db_path)
    assert site.holding("okapi", "narwhal", str(db_path.parent)) == []
    assert site.results()[0].url.startswith("text:")


def test_no_sync_state_or_removed_key_is_left(db_path):
    store(db_path, topic(1, QUESTION))
    with writable(db_path) as db:
        db.execute("INSERT INTO removed VALUES ('okapi')")
        db.execute("INSERT INTO sync_memory VALUES (1, 'cursor', 'narwhal')")
    assert Publication(db_path).holding("okapi", "narwhal") == []


def test_every_kept_table_is_either_carried_or_left_out():
    written_anew = ("threads", "posts", "links", "aliases", "notes")
    private_or_its_own = ("withheld_", "sync_", "removed", "former_errors", "decisions", "pending", "versions", "last_ids")  # fmt: skip
    named = (*written_anew, *public_copy.CARRIED, *private_or_its_own)
    assert [table for table in schema.kept_tables() if not table.startswith(named)] == []


def test_rows_keep_their_ids_from_one_publication_to_the_next(db_path):
    second = issue(2, ERROR, "Install it.", state="closed")
    pull = Link(thread_key=second.key, kind="pull_request", url=f"{second.source.url}/pull/3")
    queries = [f"SELECT id, url FROM {table}" for table in ("sources", "posts", "links", "fixes")]
    store(db_path, topic(1, QUESTION, private=True), second, pull)
    before = list(map(Publication(db_path).rows, queries))

    other = replace(pull, url=f"{second.source.url}/pull/1")
    store(db_path, topic(1, QUESTION, "<p>Add it.</p>", accepted=2), other)
    after = map(Publication(db_path).rows, queries)
    assert all(old and set(old) < set(new) for old, new in zip(before, after, strict=True))


def test_a_merged_threads_id_leads_on(db_path):
    first, middle, last = re.split(r"(?m)^(?=From \S+ Mon)", mbox(ERROR, "Which?", "This."))[1:]
    add(db_path, "apart.mbox", first + last)
    add(db_path, "bridge.mbox", middle)
    for path in (db_path, Publication(db_path).path):
        with closing(readable(path)) as conn:
            assert [current_thread_id(conn, old_id) for old_id in (1, 2, 3)] == [1, 1, None]


def test_a_private_title_goes_from_a_post_that_hiding_wrote_anew(db_path):
    reply = '<blockquote>Buy pills</blockquote><p><a href="https://forum.example.org/t/9">Narwhal plans</a></p>'
    private = topic(9, QUESTION, title="Narwhal plans", private=True)
    store(db_path, private, topic(1, QUESTION, "<p>Buy pills</p>", reply))
    mark(db_path, f"{TOPIC}/2", "hide")
    assert Publication(db_path).holding("narwhal", "pills") == []


def test_a_fix_counts_for_the_chosen_errors_in_the_copy_too(db_path):
    store(db_path, topic(1, f"{QUESTION}<pre>KeyError: 'okapi'</pre>", "<p>Add it.</p>"))
    with writable(db_path) as db:
        set_mark(db, f"{TOPIC}/2", "fix", errors=["okapi"])
    solved = Publication(db_path).rows("SELECT line FROM errors WHERE fix_id")
    assert solved == [("KeyError: 'okapi'",)]
