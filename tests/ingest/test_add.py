"""Adding again, adding in any order, and following one thread to another."""

import random
from contextlib import closing

import pytest
from support.issues import (
    FULL_DISK,
    NO_SYMBOL,
    NO_YAML,
    add_issues,
    duplicate,
    failing,
    solved,
    url_of,
)

from knownfix.ingest.derive import refresh
from knownfix.store.connection import readable, writable
from knownfix.store.queries.export import load_details
from knownfix.store.save import delete_thread
from knownfix.store.threads import find_thread, thread_ids

COUNTS = "SELECT signature, thread_count, fixed_count FROM signatures ORDER BY 1"


def contents(db_path):
    with closing(readable(db_path)) as conn:
        threads = [load_details(conn, thread_id).to_json() for thread_id in thread_ids(conn)]
        return {thread["url"]: thread for thread in threads}, conn.execute(COUNTS).fetchall()


def thread(db_path, number):
    return contents(db_path)[0][url_of(number)]


def test_adding_again_doubles_nothing(db_path):
    add_issues(db_path, solved(1, FULL_DISK), failing(2, FULL_DISK))
    before = contents(db_path)
    assert add_issues(db_path, solved(1, FULL_DISK)).outcomes == {"unchanged": 1}
    assert contents(db_path) == before
    assert before[1] == [(FULL_DISK, 2, 1)]


def test_a_newer_copy_replaces_posts_errors_and_fixes(db_path):
    add_issues(db_path, solved(1, FULL_DISK))
    add_issues(db_path, failing(1, NO_YAML, updated_at="2025-01-01T00:00:00Z"))
    assert len(thread(db_path, 1)["posts"]) == 1
    assert thread(db_path, 1)["fixes"] == []
    assert contents(db_path)[1] == [(NO_YAML, 1, 0)]


def test_an_older_copy_does_not_undo_a_newer_one(db_path):
    add_issues(db_path, solved(1, FULL_DISK, updated_at="2025-01-01T00:00:00Z"))
    add_issues(db_path, failing(1, FULL_DISK))
    assert len(thread(db_path, 1)["posts"]) == 3


@pytest.mark.parametrize("seed", range(6))
def test_any_order_of_adding_gives_the_same_database(tmp_path, seed):
    issues = [
        failing(1, FULL_DISK),
        solved(1, FULL_DISK, updated_at="2025-01-01T00:00:00Z"),
        duplicate(2, FULL_DISK, 1),
        duplicate(3, NO_YAML, 2),
        duplicate(4, NO_SYMBOL, 5),
        duplicate(5, NO_SYMBOL, 4),
    ]
    add_issues(tmp_path / "at-once.db", *issues)
    for one in random.Random(seed).sample(issues, len(issues)):
        add_issues(tmp_path / "shuffled.db", one)
    assert contents(tmp_path / "shuffled.db") == contents(tmp_path / "at-once.db")


def test_a_chain_of_duplicates_leads_to_the_fix_at_its_end(db_path):
    add_issues(db_path, duplicate(3, NO_YAML, 2), duplicate(2, FULL_DISK, 1), solved(1, FULL_DISK))
    last = thread(db_path, 3)
    assert last["duplicate_of"] == url_of(1)
    assert [(fix["url"], fix["via"]) for fix in last["fixes"]] == [
        (f"{url_of(1)}#issuecomment-1", url_of(1))
    ]
    assert last["fixes"][0]["signatures"] == (NO_YAML,)


def test_in_a_loop_of_duplicates_the_oldest_is_the_original(db_path):
    add_issues(db_path, duplicate(1, NO_YAML, 2), duplicate(2, NO_YAML, 1, day="2020-01-01"))
    assert thread(db_path, 1)["duplicate_of"] == url_of(2)
    assert thread(db_path, 2)["duplicate_of"] is None


def test_a_fix_goes_when_the_thread_that_held_it_does(db_path):
    add_issues(
        db_path, solved(1, FULL_DISK), duplicate(2, FULL_DISK, 1), duplicate(3, FULL_DISK, 2)
    )
    with writable(db_path) as db:
        with db.atomic():
            delete_thread(db, find_thread(db.conn, url_of(1)))
        refresh(db)
    assert thread(db_path, 3)["fixes"] == []
    assert thread(db_path, 3)["duplicate_of"] == url_of(2)
    assert contents(db_path)[1] == [(FULL_DISK, 2, 0)]


def test_indexing_again_changes_nothing_and_keeps_table_search_whole(db_path):
    add_issues(db_path, solved(1, FULL_DISK), duplicate(2, FULL_DISK, 1))
    add_issues(db_path, solved(1, NO_YAML, title="No yaml", updated_at="2025-01-01T00:00:00Z"))
    before = contents(db_path)
    with writable(db_path) as db:
        for table in ("threads", "errors", "signatures", "fixes"):
            db.execute(f"INSERT INTO {table}_fts ({table}_fts, rank) VALUES ('integrity-check', 1)")
        refresh(db, everything=True)
        assert [row["line"] for row in db.table("errors").search("yaml")] == [NO_YAML]
    assert contents(db_path) == before
