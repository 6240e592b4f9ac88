"""The reports, a problem's page, and the triage page."""

from dataclasses import replace
from datetime import UTC, datetime

import pytest
from support.databases import store
from support.site_threads import NO_YAML, UNSOLVED, fenced, mark, topic

TODAY = datetime.now(UTC).date()


def texts(page, selector):
    return [" ".join(found.text.split()) for found in page.select(selector)]


def ranking(page, name):
    return [(row.a.text, int(row.td.text)) for row in page.select(f"#{name} tbody tr")]


def test_reports_count_each_thread_once_and_show_the_backlog(site, database):
    page = site.page("/-/reports")
    counts = [count for _, count in ranking(page, "most-reported")]
    assert (counts, sum(counts)) == (sorted(counts, reverse=True), 6)
    assert ranking(page, "unfixed") == [(UNSOLVED, 2)]
    mark(database, "mid:import@lists.example.org#post-2", "not_fix")
    assert ranking(site.page("/-/reports"), "unfixed") == [(UNSOLVED, 2), (NO_YAML, 1)]


@pytest.mark.parametrize(
    ("query", "error", "source"),
    [
        ("source=users&period=", NO_YAML, "users"),
        ("source=&period=2023", UNSOLVED, "forum.example.org"),
        ("period=month", "KeyError: 'shutter_speed'", "forum.example.org"),
    ],
)
def test_lists_and_coverage_go_by_source_and_period(site, database, query, error, source):
    store(database, topic(7, "Fresh", fenced("KeyError: 'shutter_speed'"), day=TODAY))
    page = site.page(f"/-/reports?{query}")
    assert ranking(page, "most-reported") == [(error, 1)]
    [row] = page.select("#coverage + table tbody tr")
    assert (row.a.text, row.td.text) == (source, "1")


def test_the_pages_of_a_list_have_each_row_once(site, database):
    errors = [f"ValueError: the lens has no {letter}{letter}x table" for letter in "abcdefghijklmnopqrstu"]  # fmt: skip
    store(database, *(topic(n, "Lens", fenced(e), day="2020-01-01") for n, e in enumerate(errors, 10)))  # fmt: skip
    summary = site.page("/-/reports?period=2020")
    first = site.page(summary.select_one("#most-reported .totals a")["href"])
    second = site.page(first.select_one("a[rel=next]")["href"])
    assert texts(second, ".totals") == ["21 to 21 of 21 problems in 21 threads."]
    assert sorted(texts(first, "tbody a") + texts(second, "tbody a")) == errors


def test_a_row_leads_to_its_threads(site):
    row = site.page(site.page("/-/reports").select_one("#unfixed tbody a")["href"])
    assert texts(row, ".card h3") == ["Lens trouble again", "Lens will not load"]
    assert texts(site.page("/-/problem/5"), "h1") == texts(row, "h1") == [UNSOLVED]
    for wanted in ("999", "lens", "9" * 30):
        assert site.get(f"/-/problem/{wanted}").status_code == 404


def test_a_problem_shows_its_remedies(site):
    assert "export TMPDIR=/data/tmp" in texts(site.page("/-/problem/1"), ".remedy pre")


def test_a_years_report_stays_in_that_year(site, database):
    late = topic(7, "Dies", fenced("Segmentation fault"), day="2023-05-01")
    store(database, replace(late, updated_at="2025-02-02T10:00:00Z"))
    page = site.page("/-/reports?period=2023")
    assert {day[:4] for day in texts(page, "main time")} == {"2023"}
    assert all("period=2023" in link["href"] for link in page.select("main a[href^='/-/']"))
    [with_error] = texts(page, "#coverage + table tbody td:nth-of-type(2)")
    assert f"in 2023, {with_error.split()[0]} with an error" in page.select_one(".lede").text


@pytest.mark.parametrize("path", ["/-/reports", "/-/triage"])
@pytest.mark.parametrize("query", ["period=soon", "source=nowhere", "page=0"])
def test_a_bad_choice_is_a_400(site, path, query):
    assert site.get(f"{path}?{query}").status_code == 400


def test_triage_shows_the_reply_to_copy(site, database):
    assert not site.page("/-/triage").select(".draft")
    store(database, topic(7, "Import fails <b>again</b>", fenced(NO_YAML), day=TODAY))
    mark(database, "mid:import@lists.example.org#post-2", "fix")
    page = site.page("/-/triage")
    assert texts(page, ".draft h3") == ["Import fails <b>again</b>"]
    assert "> pip install PyYAML" in page.select_one(".draft pre").text
