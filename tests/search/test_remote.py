"""`similar --url`: what is sent to a site, and what is made of its reply."""

import json
import re
import socket

import pytest
from support.communities import ERROR, QUESTION, topic
from support.databases import store
from support.loopback import BAD_GATEWAY, BOT_CHECK, DROPPED, Reply, Site

from knownfix.exceptions import FetchError, InputError
from knownfix.search import remote
from knownfix.search.remote import RemoteSite

ROUTE = "/-/similar.json"
TOKEN = "ghp_" + "zq9xw8" * 6
LOG = f"Deploying project narwhal\n{ERROR}\nCleaning up narwhal\n"
RESULT = {
    "thread_id": 1, "url": "https://forum.example.org/t/1", "title": "Import fails",
    "source": "forum", "created_at": "", "score": 1, "match": "same",
}  # fmt: skip


def answer(**changes):
    return {"errors": [], "advice": [], "results": [RESULT | changes]}


def ask(url):
    with RemoteSite(url) as site:
        return site.similar(LOG)


def test_only_the_errors_are_sent_and_without_secrets(call):
    log = f"{LOG}PermissionError: {TOKEN} is not valid for asker@example.org\nBye, narwhal\n"
    with Site({ROUTE: answer(offered=True)}) as site:
        asked = call("similar", "--url", site.url, "--fixed", "-n", "2", stdin=log)
    [request] = site.requests
    assert (asked.returncode, request.target) == (0, ROUTE)
    assert json.loads(request.body) == {
        "text": f"{ERROR}\n\nPermissionError: [token removed] is not valid for [address removed]",
        "limit": 2,
        "fixed": True,
    }


def test_what_a_members_site_calls_private_is_labelled_and_not_passed_on(call):
    with Site({ROUTE: answer(offered=True, private=True) | {"verdict": "reported"}}) as site:
        assert "private · " in call("similar", "--url", site.url, ERROR).stdout
        assert call("similar", "--url", site.url, "--format", "markdown", ERROR).stdout == ""


def test_versions_are_compared_here_and_never_sent():
    fix = {"url": "u", "text": "t", "evidence": "merged", "confidence": 1, "fixed_in": "2.4"}
    remedy = fix | {"chance": 0.9, "threads": [RESULT["url"]], "source": "tools/widget"}
    reply = answer(source="tools/widget", fix=fix, offered=True) | {"advice": [remedy]}
    with Site({ROUTE: reply}) as site, RemoteSite(site.url) as asked:
        [advice] = asked.similar(LOG, have=["widget=2.1"]).advice
    assert (advice.release, json.loads(site.requests[0].body)) == ("upgrade", {"text": ERROR})


@pytest.mark.parametrize("reply", [{}, {"verdict": "reported"}], ids=["0.1.0", "0.2.0"])
def test_an_older_site_gets_one_message(call, reply):
    with Site({ROUTE: {"errors": [], "results": [RESULT]} | reply}) as site:
        asked = call("similar", "--url", site.url, ERROR)
    assert (asked.returncode, asked.stdout, asked.stderr.count("\n")) == (2, "", 1)
    assert "runs an older knownfix: ask its maintainers to upgrade it" in asked.stderr


def test_a_site_says_what_it_searched():
    searched = [{"source": "forum", "threads": 12, "until": "", "sections": 0}]
    reply = answer() | {"verdict": "unknown", "advice": [], "searched": searched}
    with Site({ROUTE: reply}) as site:
        assert ask(site.url).to_json()["searched"] == searched


def test_a_long_message_is_sent_whole():
    message = "ValueError: " + "not this one, " * 25 + "but that"
    with Site({ROUTE: answer()}) as site, RemoteSite(site.url) as asked:
        asked.similar(message)
    assert json.loads(site.requests[0].body) == {"text": message}


def test_without_an_error_nothing_is_sent(call):
    with Site() as site:
        asked = call("similar", "--url", site.url, stdin="Deploying project narwhal\n")
    assert (asked.returncode, asked.stdout, site.requests) == (1, "", [])
    assert "nothing was sent" in asked.stderr


def test_a_published_site_answers_as_its_database(call, start, db_path):
    store(db_path, topic(1, QUESTION, "<p>Install it.</p>", accepted=2))
    call("publish", "site")
    server = start("serve", "site", "--port", "0", "--base-url", "/help/")
    url = re.search(r"http://\S+", server.stderr.readline().decode())[0]
    for form in ("text", "json", "markdown"):
        local = call("similar", "--format", form, stdin=f"\n\n{ERROR}")
        assert call("similar", "--format", form, "--url", url, stdin=f"\n\n{ERROR}").stdout == local.stdout  # fmt: skip
    assert "No source is called" in call("similar", "--url", url, "--source", "x1", ERROR).stderr


@pytest.mark.parametrize(
    "spelling", ["http://{}/help", "{}/help/", "http://{}/help/-/similar?text=a", " http://{}/help/-/similar.json"]
)  # fmt: skip
def test_any_page_names_the_site(spelling):
    with Site({f"/help{ROUTE}": answer(added_later=1)}) as site:
        assert ask(spelling.format(site.host)).results[0].title == "Import fails"


@pytest.mark.parametrize("url", ["ftp://example.org", "http://", "http://[bad", "/a/file.db"])
def test_what_is_no_site_is_refused(url):
    with pytest.raises(InputError, match="takes a site's address"):
        RemoteSite(url)


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        (Reply("Not found", 404), "does not answer as a knownfix site"),
        (Reply("Method not allowed", 405), "does not answer as a knownfix site"),
        (BOT_CHECK, "does not answer as a knownfix site"),
        (Reply("[" * 100_000), "does not answer as a knownfix site"),
        ({"ok": True}, "does not answer as a knownfix site"),
        (answer(title=None), "does not answer as a knownfix site"),
        (answer(match="perfect"), "does not answer as a knownfix site"),
        (answer(score=10**400), "does not answer as a knownfix site"),
        (answer(chance=float("nan")), "does not answer as a knownfix site"),
        (answer(fix={"url": 1}), "does not answer as a knownfix site"),
        (BAD_GATEWAY, "HTTP 502"),
        (Reply({"error": "Too\nmany."}, 429), "refused the lookup: Too many"),
        (Reply("", 307, {"Location": f"http://127.0.0.1/new{ROUTE}"}), "redirects to http://127.0.0.1/new:"),
        (DROPPED, "cannot be reached"),
        (Reply(b" " * (9 << 20)), "larger than the limit"),
    ],
)  # fmt: skip
def test_a_wrong_reply_gets_one_sentence_and_no_second_request(reply, reason):
    with Site({ROUTE: reply}) as site, pytest.raises(FetchError, match=reason):
        ask(site.url)
    assert len(site.requests) == 1


def test_a_silent_site_is_given_up_on(monkeypatch):
    monkeypatch.setattr(remote, "_WAIT_SECONDS", 0.1)
    with socket.create_server(("127.0.0.1", 0)) as silent, pytest.raises(FetchError, match="time"):
        ask(f"127.0.0.1:{silent.getsockname()[1]}")


def test_a_reply_cannot_drive_the_terminal(run):
    with Site({ROUTE: answer(title="a\x1b]0;b\x07\ud800", line="\x1b[2J")}) as site:
        asked = run("similar", "--url", site.url, ERROR)
    assert "   a]0;b?" in asked.stdout
    assert "\x1b" not in asked.stdout
