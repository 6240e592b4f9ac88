"""Permissions, hostile text, oversized bodies and slow or failing lookups."""

import asyncio
import shutil
import threading

import pytest
from support.databases import store
from support.site_threads import DISK_FULL, LOG, error_page, fenced, thread_page, topic

from knownfix import DatabaseError, KnowledgeBase
from knownfix.markup import typeset
from knownfix.model.thread import Source

ONLY_ROOT = {"id": "root"}
HOSTILE = """"'><img src=x onerror=alert(1)></textarea><script>alert(1)</script>{{ 1234*2 }}"""


def pages_of(database, line=DISK_FULL, title="Export stops halfway"):
    ours = ["/", "/-/similar?text=space", "/-/browse", "/-/reports", "/-/triage?period=all"]
    return [*ours, error_page(database, line), thread_page(database, title)]


@pytest.mark.parametrize(
    ("level", "name"),
    [
        *((level, "knownfix") for level in ("instance", "database", "threads", "posts", "notes")),
        *((level, "other") for level in ("database", "errors")),
    ],
)
def test_every_route_honours_permissions(visit, metadata, community, tmp_path, level, name):
    section = metadata["databases"]["knownfix"]
    wider = {"instance": metadata, "database": section}
    (wider.get(level) or section["tables"].setdefault(level, {}))["allow"] = ONLY_ROOT
    database = shutil.copy(community, tmp_path / f"{name}.db")
    site = visit(immutables=[str(database)])

    def statuses():
        raw = ["", ".db", ".csv?sql=select+1", "/signatures", "/fixes_fts.json", "/links.csv"]
        paths = [*pages_of(database), "/-/similar.json?text=space", *(f"/{name}{end}" for end in raw)]  # fmt: skip
        paths.append(f"/~{ord(name[0]):x}{name[1:]}/signatures")  # the same name, spelled otherwise
        gets = [site.get(path, follow_redirects=True) for path in paths]
        return {response.status_code for response in [*gets, site.paste(LOG), site.ask(text=LOG)]}

    assert statuses() == {403}
    assert site.ask(text=LOG).json().keys() == {"ok", "error", "status"}
    site.client.cookies.set("ds_actor", site.datasette.sign({"a": ONLY_ROOT}, "actor"))
    assert statuses() == {200}


def test_a_rule_on_a_lesser_table_closes_sql_and_the_download(visit, metadata, database):
    metadata["databases"]["knownfix"]["tables"]["links"]["allow"] = ONLY_ROOT
    site = visit(immutables=[str(database)])
    for closed in "/links", ".db", "?sql=select+1", "/threads?_where=1":
        assert site.get(f"/knownfix{closed}").status_code == 403
    assert site.get("/knownfix/threads").status_code == site.paste(LOG).status_code == 200


def test_hostile_text_stays_text_on_every_page(visit, db_path):
    error = f"ValueError: bad frame {HOSTILE}"
    answer = f"`{HOSTILE}` [here](javascript:alert(1)) https://example.org/{HOSTILE}\n\n{fenced(HOSTILE)}"
    hostile = {"author": HOSTILE, "tags": (HOSTILE,), "category": HOSTILE}
    places = {
        "url": "javascript:alert(1)",
        "source": Source(HOSTILE, "text", "javascript:alert(1)"),
    }
    store(db_path, topic(1, HOSTILE, fenced(error), answer, accepted=2, **hostile, **places))
    site = visit(db_path)
    tables = [f"/knownfix/{name}" for name in ("threads", "posts", "errors", "fixes", "sources")]
    pages = [site.page(path) for path in pages_of(db_path, "bad frame", HOSTILE) + tables]
    pages += [site.paste(f"{error}\nKeyError: {HOSTILE}").page, site.paste("x", after=HOSTILE).page]
    for page in pages:
        assert HOSTILE in page.text
        assert "2468" not in page.text
        assert not page.select("[onerror], a[href^=javascript], script:-soup-contains(alert)")


def test_a_command_shows_no_character_that_hides_or_reorders_it():
    assert typeset.code("rm \u202e-rf\x1b[8m x\r") == "rm -rf[8m x"


def test_all_addresses_are_under_base_url_and_nothing_loads_from_elsewhere(visit, database):
    site = visit(database, settings={"base_url": "/help/"})
    site.client.cookies.set("theme", "dark")
    paths = [*pages_of(database), "/knownfix/posts/1", "/knownfix/threads"]
    pages = [site.page(f"/help{path}") for path in paths]
    pages.append(site.request("POST", "/help/-/similar", data={"text": LOG}).page)
    loaded = {tag.get("src") or tag["href"] for p in pages for tag in p.select("[src], link[rel=stylesheet], link[rel=icon]")}  # fmt: skip
    followed = {tag.get("action") or tag["href"] for p in pages for tag in p.select("form, a[href^='/']")}  # fmt: skip
    assert len(loaded) > 3
    assert [address for address in loaded | followed if not address.startswith("/help/")] == []
    assert {site.get(address).status_code for address in loaded} == {200}


@pytest.mark.parametrize("path", ["/-/similar", "/-/similar.json"])
@pytest.mark.parametrize(("headers", "megabytes_read"), [({}, 9), ({"Content-Length": "99000000"}, 0)])  # fmt: skip
def test_an_oversized_body_is_refused_without_being_read(site, path, headers, megabytes_read):
    sent = []

    async def chunks():
        for _ in range(99):
            sent.append(1)
            yield b"x" * 2**20

    site.client.cookies.set("theme", "dark")
    response = site.request("POST", path, content=chunks(), headers=headers)
    assert response.status_code == 413
    assert "8 MB" in response.text
    assert len(sent) == megabytes_read


def test_a_form_that_is_not_url_encoded_is_told_so(site):
    assert site.request("POST", "/-/similar", files={"text": LOG.encode()}).status_code == 415
    assert site.request("POST", "/-/similar", content="a=1&" * 1000).status_code == 400


def test_slow_logs_do_not_hold_up_other_visitors(site, monkeypatch):
    similar, started, finish = KnowledgeBase.similar, threading.Event(), threading.Event()

    def stalling(known, text, **options):
        if text != LOG:
            started.set()
            assert finish.wait(60)
        return similar(known, text, **options)

    async def rush():
        def post(text):
            return site.client.post("/-/similar.json", json={"text": text})

        slow = [asyncio.create_task(post("waiting\n" * 10_000)) for _ in range(10)]
        await asyncio.to_thread(started.wait, 60)
        quick = [await post(LOG), await site.client.get("/knownfix/threads")]
        assert not any(task.done() for task in slow)
        finish.set()
        return quick + await asyncio.gather(*slow)

    site.page("/")  # the site starts, and looks up its samples
    monkeypatch.setattr(KnowledgeBase, "similar", stalling)
    assert {response.status_code for response in site.run(rush())} == {200}


@pytest.mark.parametrize("bug", [RuntimeError, KeyError])
def test_a_bug_is_logged_without_the_paste(site, monkeypatch, capfd, caplog, bug):
    def failing(known, text, **options):
        raise bug(text)

    site.page("/")  # the site starts, and looks up its samples
    monkeypatch.setattr(KnowledgeBase, "similar", failing)
    assert site.paste(LOG).status_code == 500
    assert site.ask(text=LOG).json()["status"] == 500
    assert f"{bug.__name__} in lookup_json" in caplog.text
    assert "in failing" in caplog.text
    assert "hunter2" not in caplog.text + "".join(capfd.readouterr())


def test_a_damaged_database_is_reported_without_its_path(site, database, monkeypatch):
    def failing(known, text, **options):
        raise DatabaseError(f"{database} is damaged.")

    monkeypatch.setattr(KnowledgeBase, "similar", failing)
    assert site.ask(text=LOG).json() == {
        "ok": False,
        "error": "The file is damaged.",
        "status": 503,
    }
