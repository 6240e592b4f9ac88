"""The plain pages that `knownfix publish --url` writes."""

import re
import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest
from bs4 import BeautifulSoup
from support.databases import store
from support.loopback import Site
from support.site_threads import FORUM, NO_YAML, UNSOLVED, fenced, topic

FIX = "Run `pip install PyYAML`. <script>alert(1)</script> Or write to mara@example.org."
SOLVED = topic(5, "No yaml <b>here</b>", fenced(NO_YAML), FIX, accepted=2)
AGAIN = topic(6, "Import fails", fenced(NO_YAML), day="2025-01-01")
UNANSWERED = [topic(number, "Lens", fenced(UNSOLVED)) for number in (7, 8)]


@pytest.fixture
def host():
    with Site({}) as site:
        yield f"{site.url}/help"


@pytest.fixture
def publish(db_path, call, host, tmp_path):
    store(db_path, SOLVED, AGAIN, *UNANSWERED)

    def published(*options):
        done = call("publish", "site", "--url", host, *options)
        assert done.returncode == 0, done.stderr
        return tmp_path / "site"

    return published


def page(file):
    return BeautifulSoup(file.read_text("utf-8"), "lxml")


def listed(folder):
    return {link.text: link["href"] for link in page(folder / "index.html").select(".rows a")}


def all_text(folder):
    return "".join(file.read_text("utf-8") for file in folder.rglob("*.html"))


def test_an_answered_problem_has_a_page_that_needs_no_server(publish, host):
    folder = publish()
    [(title, path)] = listed(folder).items()
    shown = page(folder / path)
    assert title == shown.h1.text == NO_YAML
    assert "pip install PyYAML" in shown.select_one(".remedy").text
    assert shown.select_one(".remedy bdi").text == "maintainer"
    assert {SOLVED.posts[1].url, AGAIN.url} <= {link["href"] for link in shown.select("a")}
    assert not shown.select("script, b")
    local = [tag["href"] for tag in shown.select("[href]") if "://" not in tag["href"]]
    assert local and all((folder / "faq" / href).is_file() for href in local)
    addresses = re.findall("<loc>(.*?)</loc>", (folder / "sitemap.xml").read_text())
    assert addresses == [f"{host}/", shown.select_one("[rel=canonical]")["href"]]
    assert addresses[1] == f"{host}/{path}"


def test_a_remedy_names_its_licence(publish, db_path):
    with closing(sqlite3.connect(db_path)) as conn, conn:
        conn.execute("UPDATE sources SET licence = 'CC BY-SA 4.0'")
    folder = publish()
    assert "CC BY-SA 4.0" in page(folder / listed(folder)[NO_YAML]).select_one(".remedy").text


def test_a_note_has_the_page_of_its_problem(publish, call, tmp_path):
    note = f'---\ntitle: Bad lens\nerrors: ["{UNSOLVED}"]\n---\nUpgrade **lenskit**.\n'
    (tmp_path / "lens.md").write_text(note)
    call("add", "lens.md")
    folder = publish()
    assert listed(folder)["Bad lens"] == "faq/note-lens.html"
    shown = page(folder / "faq/note-lens.html")
    assert (shown.select_one(".note strong").text, len(shown.select(".threads li"))) == (
        "lenskit",
        2,
    )


def test_an_address_outlasts_a_new_slug_and_an_older_thread(publish, db_path):
    path = listed(publish())[NO_YAML]
    store(db_path, replace(SOLVED, url=f"{FORUM.url}/t/solved-no-yaml/5", title="[SOLVED] No yaml"))
    assert listed(publish())[NO_YAML] == path
    store(db_path, topic(2, "From the archive", fenced(NO_YAML), day="2019-01-01"))
    folder = publish()
    redirect = page(folder / path).select_one("[http-equiv=refresh]")["content"]
    assert redirect == f"0; url=../{listed(folder)[NO_YAML]}"


def test_nothing_private_is_on_a_page_or_stays_on_one(publish, db_path):
    store(db_path, topic(9, "Zebrafish Ltd", fenced(NO_YAML), private=True))
    text = all_text(publish())
    assert "PyYAML" in text and "Zebrafish" not in text and "mara@" not in text
    store(db_path, replace(SOLVED, private=True))
    assert "PyYAML" not in all_text(publish())


@pytest.mark.parametrize("options", [[], ["--members", "--url"]])
def test_the_pages_go_without_an_address_or_for_members(publish, call, host, tmp_path, options):
    folder = publish()
    (folder / "metadata.yml").unlink()
    assert call("publish", "site", *options, *[host] * bool(options)).returncode == 0
    assert not [*tmp_path.rglob("*.html"), *tmp_path.rglob("sitemap.xml"), *tmp_path.rglob("faq")]


def test_the_publishers_own_files_and_title_stay(publish):
    folder = publish()
    path = listed(folder)[NO_YAML]
    (folder / "metadata.yml").write_text("title: Lenskit\n")
    for own in ("index.html", "faq/about.html"):
        (folder / own).write_text("Mine")
    publish()
    assert (folder / "index.html").read_text() == (folder / "faq/about.html").read_text() == "Mine"
    assert page(folder / path).title.text == f"{NO_YAML} · Lenskit FAQ"
