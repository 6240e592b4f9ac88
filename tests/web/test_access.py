"""A site shows private threads only to those who sign in, and a closed site is closed."""

import os
import signal
import threading
from pathlib import Path

import httpx
import pytest
from datasette_auth_passwords.utils import hash_password
from support.databases import store
from support.site_threads import fenced, mark, topic

from knownfix.share.public_copy import write_public_copy
from knownfix.web.server import make_datasette

ERROR = "KeyError: 'okapi'"
STAFF_TOPIC = topic(
    7, "Narwhal plans", fenced(ERROR), "Feed the narwhal.", accepted=2, private=True
)
TOKEN = "ghp_" + "zq9xw8" * 6
PATHS = (
    "/", "/-/browse", "/-/reports", "/-/triage?period=all", "/-/thread/7", "/.json",
    "/-/similar?text=KeyError:+'x'+plans", "/-/similar.json?text=plans", f"/-/thread.json?url={STAFF_TOPIC.url}",
    "/knownfix/posts.json", "/knownfix/threads.csv", "/knownfix/errors", "/knownfix/signatures.json",
    "/knownfix.json?sql=select+body+from+posts", "/knownfix.db",
)  # fmt: skip


def client_of(server, **options):
    url = server.url.replace("0.0.0.0", "127.0.0.1")
    return httpx.Client(base_url=url, timeout=60, trust_env=False, **options)


def leaking(client):
    texts = {path: client.get(path).text.lower() for path in PATHS}
    return [path for path, text in texts.items() if "okapi" in text or "narwhal" in text]


def test_an_open_site_leaves_private_threads_out_and_follows_later_writes(serve, database):
    store(database, STAFF_TOPIC)
    server = serve()
    assert "without 1 private thread" in server.stderr.readline()
    with client_of(server) as client:
        assert leaking(client) == []
        store(database, topic(8, "A tapir", "Hello."))
        assert "A tapir" in client.get("/knownfix/threads.json").text
        store(database, topic(8, "A tapir", "Hello.", private=True))
        assert "A tapir" not in client.get("/knownfix/threads.json").raise_for_status().text


def test_a_private_thread_that_arrives_while_it_runs_is_left_out(serve, database, tmp_path, environment):  # fmt: skip
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    environment["TMPDIR"] = str(scratch)
    server = serve("--uncleaned")
    with client_of(server) as client:
        before = client.get("/knownfix/threads.json").json()["filtered_table_rows_count"]
        store(database, STAFF_TOPIC)
        assert leaking(client) == []
        assert client.get("/knownfix/threads.json").json()["filtered_table_rows_count"] == before
    assert list(scratch.glob("knownfix-site-*"))
    server.send_signal(signal.SIGTERM)
    assert server.communicate(timeout=60) == ("", "")
    assert not list(scratch.glob("knownfix-site-*"))


@pytest.mark.parametrize("options", [[], ["--base-url", "/help/"]])
def test_an_open_site_has_no_secrets_either_even_on_loopback(serve, database, options):
    store(database, topic(7, "My token", f"It is {TOKEN}"))
    with client_of(serve(*options)) as client:
        assert "It is [token removed]" in client.get("knownfix/posts.json").text


def test_the_printed_key_opens_the_database_itself_and_others_get_a_copy(serve, database, environment):  # fmt: skip
    store(database, topic(7, "My token", f"It is {TOKEN}"))
    server = serve()
    own_link = server.stderr.readline().split()[-1]
    with client_of(server, follow_redirects=True) as owner, client_of(server) as visitor:
        assert owner.get(own_link).url == server.url
        assert TOKEN in owner.get("knownfix/posts.json").text
        assert not list(Path(environment["TMPDIR"]).iterdir())
        visitor.cookies = dict.fromkeys(owner.cookies, "old")
        assert "It is [token removed]" in visitor.get("knownfix/posts.json").text
        assert "set-cookie" not in visitor.get("?key=é").headers


def test_a_working_database_in_a_folder_is_no_publication(serve, database):
    store(database, STAFF_TOPIC)
    with client_of(serve(".")) as client:
        assert client.get("/").status_code == 200
        assert leaking(client) == []


def test_a_working_database_in_a_read_only_folder_cannot_be_downloaded(database, monkeypatch):
    monkeypatch.setattr(os, "access", lambda path, mode: False)  # root may write anywhere
    assert not make_datasette(database, {}).setting("allow_download")


@pytest.mark.parametrize("immutable", [False, True])
def test_plain_datasette_leaves_them_out_too(visit, database, immutable):
    store(database, STAFF_TOPIC)
    site = visit(immutables=[str(database)]) if immutable else visit(database)
    assert leaking(site) == []
    assert "Import fails" in site.get("/knownfix/threads.json").text


def test_members_see_private_threads_labelled(serve, database, tmp_path):
    store(database, STAFF_TOPIC)
    account = f"ada_password_hash: '{hash_password('tea', iterations=10)}'"
    (tmp_path / "ours.yml").write_text(f"allow: {{id: ada}}\nplugins: {{datasette-auth-passwords: {{{account}}}}}")  # fmt: skip
    server = serve("-m", "ours.yml")
    with client_of(server) as stranger, client_of(server, auth=("ada", "tea")) as member:
        assert {stranger.get(path).status_code for path in PATHS} == {403}
        page = member.post("/-/similar", data={"text": ERROR}).text
    assert "Feed the narwhal." in page
    assert '<span class="badge bad">private</span>' in page


@pytest.mark.parametrize(
    "rule",
    [
        "allow: {unauthenticated: true, id: '*'}",
        "{allow: false, databases: {knownfix: {allow: true}}}",
        "databases: {knownfix: {tables: {links: {allow: {id: ada}}}}}",
    ],
)
def test_a_rule_that_lets_strangers_in_shows_no_private_thread(serve, database, tmp_path, rule):
    store(database, STAFF_TOPIC)
    (tmp_path / "ours.yml").write_text(rule)
    server = serve("-m", "ours.yml")
    with client_of(server) as client:
        assert client.get("/-/browse").status_code == 200
        assert leaking(client) == []


def test_a_rule_on_passages_closes_the_lookups_that_quote_them(visit, database, metadata):
    metadata["databases"]["knownfix"]["tables"]["passages"] = {"allow": {"id": "ada"}}
    assert visit(database).get("/-/similar.json?text=disk").status_code == 403


def test_a_tables_rule_closes_the_lists_of_tables_too(visit, database, metadata):
    assert "threads" in visit(database).get("/.json").text
    metadata["databases"]["knownfix"]["tables"]["posts"]["allow"] = {"id": "ada"}
    site = visit(database)
    assert {site.get(path).status_code for path in ("/.json", "/.jsono", "/-/databases.json")} == {403}  # fmt: skip


@pytest.mark.parametrize(
    ("metadata", "line", "cause"),
    [
        ("databases: {fixes: {allow: false}}", 1, "a rule for fixes,"),
        ("databases: {knownfix: {tables: {Posts: {allow: false}}}}", 1, "a rule for knownfix/Posts,"),
        ("databases: [knownfix]", 1, "`databases` must have names"),
        ("databases:\n  knownfix:\n    threads:\n      allow: {id: ada}", 4, "under `databases/knownfix/threads`"),
        ("databases:\n  allow: {id: ada}", 2, "under `databases`"),
        ("title: Ours\ntables:\n  posts:\n    allow: false", 4, "under `tables/posts`"),
        ("title: Ours\nallow:\nid: ada", 2, "indented below it"),
        ("allow:\n  id:ada", 1, "indented below it"),
        ("allow: [root]", 1, "indented below it"),
        ("allow:\n  - id: ada", 1, "indented below it"),
        ("allow: {id: [{name: ada}]}", 1, "indented below it"),
        ("allow: 'false'", 1, "indented below it"),
        ("allow_sql: [root]", 1, "indented below it"),
        ("permissions:\n  view-instance: {id: ada}", 1, "ignores `permissions`"),
        ("title: Ours\r\nAllow: {id: ada}\r\n", 2, "ignores `Allow`"),
        ("allowed: {id: ada}", 1, "ignores `allowed`"),
        ("plugins:\n  datasette-auth-passwords:\n    allow: {id: ada}", 3, "under `plugins/"),
        ("description: >-\n  Ours.\n  allow:\n    id: ada", 1, "part of `description`"),
        ("databases: {knownfix: {allow: false}}\ndatabases: {knownfix: {title: A}}", 2, "second `databases`"),
        ('{\n\t"title": "Ours",\n\t"allow": ["ada"]\n}', 3, "indented below it"),
    ],
)  # fmt: skip
def test_a_rule_that_would_not_hold_is_refused_by_its_line(call, database, tmp_path, metadata, line, cause):  # fmt: skip
    (tmp_path / "ours.yml").write_text(metadata)
    done = call("serve", "--port", 0, "-m", "ours.yml")
    assert done.returncode == 2
    assert f"ours.yml, line {line}: " in done.stderr
    assert cause in done.stderr


@pytest.mark.parametrize("home", ["/", "/help/"])
@pytest.mark.parametrize("page", ["-/thread/1", "-/similar?text=no+space%3A+100%25&fixed=1"])
def test_signing_in_leads_to_the_page_that_was_asked_for(visit, database, metadata, home, page):
    account = {"ada_password_hash": hash_password("tea", iterations=10)}
    metadata |= {"allow": {"id": "ada"}, "plugins": {"datasette-auth-passwords": account}}
    site = visit(database, settings={"base_url": home})
    assert site.get(home + page, headers={"Accept": "text/html"}).status_code == 403
    token = site.page(f"{home}-/login").select_one("[name=csrftoken]")["value"]
    for password in "coffee", "tea":
        form = {"username": "ada", "password": password, "csrftoken": token}
        response = site.request("POST", f"{home}-/login", data=form)
    assert response.headers["location"] == home + page
    assert "knownfix_asked" not in site.client.cookies


@pytest.mark.parametrize("change", ["private", "hide", "addition"])
def test_a_slow_copy_never_leaves_what_was_withdrawn_on_show(visit, database, monkeypatch, change):
    store(database, STAFF_TOPIC, topic(8, "A question", "Hello.", "A tapir."))
    site, release = visit(database), threading.Event()
    assert "tapir" in site.get("/knownfix/posts.json").text

    def write_slowly(*arguments):
        release.wait(60)
        return write_public_copy(*arguments)

    monkeypatch.setattr("knownfix.web.public_copy._LONGEST_WAIT_SECONDS", 0)
    monkeypatch.setattr("knownfix.share.public_copy.write_public_copy", write_slowly)
    if change == "hide":
        mark(database, "https://forum.example.org/t/topic/8/2", "hide")
    else:
        store(database, topic(8, "A question", "Hello.", "A tapir.", "More.", private=change == "private"))  # fmt: skip
    responses = [site.get(path) for path in ("/", "/.json", "/-/thread/8", "/knownfix/posts.json")]
    release.set()
    expected = (200, None) if change == "addition" else (503, "60")
    assert {(one.status_code, one.headers.get("retry-after")) for one in responses} == {expected}
    monkeypatch.setattr("knownfix.web.public_copy._LONGEST_WAIT_SECONDS", 60)
    assert ("tapir" in site.page("/knownfix/posts").text) == (change == "addition")
