"""Databases that are missing, foreign, too new, busy, or made by another release."""

import sqlite3
from contextlib import closing

import pytest
from support.issues import FULL_DISK, add_issues, solved, url_of

from knownfix import DatabaseError, KnowledgeBase
from knownfix.store import connection, stamps
from knownfix.store.connection import writable


def execute(path, script):
    with closing(sqlite3.connect(path)) as conn:
        conn.executescript(script)


def make_newer(path):
    add_issues(path, solved(1, FULL_DISK))
    execute(path, f"PRAGMA user_version = {stamps.FORMAT + 1}")


def make_damaged(path):
    add_issues(path, solved(1, FULL_DISK))
    path.write_bytes(path.read_bytes()[:6000])


UNUSABLE = {
    "not a knownfix database": lambda path: execute(path, "CREATE TABLE recipes (name)"),
    "is not a knownfix": lambda path: path.write_text("These are my notes.\n" * 20),
    "made by a newer knownfix": make_newer,
    "is damaged": make_damaged,
}


@pytest.mark.parametrize("sentence", UNUSABLE)
@pytest.mark.parametrize("command", [["similar", "oops"], ["status"], ["index"], ["add", "."]])
def test_an_unusable_database_gets_one_sentence_and_is_left_alone(run, db_path, sentence, command):
    UNUSABLE[sentence](db_path)
    before = db_path.read_bytes()
    done = run(*command)
    assert done.returncode == 2
    assert sentence in done.stderr
    assert done.stderr.count("\n") == 1
    assert db_path.read_bytes() == before


@pytest.mark.parametrize(
    "command",
    [
        ["similar", "oops"],
        ["export"],
        ["index"],
        ["add", "typo.json"],
        ["add", ".", "--site", "my forum"],
    ],
)
def test_a_mistake_does_not_make_a_database(run, db_path, command):
    done = run(*command)
    assert done.returncode == 2
    assert done.stderr.count("\n") == 1
    assert not db_path.exists()


def test_a_dropped_table_is_explained_and_indexing_restores_it(run, db_path):
    add_issues(db_path, solved(1, FULL_DISK))
    execute(db_path, "DROP TABLE postings")
    assert "run `knownfix index`" in run("similar", FULL_DISK).stderr
    assert [run("index").returncode, run("similar", FULL_DISK).returncode] == [0, 0]


def test_an_empty_file_is_a_new_database(db_path):
    db_path.touch()
    with pytest.raises(DatabaseError, match="is empty"):
        KnowledgeBase(db_path)
    assert add_issues(db_path, solved(1, FULL_DISK)).outcomes["added"] == 1


def test_a_path_may_hold_what_a_uri_would_read_as_syntax(tmp_path):
    path = tmp_path / "50% of #1?.db"
    add_issues(path, solved(1, FULL_DISK))
    with KnowledgeBase(path) as known:
        assert known.similar(FULL_DISK).results[0].url == url_of(1)


def test_derived_tables_of_another_release_are_made_again(db_path):
    add_issues(db_path, solved(1, FULL_DISK))
    execute(db_path, "UPDATE versions SET version = 0; DELETE FROM postings; DROP TABLE duplicates")
    with KnowledgeBase(db_path) as known:
        assert known.similar(FULL_DISK).results[0].fix.evidence == "confirmed"


def test_a_writer_that_waits_too_long_is_told_why(db_path, monkeypatch):
    add_issues(db_path, solved(1, FULL_DISK))
    monkeypatch.setattr(connection, "_WAIT_SECONDS", 0.05)
    with writable(db_path) as first, first.atomic(), pytest.raises(DatabaseError, match="Another"):
        add_issues(db_path, solved(2, FULL_DISK))


def test_a_write_leaves_just_the_one_file(db_path):
    add_issues(db_path, solved(1, FULL_DISK))
    with KnowledgeBase(db_path) as known:
        known.similar(FULL_DISK)
    assert [path.name for path in db_path.parent.glob("*.db*")] == ["knownfix.db"]
