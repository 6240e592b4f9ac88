"""Datasette's own pages over our tables, and the plugin's manners towards other databases."""

import csv
import io
import shutil
import sqlite3
from contextlib import closing

import pytest
from support.community import DISK_FULL, EXPORT, error_page, mark, store, thread_page, topic

SHOWN = ["threads", "signatures", "errors", "fixes", "posts", "sources", "duplicates", "links"]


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


def test_every_table_and_row_opens(site):
    for table in SHOWN:
        page = site.page(f"/knownfix/{table}")
        assert page.select_one(".metadata-description")
        assert site.page(page.select_one("td.type-pk a")["href"]).select("tbody tr")


@pytest.mark.parametrize(
    ("table", "facet", "value", "count"),
    [
        ("threads", "source_id", "users", 1),
        ("threads", "tags", "disk", 2),
        ("errors", "kind", "python", 6),
        ("errors", "source_id", "users", 1),
        ("fixes", "evidence", "confirmed", 1),
    ],
)
def test_a_facet_counts_and_filters(site, table, facet, value, count):
    link = site.page(f"/knownfix/{table}").find(id=f"facet-{facet}").find("a", string=value)
    assert link.parent.text.split() == [value, str(count)]
    filtered = site.page(link["href"])
    assert len(filtered.select("tbody tr")) == count
    undo = filtered.select_one(f"#facet-{facet} li a.cross")["href"]
    assert undo == f"http://localhost/knownfix/{table}"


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
    found = site.get("/knownfix/threads.json?tags__arraycontains=disk&tags__arraycontains=export")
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


def test_a_hidden_post_is_in_no_view_of_the_posts_table(site, database):
    [post] = site.get("/knownfix/posts.json?body__contains=watches&_shape=array").json()
    row = f"/{post['id']}"
    views = ["", ".json", ".csv", "?_facet=body", row, f"{row}.json", f"{row}.csv"]

    def showing():
        pages = {view: site.get(f"/knownfix/posts{view}", follow_redirects=True) for view in views}
        return [view for view, response in pages.items() if "watches" in response.text]

    assert showing() == views
    mark(database, f"{EXPORT.url}/3", "hide")
    assert showing() == []


@pytest.mark.parametrize(
    "export",
    [
        "/threads.csv?_col=title&_sort=id",
        "/threads.csv?_col=title&_sort=id&_stream=on&_dl=on",
        "/posts.csv?_col=thread_id&_labels=on",
        ".csv?sql=select+-1.5,title+from+threads",
    ],
)
def test_no_exported_cell_starts_a_formula(visit, db_path, export):
    formulas = ["=1+1", "+1", "-1+1", "@SUM(A1)", '=LEN("a,b")', "\t=1", "\r\n=1"]
    harmless = ['a,=1,"b",=2\n=3', "é" * 20_000]
    store(db_path, [topic(n, title, "Why?") for n, title in enumerate(formulas + harmless, 1)])
    site = visit(db_path, settings={"base_url": "/help/"})
    _, *rows = csv.reader(io.StringIO(site.get(f"/help/knownfix{export}").text, newline=""))
    assert [row[-1] for row in rows] == [f"'{formula}" for formula in formulas] + harmless
    assert all(float(row[0]) for row in rows)


def test_a_datasette_without_our_database_is_left_as_it_is(visit, foreign):
    site = visit(foreign)
    assert site.page("/").select_one("h2 a").text == "birds"
    assert site.get("/-/similar").status_code == 404
    assert "static-plugins" not in site.get("/birds/threads").text


def test_a_database_beside_ours_keeps_its_cells_and_gets_a_menu_link(visit, foreign, database):
    site = visit(foreign, database)
    assert site.page("/").select_one(".nav-menu a")["href"] == "/birds"
    assert not site.page("/birds/threads").select("td.col-title a")
    assert site.page("/birds").select_one(".db-table a").text == "threads"
    assert site.get("/birds.csv?sql=select+char(61)+as+sign").text.split() == ["sign", "="]


def test_the_owners_templates_come_before_ours(visit, database, tmp_path):
    (tmp_path / "templates").mkdir()
    (tmp_path / "templates/base.html").write_text("Our wiki {% block content %}{% endblock %}")
    page = visit(database, template_dir=str(tmp_path / "templates")).page("/")
    assert "Our wiki" in page.text
    assert page.textarea
