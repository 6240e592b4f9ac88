"""Datasette's own pages over our tables, and the plugin's manners towards other databases."""

import shutil
import sqlite3
from contextlib import closing

import pytest
from support.databases import store
from support.site_threads import DISK_FULL, EXPORT, error_page, mark, thread_page, topic

from knownfix.model.wording import EVIDENCE

SHOWN = ["threads", "signatures", "errors", "fixes", "posts", "sources", "duplicates", "thread_versions", "links"]  # fmt: skip


@pytest.fixture
def foreign(tmp_path):
    with closing(sqlite3.connect(tmp_path / "birds.db")) as conn, conn:
        conn.execute("CREATE TABLE threads (id INTEGER PRIMARY KEY, title)")
        conn.execute("INSERT INTO threads VALUES (1, 'Wren')")
    return tmp_path / "birds.db"


@pytest.mark.parametrize("name", ["knownfix", "other"])
def test_internals_are_hidden_under_any_file_name(visit, community, tmp_path, name):
    site = visit(shutil.copy(community, tmp_path / f"{name}.db"))
    listed = site.page(f"/{name}").select(".tables a, .db-table a")
    assert [link["href"] for link in listed] == [f"/{name}/{table}" for table in SHOWN]
    assert site.page(f"/{name}?_show_hidden=1").find("a", string="marks")
    assert site.page(f"/{name}/threads").select(".facet-info")
    assert site.page(site.page(f"/{name}/passages").select_one("td.col-id a")["href"])


def test_every_table_and_row_opens(site):
    for table in SHOWN:
        page = site.page(f"/knownfix/{table}")
        assert page.select_one(".metadata-description")
        for link in page.select("td.type-pk a")[:1]:
            assert site.page(link["href"]).select(".one-row tr")


@pytest.mark.parametrize(
    ("table", "facet", "value", "count"),
    [
        ("threads", "source_id", "users", 1),
        ("threads", "tags", "disk", 2),
        ("errors", "kind", "python", 6),
        ("errors", "source_id", "users", 1),
        ("fixes", "source_id", "users", 1),
        ("fixes", "known", "yes", 4),
        ("fixes", "evidence", "confirmed", 1),
    ],
)
def test_a_facet_counts_and_filters(site, table, facet, value, count):
    link = site.page(f"/knownfix/{table}").find(id=f"facet-{facet}").find("a", string=value)
    assert link.parent.text.split() == [value, str(count)]
    filtered = site.page(link["href"])
    assert len(filtered.select("tbody tr")) == count
    undo = filtered.select_one(f"#facet-{facet} li a.cross")["href"]
    assert undo == f"/knownfix/{table}"


@pytest.mark.parametrize(
    ("table", "word"),
    [("threads", "import"), ("errors", "yaml"), ("signatures", "yaml"), ("fixes", "pyyaml")],
)
def test_tables_can_be_searched(site, table, word):
    assert len(site.get(f"/knownfix/{table}.json?_search={word}").json()["rows"]) == 1


@pytest.mark.parametrize("base_url", ["/help/", "/knownfix/", "/a/b/"])
def test_facets_and_sorting_work_under_base_url(visit, database, base_url):
    site = visit(database, settings={"base_url": base_url})
    page = site.page(f"{base_url}knownfix/threads")
    for text, rows in {"disk": 2, "users": 1, "title": 6}.items():
        link = next(link for link in page.select("a") if link.text == text)
        assert len(site.page(link["href"]).select("tbody tr")) == rows


def test_a_tag_is_found_through_the_index(site, database):
    found = site.get(
        "/knownfix/threads.json?tags__arraycontains=disk&tags__arraycontains=export&_extra=query"
    )
    query = found.json()["query"]
    assert len(found.json()["rows"]) == 1
    with closing(sqlite3.connect(database)) as conn:
        plan = conn.execute(f"EXPLAIN QUERY PLAN {query['sql']}", query["params"]).fetchall()
    assert "threads_by_tags (tags=?)" in str(plan)


def test_facets_are_suggested_only_for_the_sake_of_other_databases(visit, foreign, database):
    assert not visit(database).page("/knownfix/posts").select(".suggested-facets")
    assert visit(database, foreign).page("/knownfix/posts").select(".suggested-facets")


def test_rows_link_to_our_pages_and_long_text_is_cut(site, database):
    thread, error = thread_page(database, "Export stops halfway"), error_page(database, DISK_FULL)
    links = {"threads": [thread], "signatures": [error], "errors": [thread, error]}
    for table, addresses in (links | {"posts": [f"{thread}#post-2"]}).items():
        page = site.page(f"/knownfix/{table}")
        assert set(addresses) <= {link["href"] for link in page.select("td a")}
    assert max(len(cell.text) for cell in page.select("td.col-body")) == 240


def test_posts_are_shown_without_markup_whichever_columns_are_chosen(site):
    assert "```" not in site.page("/knownfix/posts").tbody.text
    assert "TMPDIR" in site.page("/knownfix/posts?_col=body&_col=number").tbody.text


@pytest.mark.parametrize(
    ("query", "count"),
    [
        ("posts.json?accepted=yes", 2),
        ("threads.json?private__exact=No", 6),
        ("threads.json?created_at__exact=2024-03-01", 2),
        ("threads.json?created_at__lte=2024-03-01", 3),
        ("threads.json?created_at__gt=2024-03-01", 3),
        ("threads.json?created_at__not=2024-03-01", 4),
        ("threads.json?source_id__exact=Users", 1),
        ("threads.json?source_id=nowhere", 0),
        ("threads.json?source_id__contains=example", 5),
        ("threads.json?source_id__contains=f_rum", 0),
        ("errors.json?thread_id__startswith=lens", 2),
        ("threads.json?created_at=2024-03", 2),
        ("threads.json?created_at__gt=2024", 1),
        ("threads.json?tags=disk, export", 1),
        ("threads.json?url=forum.example.org", 5),
        ("posts.json?thread_id=Export stops…", 3),
        ("fixes.json?source_id=forum.example.org&evidence=confirmed&known=yes", 1),
        ("threads.json?_search=%20%20", 6),
        ('threads.json?_search=""', 6),
    ],
)
def test_a_value_as_it_is_shown_works_as_a_filter(site, query, count):
    assert len(site.get(f"/knownfix/{query}").json()["rows"]) == count


def test_a_filter_that_names_too_many_rows_says_so(site, monkeypatch):
    monkeypatch.setattr("knownfix.web.tables._MOST_NAMED_ROWS", 1)
    refused = site.get("/knownfix/posts.json?thread_id__contains=lens")
    assert (refused.status_code, "more of its words" in refused.json()["error"]) == (400, True)


def test_a_fix_has_its_whole_text_on_its_own_page_and_its_evidence_explained(site, database):
    advice = "Set the gate to the width of the reel and lock it there. " * 6 + "Then restart."
    store(database, topic(7, "Gate", "Why?", advice, accepted=2))
    table = site.page("/knownfix/fixes?_search=gate")
    assert {term.text for term in table.select(".legend dt")} == set(EVIDENCE)
    [text] = site.get("/knownfix/fixes.json?_search=gate&_shape=array").json()
    assert len(text["text"]) > len(table.select_one("td.col-text").text)
    own_page = site.page(table.select_one("td.type-pk a")["href"])
    assert own_page.select_one(".col-text").text == text["text"]


def test_hidden_words_are_in_no_table_query_or_download(visit, database):
    store(database, topic(7, "Spam", "Why?", "Buy cheap watches at the usual place.", "> Buy cheap watches at the usual place.\n\nNo."))  # fmt: skip
    for post in f"{EXPORT.url}/3", "https://forum.example.org/t/7/2":
        mark(database, post, "hide")
    site = visit(immutables=[str(database)])
    tables = site.run(site.datasette.get_database("knownfix").table_names())
    for table in tables:
        for view in f"/{table}.json", f".json?sql=select+*+from+main.{table}":
            assert "watches" not in site.get(f"/knownfix{view}", follow_redirects=True).text
    assert "withheld_posts" in tables
    assert site.get("/knownfix/withheld_posts").status_code == 403
    assert site.get("/knownfix.db").status_code == 403


def test_a_datasette_without_our_database_is_left_as_it_is(visit, foreign):
    site = visit(foreign)
    assert site.page("/").select_one("h2 a").text == "birds"
    assert site.get("/-/similar").status_code == 404
    assert "static-plugins" not in site.get("/birds/threads").text


def test_a_database_beside_ours_keeps_its_cells_and_gets_a_menu_link(visit, foreign, database):
    site = visit(foreign, database)
    assert site.page("/").select_one(".nav-menu a[href='/birds']")
    assert not site.page("/birds/threads").select("td.col-title a")
    assert site.page("/birds").select_one(".db-table a").text == "threads"
    assert site.get(
        "/birds.csv?sql=select+char(61)+as+sign", follow_redirects=True
    ).text.split() == ["sign", "="]


def test_the_owners_templates_come_before_ours(visit, database, tmp_path):
    (tmp_path / "templates").mkdir()
    (tmp_path / "templates/base.html").write_text("Our wiki {% block content %}{% endblock %}")
    page = visit(database, template_dir=str(tmp_path / "templates")).page("/")
    assert "Our wiki" in page.text
    assert page.textarea


@pytest.mark.parametrize("table", ["threads", "errors", "fixes"])
def test_the_sorted_column_can_be_hidden(site, table):
    page = site.page(f"/knownfix/{table}?_nocol=created_at&_size=2")
    assert site.page(page.find("a", string="Next page")["href"]).select("tbody tr")


def test_so_can_that_of_a_table_whose_key_has_a_label(site, database):
    store(database, *(topic(n, "Reel", f"I use Python 3.{n}.1 and numpy 1.{n}.0.") for n in (7, 8)))
    page = site.page("/knownfix/thread_versions?_sort=name&_nocol=name&_size=1")
    assert site.page(page.find("a", string="Next page")["href"]).select("tbody tr")


def test_a_search_and_the_next_page_keep_a_blank_facet_chosen(site, database):
    store(database, topic(7, "Lens in a category", "Why?", category="Optics"))
    form = "_search=lens&_filter_column_1=category&_filter_op_1=exact&_filter_value_1="
    page = site.page(f"/knownfix/threads?{form}&_size=1")
    assert site.page(page.find("a", string="Next page")["href"]).h3.text.split()[0] == "2"
    undone = site.page(page.select_one("#facet-category li a.cross")["href"])
    assert undone.h3.text.split()[0] == "3"


@pytest.mark.parametrize(
    ("query", "heading"),
    [
        ("source_id=users", '1 row where source = "users"'),
        ("source_id__in=users, forum.example.org", '6 rows where source in "users", "forum.example.org"'),
        ("source_id__notin=users", '5 rows where source not in "users"'),
    ],
)  # fmt: skip
def test_filters_take_and_show_sources_by_name(site, query, heading):
    assert " ".join(site.page(f"/knownfix/threads?{query}").h3.text.split()).startswith(heading)


def test_the_rest_of_a_facet_is_under_base_url(visit, database):
    site = visit(database, settings={"base_url": "/help/"})
    link = site.page("/help/knownfix/threads?_facet_size=1").select_one(".facet-truncated a")
    assert link["href"] == "/help/knownfix/threads?_facet_size=max"


def test_a_row_links_only_to_tables_that_open(visit, database, metadata):
    metadata["databases"]["knownfix"]["tables"]["duplicates"]["allow"] = False
    site = visit(database)
    links = site.page("/knownfix/threads/1").select("h2 + ul a")
    assert {site.get(link["href"]).status_code for link in links} == {200}


@pytest.mark.parametrize("path", ["", "/threads", "/threads/1", "?sql=select+1", "/nothing"])
def test_titles_have_the_sites_own_name(visit, database, metadata, path):
    metadata["title"] = "Reel help"
    title = visit(database).get(f"/knownfix{path}").page.title.text
    assert (title.endswith(" · Reel help"), "knownfix" in title) == (True, False)
