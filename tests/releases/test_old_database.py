"""A database that a release made opens, whole, in every later one."""

import json
import sqlite3
from contextlib import closing

import pytest
from support.discourse_site import Forum
from support.issues import FULL_DISK, add_issues, solved, url_of

from knownfix.ingest.database import open_up_to_date
from knownfix.store import stamps
from knownfix.store.redirects import redirect_of

KEPT = "sources threads posts links marks aliases removed sync_subscriptions sync_memory sync_threads".split()  # noqa: SIM905
KEPT_SINCE_0_2_0 = ["notes", "sync_note_files", "sync_failures"]


def query(path, sql, *values):
    with closing(sqlite3.connect(path)) as conn, conn:
        return conn.execute(sql, values).fetchall()


def columns_of(path, table):
    return [name for (name,) in query(path, "SELECT name FROM pragma_table_info(?)", table)]


def test_every_kept_value_survives(call, old_db, release):
    tables = KEPT + KEPT_SINCE_0_2_0 * (release != "0.1.0")
    selects = {
        table: f"SELECT {', '.join(columns_of(old_db, table))} FROM {table}" for table in tables
    }
    selects["marks"] = "SELECT thread_id, post_key, mark, created_at FROM marks"
    before = {table: set(query(old_db, select)) for table, select in selects.items()}
    assert all(before.values())
    if release == "0.1.0":  # its hidden post is set aside until it is shown again
        assert call("mark", f"{url_of(1)}#issuecomment-1", "--clear").returncode == 0
        before["marks"] = {row for row in before["marks"] if "hide" not in row}
    assert call("status").returncode == 0
    assert {table: set(query(old_db, select)) for table, select in selects.items()} == before
    assert query(old_db, "PRAGMA user_version") == [(stamps.FORMAT,)]


def test_a_hidden_post_can_be_shown_again(call, old_db):
    call("mark", f"{url_of(1)}#issuecomment-1", "--clear")
    assert "spam shop" in call("show", url_of(1), "--json").stdout


@pytest.mark.parametrize("release", ["0.2.0"])
def test_a_note_still_answers(call, old_db):
    assert "Enable its module" in call("similar", "KeyError: 'lens_cap'").stdout


def test_opening_reports_its_progress_and_is_done_once(old_db):
    [(threads,)], reports = query(old_db, "SELECT count(*) FROM threads"), []
    for _ in range(2):
        open_up_to_date(old_db, lambda *report: reports.append(report)).close()
    assert reports.count(("Indexing threads", threads, threads)) == 1


def test_marks_still_hold(call, old_db):
    marked, struck = (json.loads(call("show", url_of(n), "--json").stdout) for n in (1, 2))
    assert [post["number"] for post in marked["posts"]] == [1, 3]
    assert (marked["fixes"][0]["post"], marked["fixes"][0]["evidence"]) == (3, "moderator")
    assert 2 not in [fix["post"] for fix in struck["fixes"]]


def test_what_was_removed_hidden_or_private_stays_so(call, old_db, tmp_path):
    add_issues(old_db, solved(3, "KeyError: 'withdrawn_by_its_author'"))
    assert call("publish", "site").returncode == 0
    published = (tmp_path / "site" / "knownfix.db").read_bytes()
    assert b"shutter_speed" in published
    assert [word for word in (b"withdrawn_by", b"spam shop", b"part4") if word in published] == []


def test_sync_goes_on_from_where_it_was(call, old_db):
    [(old_host,)] = query(old_db, "SELECT source FROM sync_subscriptions WHERE kind = 'discourse'")
    with Forum(key="key-of-the-test") as forum:
        for table in KEPT:  # the forum has another port today
            for column in columns_of(old_db, table):
                change = f"UPDATE {table} SET {column} = replace({column}, ?1, ?2) WHERE instr({column}, ?1)"
                query(old_db, change, old_host, forum.host)
        for _ in range(3):
            forum.open_topic(posts=2)
        forum.reply(2, "<p>Any news?</p>")
        del forum.topics[1]
        done = call("sync", forum.host)
    assert done.returncode == 0, done.stderr
    assert "updated 1, deleted 1" in done.stdout
    assert "added" not in done.stdout


def leads_to(conn, signature_id):
    """The threads on the page that an error's address ends at."""
    moved = redirect_of(conn, signature_id)
    wanted = [signature_id, moved and moved.new_id]
    return {row[0] for row in conn.execute("SELECT thread_id FROM errors WHERE signature_id IN (?, ?)", wanted)}  # fmt: skip


def test_the_address_of_each_error_still_leads_to_it(old_db):
    old_errors = query(
        old_db, "SELECT signature_id, thread_id, line FROM errors WHERE NOT consequence"
    )
    with closing(open_up_to_date(old_db)) as conn:
        assert [
            line for old_id, thread, line in old_errors if thread not in leads_to(conn, old_id)
        ] == []


def test_an_address_follows_a_signature_that_changes_twice(call, db_path):
    add_issues(db_path, solved(1, FULL_DISK))
    [(today,)] = query(db_path, "SELECT id FROM signatures")
    query(db_path, "INSERT INTO moved_errors VALUES (1, 2, 1)")
    query(db_path, "UPDATE errors SET signature_id = 2")
    call("index")
    with closing(open_up_to_date(db_path)) as conn:
        assert [redirect_of(conn, old_id) for old_id in (1, 2, 3)] == [
            (today, 1),
            (today, 1),
            None,
        ]
