"""Notes on the site."""

import pytest
from support.issues import FULL_DISK, NO_YAML, add_issues, failing, issue, solved
from support.notes import write_note
from support.site_threads import UNSOLVED

from knownfix import KnowledgeBase
from knownfix.extract.errors import find_errors
from knownfix.search.remote import RemoteSite
from knownfix.store.derived.errors import signature_id

BODY = """\
Make **room**, as [the guide](https://example.org/guide) says. Mail ann@corp.example.com.

```sh
rm -r <tmp>
```

<script>alert(1)</script> <img src=x onerror=alert(1)> [x](javascript:alert(1))
![seen](https://example.org/pixel.png)
"""


@pytest.fixture
def published(db_path, tmp_path, call, visit):
    threads = solved(1, FULL_DISK), issue(2, "My disk is brimming, help"), failing(3, NO_YAML)
    add_issues(db_path, *threads)
    with KnowledgeBase(db_path) as known:
        errors = "No space left on *", "disk is brimming"
        known.add(write_note(tmp_path / "full disk é.md", *errors, title="<b>Full", body=BODY))
    assert call("publish", tmp_path / "site").returncode == 0
    [copy] = (tmp_path / "site").glob("*.db")
    assert str(tmp_path).encode() not in copy.read_bytes()
    return visit(copy)


def test_a_paste_gets_the_note_with_its_markdown_made_safe(published):
    page = published.paste("the disk is brimming").page
    note = page.select_one("#advice-1 .note")
    assert (note.strong.text, note.pre.text) == ("room", "rm -r <tmp>")
    assert not note.select("script, img")
    assert all(link["href"].startswith("https://example.org/") for link in note.select("a"))
    assert "ann@corp" not in note.text
    for link in ("#advice-1 a.title", "a.share"):
        assert published.page(page.select_one(link)["href"]).select_one(".note strong")


def test_its_errors_have_one_page_with_all_their_threads(published):
    def page_of(line):
        return published.page(f"/-/error/{signature_id(find_errors(line)[0].signature)}")

    page = page_of(FULL_DISK)
    assert "<b>Full" in page.h1.text
    assert len(page.select("#threads + ul li")) == 2
    assert "export TMPDIR" in page.select_one("#fixes").text
    assert not page_of(NO_YAML).select(".note")


def test_a_thread_leads_to_its_note(published):
    assert published.page("/-/thread/2").select("a[href^='/-/note/']")
    assert published.get("/-/note/none").status_code == 404


def test_a_shared_link_keeps_a_note_for_another_error_of_the_paste(published):
    pasted = published.paste(f"{UNSOLVED}\nlater, the disk is brimming\n").page
    assert UNSOLVED in pasted.select_one(".your-error").text
    shared = published.page(pasted.select_one("a.share")["href"])
    assert shared.h1.text == pasted.h1.text
    assert shared.select_one("#advice-1 .note strong")
    assert "For another of your errors" in shared.select_one("#advice-1 .matched").text


@pytest.mark.parametrize(
    ("agent", "evidence"),
    [
        ("knownfix/0.1.0 (indexes errors and their fixes)", "moderator"),
        ("curl/8.5.0", "note"),
    ],
)
def test_only_the_first_client_gets_a_note_as_a_moderators_fix(published, agent, evidence):
    headers = {"User-Agent": agent, "Accept": "*/*"}
    reply = published.get("/-/similar.json", params={"text": FULL_DISK}, headers=headers)
    assert reply.json()["results"][0]["fix"]["evidence"] == evidence


def test_todays_client_gets_the_note(published, serve, tmp_path):
    with RemoteSite(serve(tmp_path / "site").url) as site:
        assert site.similar(FULL_DISK).results[0].fix.evidence == "note"
