"""A shared link shows what its sender saw, and holds nothing private."""

from urllib.parse import unquote_plus

import pytest
from httpx import URL
from support.databases import store
from support.site_threads import DISK_FULL, EXPORT, LOG, NO_YAML, fenced, mark, topic


def link_of(response):
    return response.page.select_one("a.share")["href"]


def seen_in(response):
    parts = "h1, .remedy, .threads li > a, .threads .facts"
    return [part.text for part in response.page.select(parts)]


def test_the_threads_and_their_order_are_the_senders_though_the_paste_decided_them(site, database):
    error = "ValueError: the reel has no leader"
    tools = {7: "splicer glue tape", 8: "projector lamp gate"}
    store(database, *(topic(n, words, f"{words}\n\n{fenced(error)}", f"Check the {words}.", accepted=2) for n, words in tools.items()))  # fmt: skip
    for words in tools.values():
        pasted = site.paste(f"{words} at /home/visitor/hunter2\n{error}")
        assert pasted.page.select_one(".matching a").text == words
        assert seen_in(site.get(link_of(pasted))) == seen_in(pasted)
        assert not any(private in link_of(pasted) for private in ("visitor", "hunter2", "glue"))


def test_a_paste_is_in_no_address(site):
    addresses = " ".join(link["href"] for link in site.paste(LOG).page.select("a"))
    assert "hunter2" not in addresses
    assert "visitor" not in addresses


def test_a_link_keeps_the_filters(site):
    pasted = site.paste(f"{LOG}\n$ ./report.sh\n{NO_YAML}\n", before="2024-04", fixed="1")
    shared = site.get(link_of(pasted))
    assert seen_in(shared) == seen_in(pasted)
    assert shared.page.select_one("[name=before]")["value"] == "2024-04"
    assert shared.page.select_one("[name=fixed][checked]")
    assert link_of(shared) == link_of(pasted)


def test_a_question_in_words_shares_only_the_words_that_its_threads_have(site):
    pasted = site.paste("backup of project okapi dies at night")
    assert "text=backup dies at night&" in unquote_plus(link_of(pasted))
    assert seen_in(site.get(link_of(pasted))) == seen_in(pasted)
    assert not site.paste("zebra quokka").page.select("a.share")


@pytest.mark.parametrize(
    "error",
    [
        "ValueError: frame at 0x7ffe12ab34cd is not in /home/visitor/reels/one.mov",
        "reel.cpp:12:5: error: 'class Reel' has no member named 'rewind'",
    ],
)
@pytest.mark.parametrize("is_stored", [True, False])
def test_the_text_of_a_link_is_read_as_the_same_error(site, database, error, is_stored):
    posted = error.replace("visitor", "asker").replace("12", "34")
    store(database, topic(7, "Reel", fenced(posted if is_stored else f"{posted} today")))
    text = URL(link_of(site.paste(error))).params["text"]
    found = site.get("/-/similar", params={"text": text})
    assert URL(link_of(found)).params["text"] == text
    assert found.page.find("a", string="Reel")


def test_a_link_has_no_token_or_address_of_the_error(site):
    link = link_of(site.paste("ValueError: no login for okapi@example.org with ghp_" + "zqxw" * 9))
    assert "okapi" not in link
    assert "zqxw" not in link


def test_a_link_shows_no_fix_that_was_hidden_since_and_says_what_is_gone(site, database, call):
    link = link_of(site.paste(DISK_FULL))
    mark(database, f"{EXPORT.url}/2", "hide")
    assert "TMPDIR" not in site.get(link).text
    assert call("remove", EXPORT.url).returncode == 0
    assert "2 of its parts are no longer here" in site.get(link).text


@pytest.mark.parametrize("seen", ["1-s", "1-x-0-0", "f" * 16, "1." * 103 + "1", "w-1-2"])
def test_a_mangled_link_says_so_and_keeps_its_text(site, seen):
    response = site.get(URL(link_of(site.paste(DISK_FULL))).copy_set_param("seen", seen))
    assert response.status_code == 400
    assert "cut short" in response.page.select_one("[role=alert]").text
    assert DISK_FULL in response.page.textarea.text


@pytest.mark.parametrize(
    "line",
    [
        "ERROR: mysqldump -uroot -pSwordf1sh shop failed: Permission denied",
        "subprocess.CalledProcessError: Command 'mysqldump -u root -pswordfish shop' returned non-zero exit status 2.",
        "fatal: unable to access 'https://ci:swordfish@git.example.org/a.git/': denied",
    ],
)
@pytest.mark.parametrize("is_stored", [True, False])
def test_a_link_holds_no_password_even_if_a_thread_does(site, database, line, is_stored):
    if is_stored:
        store(database, topic(7, "No dump", fenced(line)))
    assert "swordf" not in link_of(site.paste(line)).lower()


def test_a_link_that_is_cut_anywhere_says_so(site):
    link = link_of(site.paste(DISK_FULL, before="2025", fixed="1"))
    for end in range(len("/-/similar?check=") + 1, len(link), 7):
        assert "cut short" in site.get(link[:end]).page.select_one("[role=alert]").text


def test_a_link_keeps_the_picked_error_and_the_versions(site):
    pasted = site.paste(f"{LOG}\n$ ./report.sh\n{NO_YAML}\n", error=DISK_FULL, have="reel=1.1")
    shared = site.get(link_of(pasted))
    assert seen_in(shared) == seen_in(pasted)
    assert shared.page.select_one(".your-error code").text == DISK_FULL
    assert shared.page.select_one("[name=have]")["value"] == "reel=1.1"


def test_a_link_outlasts_the_renaming_of_its_topics(site, database):
    def threads(slug):
        posts = fenced(error), "Run `pip install -U gate`.", "Thanks, that fixed it!"
        return [topic(n, "Gate", *posts, url=f"https://forum.example.org/t/{slug}/{n}") for n in (7, 8)]  # fmt: skip

    error = "ValueError: the gate is jammed shut"
    store(database, *threads("gate"))
    pasted = site.paste(error)
    assert pasted.page.select(".remedy")
    store(database, *threads("solved-gate"))
    assert seen_in(site.get(link_of(pasted))) == seen_in(pasted)


def test_a_link_with_no_checksum_makes_a_new_search(site):
    found = site.get("/-/similar", params={"text": DISK_FULL, "seen": "1"})
    assert seen_in(found) == seen_in(site.paste(DISK_FULL))
