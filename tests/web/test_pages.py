"""The pages of the sources, an error, a note and a thread."""

from dataclasses import replace

import pytest
from support.databases import store
from support.issues import FULL_DISK, add_issues, failing, issue, solved
from support.notes import write_note
from support.pastes import find_errors
from support.site_threads import (
    DISK_FULL,
    EXPORT,
    LIST,
    NO_YAML,
    UNSOLVED,
    error_page,
    fenced,
    mark,
    thread_page,
    topic,
)

from knownfix import KnowledgeBase
from knownfix.model.thread import Source
from knownfix.search.remote import RemoteSite
from knownfix.store.connection import writable
from knownfix.store.derived import signature_id
from knownfix.web.pages import chart_of


def texts(page, selector):
    return [" ".join(found.text.split()) for found in page.select(selector)]


def test_an_error_page_gathers_fixes_variants_threads_and_dates(site, database):
    mounts = [f"OSError: cannot lock /mnt/{disk}/photos.db" for disk in ("a", "b", "b")]
    store(
        database,
        topic(7, "Guess", fenced(mounts[0]), "Remount it:\n\n```\nmount -a\n```", "That fixed it, thanks!"),
            topic(8, "Sure", fenced(mounts[1]), "Stop the other copy.", accepted=2, day="2024-05-01"),
            topic(9, "Open", fenced(mounts[2]), day="2024-05-09"),
    )  # fmt: skip
    page = site.page(error_page(database, mounts[0]))
    assert set(texts(page, ".card h3")) == {"Sure", "Guess"}
    assert texts(page, ".rows code") == [mounts[1], mounts[0]]
    assert texts(page, ".variants mark") == ["mnt/b", "mnt/a"]
    assert texts(page, "#threads + ul a") == ["Open", "Sure", "Guess"]
    assert texts(page, ".chart rect") == ["2024-03: 1 report", "2024-05: 2 reports"]


def test_a_fix_that_a_duplicate_borrows_is_shown_once_under_its_own_thread(site, database):
    page = site.page(error_page(database, DISK_FULL))
    assert texts(page, ".card h3").count("Export stops halfway") == 1
    assert "Export cannot write" not in texts(page, ".card h3")


@pytest.mark.parametrize(
    ("first", "unit", "bars"),
    [("2024-06", "month", 12), ("2020-01", "quarter", 18), ("2005-01", "year", 20), ("0001-01", "year", 73)],
)  # fmt: skip
def test_a_chart_keeps_its_bars_few(first, unit, bars):
    chart = chart_of([f"{first}-01T00:00:00Z", "2024-06-15T00:00:00Z", ""])
    assert (chart.unit, len(chart.bars)) == (unit, bars)
    assert chart.bars[-1].label.startswith("2024")


def test_there_is_no_chart_without_dates():
    assert chart_of([""]) is None


def test_a_thread_page_folds_marks_and_credits(site, database):
    with writable(database) as db:
        db.execute("UPDATE sources SET licence = 'CC BY-SA 4.0'")
    page = site.page(thread_page(database, "Export stops halfway"))
    assert texts(page, "#post-1 details:not([open]) mark.error-line") == [DISK_FULL]
    assert page.select_one("#post-1 .error-link")["href"] == error_page(database, DISK_FULL)
    assert texts(page, "#post-2 details:not([open]) blockquote") == ["It stops with"]
    assert texts(page, "#post-2.has-fix .facts .badge") == ["accepted answer"]
    assert "CC BY-SA 4.0" in page.select_one(".credit").text
    assert page.select_one(f".credit a[href='{EXPORT.url}']")
    assert texts(page, "h2:-soup-contains(Duplicates) + ul a") == ["Export cannot write"]
    assert "Backup dies at night" in texts(page, "h2:-soup-contains(similar) + ul a")


def test_a_duplicate_points_to_its_original_and_shows_its_fix(site, database):
    page = site.page(thread_page(database, "Export cannot write"))
    assert texts(page, ".notice a") == ["Export stops halfway"]
    assert "export TMPDIR" in page.select_one(".fix").text


def test_an_address_that_is_not_on_the_web_is_no_link(site, database):
    for page in site.page(thread_page(database, "Import fails")), site.paste(NO_YAML).page:
        assert "pip install PyYAML" in page.text
        assert not page.select("a[href^='mid:']")
        assert "Message-ID: <import@lists.example.org>" in page.text


def test_every_fix_of_an_error_can_be_reached(site, database):
    error = "KeyError: 'shutter_speed'"
    store(database, *(topic(n, f"Shutter {n}", fenced(error), f"Set it to {n}.", accepted=2) for n in range(10, 35)))  # fmt: skip
    first = site.page(error_page(database, error))
    assert "25 known fixes" in first.text
    second = site.page(first.select_one(".pager a")["href"])
    assert len({*texts(first, ".card h3"), *texts(second, ".card h3")}) == 25


def test_an_error_and_its_fix_name_each_other(site, database):
    page = site.page(thread_page(database, "Export stops halfway"))
    assert texts(page, "#post-1 .fixed-at") == ["Accepted answer: post #2"]
    assert texts(page, "#post-2 .error-link") == [f"fixes {DISK_FULL}"]


def test_a_fix_that_was_reported_to_fail_is_not_green(site, database):
    with writable(database) as db:
        db.execute("UPDATE fixes SET objection = 'It fails again.', known = 0")
    page = site.page(thread_page(database, "Export stops halfway"))
    assert texts(page, "#post-2 .facts .badge") == ["reported not to work"]
    assert not page.select(".fix.good, .post.good, .fixed-at")


def test_a_reply_names_the_post_that_it_answers(site, database):
    thread = topic(7, "Nested", "Why?", "Because.", "Other.", "Really?", source=Source("acme/reel", "github"))  # fmt: skip
    store(database, replace(thread, posts=(*thread.posts[:3], replace(thread.posts[3], reply_to="2"))))  # fmt: skip
    page = site.page(thread_page(database, "Nested"))
    assert texts(page, ".post.nested .parent") == ["in reply to #2 maintainer"]


def test_categories_and_tags_can_be_found_from_the_home_page(site, database):
    store(database, topic(7, "Gate", "Why?", category="Hardware"))
    browse = site.page(site.page("/").find("a", string="All categories and tags")["href"])
    counts = {
        link.text: len(site.page(link["href"]).select("tbody tr"))
        for link in browse.select(".subjects a")
    }
    assert counts == {"Hardware 1": 1, "disk 2": 2, "export 1": 1}


def test_an_old_address_leads_on_or_says_that_its_error_is_gone(site, database):
    error, thread = error_page(database, DISK_FULL), thread_page(database, "Export stops halfway")
    ids = [int(path.rpartition("/")[2]) for path in (error, thread)]
    with writable(database) as db:
        db.execute("INSERT INTO moved_errors VALUES (7, ?1, ?2), (8, NULL, ?2)", ids)
    moved, gone = site.get("/-/error/7"), site.get("/-/error/8")
    assert (moved.status_code, moved.headers["location"]) == (301, error)
    assert (gone.status_code, gone.page.select_one(".lede a")["href"]) == (410, thread)


def test_the_addresses_of_a_merged_thread_lead_to_the_one_that_has_its_posts(site, database):
    def mail(key):
        thread = topic(0, key, "Why?", source=LIST, url=key, partial=True, aliases=(key,))
        return replace(thread, key=key, posts=(replace(thread.posts[0], key=key),))

    mails = [mail(f"mid:{n}@example.org") for n in (7, 8, 9)]
    store(database, *mails[:2])
    before = {thread_page(database, sent.title) for sent in mails[:2]}
    store(database, replace(mails[2], aliases=tuple(sent.url for sent in mails)))
    for start in "/-/thread", "/knownfix/threads":
        reached = [site.get(path.replace("/-/thread", start), follow_redirects=True) for path in before]  # fmt: skip
        assert len({response.url for response in reached if response.is_success}) == 1
        assert sorted(len(response.history) for response in reached) == [0, 1]


def test_a_long_thread_comes_in_pages_and_links_reach_the_right_one(site, database):
    store(database, topic(7, "Long", *["Any news?"] * 249, "Use a cable.", accepted=250))
    first = site.page(thread_page(database, "Long"))
    assert len(first.select(".post")) == 200
    second = site.page(first.find("a", string="Read post #250 in the thread")["href"])
    assert "Use a cable." in second.find(id="post-250").text


def test_a_moderators_word_shows_at_once(site, database):
    path = thread_page(database, "Export stops halfway")
    assert "watches" in site.page(path).text
    mark(database, f"{EXPORT.url}/3", "hide")
    mark(database, f"{EXPORT.url}/2", "fix")
    page = site.page(path)
    assert "watches" not in page.text
    assert "moderator" in page.select_one(".fix").text
    mark(database, f"{EXPORT.url}/2", "not_fix")
    assert texts(site.page(path), "#post-2 .badge") == ["marked as not a fix by a moderator"]


def test_an_error_page_puts_a_moderators_fix_first_and_suggestions_last(site, database):
    told = "Empty the bin:\n\n```\nrm -r bin\n```", "That fixed it!"
    store(database, topic(7, "Marked", fenced(DISK_FULL), "Buy a disk."), topic(8, "Told", fenced(DISK_FULL), *told))  # fmt: skip
    mark(database, "https://forum.example.org/t/7/2", "fix")
    with writable(database) as db:
        db.execute("UPDATE fixes SET evidence = 'suggested', known = 0 WHERE evidence = 'accepted'")
    titles = texts(site.page(error_page(database, DISK_FULL)), ".card h3")
    assert (titles[0], titles[-1]) == ("Marked", "Export stops halfway")


@pytest.mark.parametrize(
    "path",
    [
        "/-/thread/999",
        "/-/error/999",
        "/-/error/abc",
        "/knownfix/fixes/9",
        "/-/thread/" + "9" * 30,
        "/nothing",
    ],
)
def test_what_is_not_there_is_a_404(site, path):
    response = site.get(path)
    assert response.status_code == 404
    assert "Database not found" not in response.text
    assert response.page.select_one("main a[href='/-/similar']")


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
    assert not note.select("script, [onerror]")
    assert [image["src"] for image in note.select("img")] == ["https://example.org/pixel.png"]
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


def test_a_note_for_one_source_is_on_the_page_of_an_error_that_two_have(db_path, tmp_path, visit):
    other = failing(2, NO_YAML, repository="https://git.example.org/tools/gadget")
    add_issues(db_path, failing(1, NO_YAML), other)
    with KnowledgeBase(db_path) as known:
        known.add(write_note(tmp_path / "a.md", NO_YAML, source="git.example.org/tools/widget"))
    site = visit(db_path)
    page = site.page(f"/-/error/{signature_id(find_errors(NO_YAML)[0].signature)}")
    assert "For git.example.org/tools/widget" in page.select_one(".noted").text
    assert [bool(site.page(f"/-/thread/{n}").select(".noted")) for n in (1, 2)] == [True, False]


def test_a_notes_page_leads_on_to_all_its_threads(db_path, tmp_path, visit):
    add_issues(db_path, *(failing(n, NO_YAML if n < 206 else FULL_DISK) for n in range(1, 421)))
    with KnowledgeBase(db_path) as known:
        known.add(write_note(tmp_path / "a.md", NO_YAML))
    site = visit(db_path)
    onward = site.page("/-/note/a").select_one("[aria-label='Pages of threads'] a")["href"]
    assert len(site.page(onward).select("#threads + ul li")) == 5


def test_a_thread_opens_with_its_note(published):
    page = published.page("/-/thread/2")
    assert page.select(".noted a[href^='/-/note/']")
    assert "No known fix" not in page.text
    assert published.get("/-/note/none").status_code == 404


def test_a_shared_link_keeps_a_note_for_another_error_of_the_paste(published):
    pasted = published.paste(f"{UNSOLVED}\nlater, the disk is brimming\n").page
    assert UNSOLVED in pasted.select_one(".your-error").text
    shared = published.page(pasted.select_one("a.share")["href"])
    assert shared.h1.text == pasted.h1.text
    assert shared.select_one("#advice-1 .note strong")
    assert "For another of your errors" in shared.select_one("#advice-1 .matched").text


def test_a_client_gets_the_note(published, serve, tmp_path):
    with RemoteSite(serve(tmp_path / "site").url) as site:
        assert site.similar(FULL_DISK).results[0].fix.evidence == "note"


def test_a_site_of_documentation_alone_says_what_it_covers(visit, db_path, call, tmp_path):
    (tmp_path / "faq.md").write_text("# Lenses\n\nClean the lens with a dry cloth before use.\n")
    call("add", "faq.md", "--site", "https://docs.example.org")
    text = visit(db_path).page("/").text
    assert "1 section of documentation." in text
    assert "No threads yet" not in text


@pytest.mark.parametrize("number", [2, 3])
def test_a_hidden_reply_leaves_a_marker(site, database, number):
    mark(database, f"{EXPORT.url}/{number}", "hide")
    page = site.page(thread_page(database, EXPORT.title))
    assert [post["id"] for post in page.select("[id^=post-]")] == ["post-1", "post-2", "post-3"]
    assert page.select_one(f"#post-{number}").text == f"Post #{number} is hidden or left out."


def test_an_error_that_a_note_ignores_is_gone_and_not_unknown(site, database, call, tmp_path):
    page = error_page(database, UNSOLVED)
    assert call("add", write_note(tmp_path / "lens.md", UNSOLVED, ignore=True)).returncode == 0
    assert site.get(page).status_code == 410


def test_hiding_the_question_keeps_the_fix_that_its_asker_confirmed(site, database):
    replies = "Which version?", "Version 2.", "Run `pip install -U gate`, it opens again.", "Thanks, that fixed it!"  # fmt: skip
    thread = topic(8, "Gate jam", fenced("ValueError: the gate is jammed shut"), *replies)
    store(database, thread)
    mark(database, f"{thread.url}/1", "hide")
    assert "confirmed by" in site.page(thread_page(database, thread.title)).select_one(".fix").text
