import json
import re
import sqlite3
from contextlib import closing
from functools import partial
from pathlib import Path
from unittest.mock import patch

import pytest
from support.discourse_site import Forum
from support.loopback import BAD_GATEWAY, Reply, Site

from knownfix.ingest.config import SourceConfig, read_configs
from knownfix.ingest.sync import BatchWriter
from knownfix.model.thread import Post, Source, Thread
from knownfix.sources.fetcher import Batch
from knownfix.store.connection import writable
from knownfix.store.files import exclusive
from knownfix.store.subscriptions import subscribe

SHIPPED = Path(__file__).parents[2] / "corpus" / "sources.toml"


@pytest.fixture
def declare(tmp_path):
    def write(text):
        path = tmp_path / "corpus" / "sources.toml"
        path.parent.mkdir(exist_ok=True)
        path.write_text(text)
        return path

    return write


def followed(succeed):
    return json.loads(succeed("status", "--json").stdout)["followed"]


def test_the_shipped_file_declares_nothing_until_it_is_uncommented(declare):
    assert read_configs(SHIPPED) == []
    uncommented = re.sub(r"(?m)^# (?=\[\[|url =)", "", SHIPPED.read_text())
    assert len(read_configs(declare(uncommented))) == 5


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_saved_on_windows_reads_the_same(tmp_path, encoding):
    path = tmp_path / "sources.toml"
    path.write_bytes('[[source]]\r\nurl = "github:a/b"\r\nLicense = "© us"\r\n'.encode(encoding))
    assert read_configs(path) == [SourceConfig("github:a/b", declared=True, licence="© us")]


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("[[source]]\nurl = https://example.org", "not valid TOML: Invalid value (at line 2"),
        ('[source]\nurl = "github:a/b"', "[[source]]"),
        ("[[source]]\nprivate = true", "source 1: it has no `url`"),
        ('[[source]]\nurl = "github:a/b"\nprivat = true', "`privat` is not a setting"),
        ('[[source]]\nurl = "github:a/b"\nprivate = "no"', "must be true or false"),
        ('[[source]]\nurl = "github:a/b"\nkey_env = "hush-1"', "not hold the key"),
        ('[[source]]\nurl = "https://me:hush-1@example.org"', "`url` holds a key"),
        ('[[source]]\nurl = "example.org"', "must be http(s)://"),
    ],
)
def test_a_mistake_in_the_file_is_named(call, declare, text, complaint):
    declare(text)
    result = call("sync")
    assert result.returncode == 2
    assert complaint in result.stderr
    assert "hush-1" not in result.stderr


def test_a_declaration_gives_licence_privacy_and_key(
    forum, call, succeed, stored, declare, db_path
):
    topic = forum.open_topic()
    succeed("add", forum.base)
    settings = 'licence = "CC BY 4.0"\nprivate = true\nkey_env = "FORUM_KEY"'
    declare(f'[[source]]\nurl = "{forum.base}/"\n{settings}')
    assert "FORUM_KEY, which is not set" in call("sync").stderr
    new = forum.open_topic()
    succeed("sync", env={"FORUM_KEY": "key-of-the-test"})
    assert {n: thread.private for n, thread in stored().items()} == {topic: True, new: True}
    assert "key-of-the-test" in [request.headers["Api-Key"] for request in forum.requests]
    assert len(followed(succeed)) == 1
    with closing(sqlite3.connect(db_path)) as conn:
        assert conn.execute("SELECT licence FROM sources").fetchall() == [("CC BY 4.0",)]


def test_one_failing_source_does_not_stop_the_others(forum, call, succeed, stored, declare):
    topic = forum.open_topic()
    with Forum() as broken:
        broken.pages["/robots.txt"] = BAD_GATEWAY
        declare(f'[[source]]\nurl = "{broken.base}"\n[[source]]\nurl = "{forum.base}"')
        assert call("sync").returncode == 2
        assert set(stored()) == {topic}
        assert ["502" in entry["last_failure"] for entry in followed(succeed)] == [True, False]
        del broken.pages["/robots.txt"]
        succeed("sync")
    assert [entry["last_failure"] for entry in followed(succeed)] == ["", ""]


def test_a_misspelt_declaration_leaves_the_status_once_it_is_mended(forum, call, succeed, declare):
    declare(f'[[source]]\nurl = "{forum.base}/froum"')
    assert call("sync").returncode == 2
    declare(f'[[source]]\nurl = "{forum.base}"')
    succeed("sync")
    assert [entry["address"] for entry in followed(succeed)] == [forum.base]


def test_an_address_that_never_answered_can_be_removed(forum, call, succeed, declare):
    declare(f'[[source]]\nurl = "{forum.base}/froum"')
    call("sync")
    succeed("remove", f"{forum.base}/froum")
    assert "was removed" in succeed("sync").stderr


def test_spoilt_notes_are_made_again(forum, succeed, stored, db_path):
    forum.open_topic()
    succeed("add", forum.base)
    with closing(sqlite3.connect(db_path)) as conn, conn:
        conn.execute("UPDATE sync_memory SET value = '{spoilt'")
    forum.open_topic()
    succeed("sync")
    assert set(stored()) == set(forum.topics)


def test_a_named_source_is_synced_alone(forum, github, call, succeed):
    succeed("add", forum.base, github.repository)
    forum.requests.clear()
    for name in ("Acme/widget", f"github:{github.host}/acme/widget"):
        assert github.repository in succeed("sync", name).stdout
    assert forum.requests == []
    assert call("sync", "unknown.example.org").returncode == 2


def test_a_site_of_no_known_kind_is_not_remembered(call, succeed):
    with Site({"/": "<html>Welcome</html>"}) as site:
        assert "not a Discourse forum" in call("add", site.url).stderr
    assert followed(succeed) == []


def test_credentials_in_an_address_go_nowhere(forum, call, succeed, db_path):
    forum.open_topic()
    result = succeed("add", f"http://me:hush-1@{forum.host}/?api_key=hush-1")
    sent = "".join(f"{request.target}{request.headers}" for request in forum.requests)
    assert "hush-1" not in result.stdout + result.stderr + sent
    assert b"hush-1" not in db_path.read_bytes()
    assert "hush-1" not in call("remove", f"http://me:hush-1@{forum.host}/other").stderr


def test_a_removed_thread_stays_away(forum, call, succeed, stored):
    removed, kept = forum.open_topic(), forum.open_topic()
    succeed("add", forum.base)
    succeed("remove", f"{forum.base}/t/topic-1/1/1")
    forum.reply(removed, "<p>Bump</p>")
    assert "left out 1 that you removed" in succeed("sync", "--full").stdout
    assert set(stored()) == {kept}
    assert "topic-1" not in call("similar", "ModuleNotFoundError: No module named 'part1'").stdout


@pytest.mark.parametrize("called", ["host", "base"])
def test_a_removed_source_stays_away_until_it_is_added(forum, succeed, stored, declare, called):
    topic = forum.open_topic()
    declare(f'[[source]]\nurl = "{forum.base}"')
    succeed("sync")
    assert "Removed 1 thread." in succeed("remove", getattr(forum, called)).stdout
    assert "was removed" in succeed("sync").stderr
    assert (stored(), followed(succeed)) == ({}, [])
    succeed("add", forum.base)
    assert set(stored()) == {topic}


def test_removing_a_tag_leaves_what_another_address_brought(forum, succeed, stored):
    forum.open_topic(tags=["cuda"])
    shared = forum.open_topic(tags=["cuda", "nix"])
    succeed("add", f"{forum.base}/tag/cuda", f"{forum.base}/tag/nix")
    succeed("remove", f"{forum.base}/tag/cuda")
    succeed("sync")
    assert set(stored()) == {shared}


def test_one_unknown_name_removes_nothing(forum, call, succeed, stored):
    topic = forum.open_topic()
    succeed("add", forum.base)
    assert call("remove", forum.host, "unknown.example.org").returncode == 2
    assert set(stored()) == {topic}


def test_a_thread_that_comes_in_pieces_is_counted_once(db_path):
    def mail(name, *parents):
        post = Post(key=name, number=1, url=name, body="Hello", markup="mail")
        thread = Thread(
            key=name,
            source=Source("users", "mail"),
            url=name,
            title="Hello",
            posts=(post,),
            partial=True,
            aliases=(name, *parents),
        )
        return Batch(records=[thread])

    with writable(db_path) as db:
        subscription = subscribe(db.conn, address="a", spelling="a", kind="mail", source="users")
        writer = BatchWriter(db, subscription, SourceConfig("a"))
        for batch in (mail("mid:3", "mid:2"), mail("mid:1"), mail("mid:2", "mid:1")):
            writer.store(batch)
    assert +writer.outcomes == {"added": 1}


@pytest.mark.parametrize("removed", ["source", "thread", "source of files"])
def test_a_removal_that_was_cut_short_is_finished_by_the_next(
    forum, call, succeed, tmp_path, removed
):
    forum.open_topic()
    (tmp_path / "1.json").write_text(json.dumps(forum.topics[1]))
    succeed("add", *(["1.json", "--site"] if removed == "source of files" else []), forum.base)
    name = f"{forum.base}/t/1" if removed == "thread" else forum.host
    with patch("knownfix.ingest.remove.refresh", side_effect=KeyboardInterrupt):
        call("remove", name)
    assert json.loads(succeed("status", "--json").stdout)["pending"] == 1
    succeed("remove", name)
    status = json.loads(succeed("status", "--json").stdout)
    assert (status["pending"], status["errors"]) == (0, 0)


def test_a_running_sync_keeps_out_another_and_the_removal_of_its_source(
    forum, call, succeed, stored, db_path
):
    spam, kept = forum.open_topic(), forum.open_topic()
    succeed("add", forum.base)
    forum.requests.clear()
    with exclusive(db_path, "sync"):
        for command in (["sync"], ["add", forum.base], ["remove", forum.host]):
            refused = call(*command)
            assert (refused.returncode, "Another `knownfix sync`" in refused.stderr) == (2, True)
        succeed("remove", f"{forum.base}/t/{spam}")
    assert (forum.requests, set(stored())) == ([], {kept})


@pytest.mark.parametrize(
    "check",
    [
        Reply(b"", 202),
        Reply("<html><title>I Challenge Thee</title></html>", 403),
        Reply(status=302, headers={"Location": "/.internal/challenge.html"}),
    ],
)
@pytest.mark.parametrize("latest", [None, Reply("<h1>Forbidden</h1>", 403)])
def test_a_bot_check_is_called_by_its_name(call, check, latest):
    challenge = "<html><title>I Challenge Thee</title></html>"
    with Site({"/.internal/challenge.html": challenge, "/users/latest.json": latest}) as site:
        site.answer = lambda request: check
        result = call("add", f"{site.url}/users/")
    assert (result.returncode, "bot check, which" in result.stderr) == (2, True)


def test_a_refusal_by_some_other_site_brings_no_advice_on_discourse(call):
    with Site() as site:
        site.answer = lambda request: Reply("<h1>Forbidden</h1>", 403)
        result = call("add", site.url)
    assert "HTTP 403" in result.stderr
    assert "DISCOURSE" not in result.stderr


@pytest.mark.parametrize("kind", ["forum", "repository"])
def test_marks_survive_a_sync_that_changes_their_thread(forum, github, succeed, stored, kind):
    bodies = ("Soon deleted", "Buy cheap watches", "Run pip install part1 and restart the shell.")
    if kind == "forum":
        address, posts = forum.base, forum.posts(forum.open_topic())
        write = partial(forum.reply, 1)
    else:
        address, posts = github.repository, github.threads[github.open_issue()]["comments"]
        write = partial(github.comment, 1)
    for body in bodies:
        write(body)
    succeed("add", address)
    *_, spam, fix = stored()[1].posts
    succeed("mark", spam.url, "--hide")
    succeed("mark", fix.url, "--fix")
    write("Same here")
    del posts[-4]
    for options in ([], ["--full"]):
        succeed("sync", *options)
        shown = succeed("show", fix.url).stdout
        assert ("Same here" in shown, "Soon deleted" in shown, "watches" in shown) == (
            True,
            False,
            False,
        )
        [first, *_] = json.loads(succeed("export").stdout)["fixes"]
        assert (first["evidence"], first["url"]) == ("moderator", fix.url)
