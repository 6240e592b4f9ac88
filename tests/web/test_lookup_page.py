"""The paste box and its results."""

import pytest
from support.community import DISK_FULL, LOG, NO_YAML, UNSOLVED, fenced, store, topic

from knownfix.model.wording import ONLY_RELATED


def titles(response):
    return [link.text for link in response.page.select(".result h3 a")]


@pytest.mark.parametrize("path", ["/", "/-/similar"])
def test_the_home_page_has_a_posting_form_and_says_what_it_covers(site, path):
    page = site.page(path)
    assert page.select_one("form[method=post][action='/-/similar'] textarea[name=text]")
    assert "6 threads from 2 sources" in page.text


def test_each_offered_error_finds_its_thread(site):
    offered = [button["value"] for button in site.page("/").select(".choices button")]
    assert len(offered) >= 3
    for line in offered:
        assert site.paste(line).page.select_one(".result .badge").text == "same error"


def test_a_result_shows_the_fix_with_its_evidence_and_the_words_that_matched(site):
    page = site.paste(LOG, before="2024-04").page
    assert page.select_one("h1 code").text == DISK_FULL
    fix = page.select_one(".result .fix")
    assert all(fact in fix.text for fact in ("accepted answer", "maintainer", "2024-03-01"))
    assert fix.select_one("pre").text == "export TMPDIR=/data/tmp"
    assert fix.select_one("a[href='https://forum.example.org/t/topic/1/2']")
    assert page.select_one(".matched mark").text == DISK_FULL


def test_a_fix_links_to_its_post_here_even_if_it_has_no_address_on_the_web(site):
    [link] = site.paste(NO_YAML).page.select_one(".result .fix").select("a")
    path, _, anchor = link["href"].partition("#")
    assert "pip install PyYAML" in site.page(path).find(id=anchor).text


def test_threads_that_only_share_words_come_with_the_terminals_warning(site):
    assert (
        site.paste("KeyError: export stops halfway").page.select_one(".notice").text == ONLY_RELATED
    )
    assert not site.paste(LOG).page.select(".notice")


def test_a_paste_is_in_no_address_and_the_shared_link_finds_the_same_threads(site):
    pasted = site.paste(LOG)
    addresses = " ".join(link["href"] for link in pasted.page.select("a"))
    assert "hunter2" not in addresses
    assert "visitor" not in addresses
    shared = site.get(pasted.page.select_one("a.share")["href"])
    assert set(titles(shared)[:2]) == set(titles(pasted)[:2])
    assert shared.page.select_one(".result .badge").text == "same error"


@pytest.mark.parametrize(
    "error",
    [
        "ValueError: frame at 0x7ffe12ab34cd is not in /home/visitor/reels/one.mov",
        "reel.cpp:12:5: error: 'class Reel' has no member named 'rewind'",
    ],
)
@pytest.mark.parametrize("is_stored", [True, False])
def test_a_shared_link_is_read_as_the_same_error(site, database, error, is_stored):
    posted = error.replace("visitor", "asker").replace("12", "34")
    store(database, [topic(7, "Reel", fenced(posted if is_stored else f"{posted} today"))])
    pasted = site.paste(error)
    link = pasted.page.select_one("a.share")["href"]
    shared = site.get(link)
    assert shared.page.select_one("a.share")["href"] == link
    assert titles(shared) == titles(pasted) == ["Reel"]
    assert shared.page.select(".result .badge") == pasted.page.select(".result .badge")


def test_a_shared_link_has_no_token_or_address_of_the_error(site):
    page = site.paste("ValueError: no login for okapi@example.org with ghp_" + "zqxw" * 9).page
    link = page.select_one("a.share")["href"]
    assert "okapi" not in link
    assert "zqxw" not in link


def test_another_error_of_the_log_is_one_posted_click_away(site):
    page = site.paste(f"{LOG}\n$ ./report.sh\n{NO_YAML}\n").page
    [button] = page.select(".other-errors form[method=post] button")
    assert site.paste(button["value"]).page.select_one("h1 code").text == button.text
    assert {button.text, page.select_one("h1 code").text} == {DISK_FULL, NO_YAML}


def test_a_button_searches_for_the_whole_of_a_long_error(site):
    error = f"/srv/{'deep/' * 55}reel.c:2:1: error: 'Reel' has no member named 'rewind'"
    page = site.paste(f"main.c:1:1: error: unknown type name 'Lens'\n{error}\n").page
    button = page.select_one(".other-errors button")
    assert site.paste(button["value"]).page.select_one("h1 code").text.endswith("'rewind'")


def test_a_two_megabyte_log_works_however_much_encoding_swells_it(site):
    noise = "[=====>          ] |:::| {###}\n"
    response = site.paste(noise * (2 * 2**20 // len(noise)) + LOG)
    assert response.page.select_one("h1 code").text == DISK_FULL
    assert "Export stops halfway" in titles(response)
    assert DISK_FULL in response.page.textarea.text
    assert len(response.content) < 100_000


def test_filters_narrow_the_results_and_stay_in_the_form(site):
    response = site.paste(DISK_FULL, after="June 2024", fixed="1", source="forum.example.org")
    assert "Backup dies at night" in titles(response)
    assert response.page.select_one("input[name=after]")["value"] == "June 2024"
    assert response.page.select_one("option[selected]").text == "forum.example.org"
    assert "Lens will not load" not in titles(site.paste(UNSOLVED, fixed="1"))


def test_more_results_are_offered_only_when_there_may_be_some(site):
    assert site.paste(UNSOLVED, limit=1).page.select_one("button[name=limit]")["value"] == "3"
    assert not site.paste(UNSOLVED, limit=50).page.select("button[name=limit]")


def test_a_mistyped_filter_is_named_and_the_paste_is_kept(site):
    response = site.paste(LOG, before="soon")
    assert response.status_code == 400
    assert "'soon' is not a date" in response.page.select_one("[role=alert]").text
    assert response.page.textarea.text.strip() == LOG.strip()


def test_empty_unsolved_and_unknown_each_say_so(site):
    assert "The box was empty" in site.paste(" \n").text
    assert "No known fix." in site.paste(UNSOLVED).page.select_one(".result").text
    assert "Nothing close was found." in site.paste("zebra quokka").text


def test_a_generic_line_asks_for_more_and_an_unsolved_thread_offers_the_solved(site, database):
    store(database, [topic(7, "Crash", fenced("Segmentation fault"))])
    assert "the whole log" in site.paste("Segmentation fault").page.select_one(".notice").text
    [button] = site.paste(UNSOLVED).page.select(".no-fix button[form=paste]")
    assert not site.paste(UNSOLVED, **{button["name"]: button["value"]}).page.select(".no-fix")


def test_an_empty_database_says_how_to_fill_it(visit, db_path):
    site = visit(store(db_path, []))
    assert "knownfix add" in site.page("/").text
    assert "No error was reported" in site.page("/-/reports").text
    assert "Nothing close was found." in site.paste(LOG).text


def test_a_visitor_with_cookies_needs_no_token(site):
    site.client.cookies.set("theme", "dark")
    assert site.paste(LOG).status_code == 200
    assert site.ask(text=LOG).status_code == 200


def test_a_running_site_sees_new_threads(site, database):
    error = "KeyError: 'shutter_speed'"
    assert "Shutter" not in titles(site.paste(error))
    assert "6 threads" in site.page("/").text
    store(database, [topic(7, "Shutter", fenced(error))])
    assert titles(site.paste(error))[0] == "Shutter"
    assert "7 threads" in site.page("/").text


def test_a_result_for_a_further_error_of_the_log_says_which(site):
    page = site.paste(f"{LOG}\n$ ./report.sh\n{NO_YAML}\n").page
    named = {code.text for code in page.select(".result .asked code")}
    assert named == {DISK_FULL, NO_YAML} - {page.select_one("h1 code").text}
