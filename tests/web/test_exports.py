"""Every export and every walk through a table's pages has each row once, or fails aloud."""

import asyncio
import csv
import io

import pytest
from support.databases import store
from support.site_threads import fenced, topic

THREADS = 25


@pytest.fixture(scope="module")
def tied(tmp_path_factory):
    """Threads with few distinct dates, errors with equal counts, and fixes with equal evidence."""
    threads = [
        topic(n, f"Reel {n}", fenced(f"KeyError: 'reel_{chr(96 + n)}'"), "Rewind it.", accepted=2, day=f"2024-03-0{n % 3 + 1}")
        for n in range(1, THREADS + 1)
    ]  # fmt: skip
    return store(tmp_path_factory.mktemp("tied") / "knownfix.db", *threads)


@pytest.fixture
def site(visit, tied):
    return visit(tied, settings={"max_returned_rows": 10})


@pytest.mark.parametrize(
    "table",
    [
        "signatures?",
        "threads?",
        "errors?_sort_desc=kind",
        "errors?source_id=1&_sort=kind",
        "fixes?_sort_desc=evidence",
        "fixes?_sort=confidence",
    ],
)
def test_tied_rows_come_once_each(site, table):
    address, walked = f"/knownfix/{table}&_size=7".replace("?", ".json?"), []
    while address:
        page = site.get(f"{address}&_shape=objects").json()
        walked += [str(row["id"]) for row in page["rows"]]
        address = page["next_url"]
    assert len(walked) == len(set(walked)) == THREADS

    link = site.page(f"/knownfix/{table}&_size=7").find("a", string="CSV")["href"]
    assert [row["id"] for row in csv.DictReader(io.StringIO(site.get(link).text))] == walked


@pytest.mark.parametrize("form", ["csv?", "json?_shape=array&"])
def test_a_query_with_too_many_rows_is_refused_where_it_cannot_say_that_it_was_cut(site, form):
    refused = site.get(f"/knownfix.{form}sql=select+id+from+threads", follow_redirects=True)
    assert refused.status_code == 400
    assert "more than 10 rows" in refused.text
    assert site.get(
        f"/knownfix.{form}sql=select+id+from+threads+limit+10", follow_redirects=True
    ).is_success


def test_a_csv_is_whole_unless_a_page_is_asked_for(site):
    assert len(site.get("/knownfix/threads.csv?_header=off").text.splitlines()) == THREADS
    assert len(site.get("/knownfix/threads.csv?_header=off&_size=3").text.splitlines()) == 3
    assert site.datasette.setting("max_csv_mb") == 0


def test_an_export_that_fails_halfway_is_never_ended(visit, db_path):
    store(db_path, *(topic(n, "Long", "word " * 80_000) for n in (1, 2, 3)))
    app, sent = visit(db_path, settings={"max_csv_mb": 1}).datasette.app(), []

    async def send(message):
        sent.append(message)

    scope = {"type": "http", "method": "GET", "path": "/knownfix/posts.csv", "query_string": b"_stream=on", "headers": []}  # fmt: skip
    asyncio.run(app(scope, None, send))
    assert b"CSV contains more than" in sent[-1]["body"]
    assert sent[-1]["more_body"]  # so the server breaks the connection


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
    store(db_path, *(topic(n, title, "Why?") for n, title in enumerate(formulas + harmless, 1)))
    site = visit(db_path, settings={"base_url": "/help/"})
    exported = site.get(f"/help/knownfix{export}", follow_redirects=True).text
    _, *rows = csv.reader(io.StringIO(exported, newline=""))
    assert [row[-1] for row in rows] == [f"'{formula}" for formula in formulas] + harmless
    assert all(float(row[0]) for row in rows)
