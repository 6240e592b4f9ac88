"""Databases that are missing, foreign, too new, busy, or made by another release."""

import random
import sqlite3
from contextlib import closing

import pytest
from support.issues import FULL_DISK, add_issues, solved, url_of

from knownfix import DatabaseError, KnowledgeBase, KnownfixError
from knownfix.store import connection, stamps
from knownfix.store.connection import writable


def execute(path, script):
    with closing(sqlite3.connect(path)) as conn:
        conn.executescript(script)


def altered(script):
    def make(path):
        add_issues(path, solved(1, FULL_DISK))
        execute(path, script)

    return make


def make_damaged(path):
    add_issues(path, solved(1, FULL_DISK))
    path.write_bytes(path.read_bytes()[:6000])


def endless(table):
    rows = "WITH RECURSIVE n(id) AS (SELECT 1 UNION ALL SELECT id + 1 FROM n) SELECT max(id) FROM n"
    return f"DROP TABLE {table}; CREATE VIEW {table} AS {rows}"


def veto(table):
    return f"CREATE TRIGGER veto BEFORE INSERT ON {table} BEGIN SELECT RAISE(ABORT, 'no'); END"


UNUSABLE = {
    "not a knownfix database": lambda path: execute(path, "CREATE TABLE recipes (name)"),
    "is not a knownfix": lambda path: path.write_text("These are my notes.\n" * 20),
    "made by a newer knownfix": altered(f"PRAGMA user_version = {stamps.FORMAT + 1}"),
    "a newer knownfix: upgrade": altered("UPDATE versions SET version = version + 1"),
    "the table posts was changed": altered("ALTER TABLE posts DROP COLUMN likes"),
    "the table pending was changed": altered(endless("pending")),
    "a trigger, veto, that knownfix did not make": altered(veto("threads")),
    "record of migrations was changed": altered(endless("_sqlite_migrations")),
    "is damaged": make_damaged,
}


@pytest.mark.parametrize("sentence", UNUSABLE)
@pytest.mark.parametrize("command", [["similar", "oops"], ["status"], ["index"], ["add", "."]])
def test_an_unusable_database_gets_one_sentence_and_is_left_alone(call, db_path, sentence, command):
    UNUSABLE[sentence](db_path)
    before = db_path.read_bytes()
    done = call(*command)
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
def test_a_mistake_does_not_make_a_database(call, db_path, command):
    done = call(*command)
    assert done.returncode == 2
    assert done.stderr.count("\n") == 1
    assert not db_path.exists()


@pytest.mark.parametrize(
    "damage",
    [
        "DROP TABLE postings",
        "ALTER TABLE errors DROP COLUMN frames",
        "UPDATE segments SET threads = x'0102', digest = x'03'",
        "UPDATE postings SET entries = x'ffffffffff'",
        "UPDATE postings SET entries = x'ffffffff'",
        "UPDATE summaries SET post_times = x'0102'",
        "UPDATE summaries SET title_terms = 'text'",
        "UPDATE passages SET terms = 7",
        "UPDATE passages SET features = x'01'",
        "UPDATE fixes SET signatures = '[oops'",
        endless("errors"),
        veto("errors"),
    ],
)
def test_damage_to_derived_tables_is_explained_and_indexing_mends_it(call, db_path, damage):
    altered(damage)(db_path)
    refused = call("similar", FULL_DISK)
    assert (refused.returncode, refused.stderr.count("\n")) == (2, 1)
    assert "run `knownfix index`" in refused.stderr
    assert [call("index").returncode, call("similar", FULL_DISK).returncode] == [0, 0]


def test_text_that_is_not_utf_8_is_damage(call, db_path):
    altered("UPDATE threads SET title = CAST(x'ff' AS TEXT)")(db_path)
    assert "is damaged: restore a copy" in call("similar", FULL_DISK).stderr


def test_a_bad_value_in_a_kept_table_is_named(call, db_path):
    altered("UPDATE threads SET tags = '[oops'")(db_path)
    assert "(the table threads has a bad value): restore a copy" in call("export").stderr


@pytest.mark.parametrize("bug", [KeyError, TypeError, sqlite3.OperationalError])
def test_a_bug_of_ours_is_not_blamed_on_the_database(call, db_path, monkeypatch, bug):
    def failing(*_):
        raise bug("hunter2")

    add_issues(db_path, solved(1, FULL_DISK))
    monkeypatch.setattr("knownfix.knowledge_base.look_up", failing)
    done = call("similar", FULL_DISK)
    assert done.returncode == 2
    assert done.stderr.startswith(f"knownfix failed with {bug.__name__}, which is probably a bug.")
    assert "hunter2" not in done.stderr
    with KnowledgeBase(db_path) as known, pytest.raises(KnownfixError) as raised:
        known.similar(FULL_DISK)
    assert not isinstance(raised.value, DatabaseError)
    assert isinstance(raised.value.__cause__, bug)


def test_a_bug_of_ours_is_called_one_even_if_the_file_is_damaged_elsewhere(
    call, db_path, monkeypatch
):
    altered("UPDATE threads SET tags = '[oops'")(db_path)
    monkeypatch.setattr("knownfix.knowledge_base.look_up", None)
    assert "TypeError, which is probably a bug" in call("similar", FULL_DISK).stderr


def test_no_flipped_bit_ends_in_a_traceback(call, db_path):
    add_issues(db_path, solved(1, FULL_DISK))
    whole, dice = db_path.read_bytes(), random.Random(0)
    for position in dice.sample([at for at, byte in enumerate(whole) if byte], 100):
        flipped = whole[position] ^ 1 << dice.randrange(8)
        db_path.write_bytes(whole[:position] + bytes([flipped]) + whole[position + 1 :])
        assert call("similar", FULL_DISK).returncode in (0, 1, 2)


def test_an_owners_own_views_and_indexes_may_stay(call, db_path):
    altered(
        "CREATE VIEW mine AS SELECT url FROM posts; CREATE INDEX liked ON posts (likes); ANALYZE"
    )(db_path)
    assert [call("index").returncode, call("similar", FULL_DISK).returncode] == [0, 0]


def test_a_lookup_opens_its_database_once(call, db_path, monkeypatch):
    add_issues(db_path, solved(1, FULL_DISK))
    opened, connect = [], sqlite3.connect
    monkeypatch.setattr(
        sqlite3,
        "connect",
        lambda *given, **named: opened.append(given[0]) or connect(*given, **named),
    )
    assert call("similar", FULL_DISK).returncode == 0
    assert sum(db_path.name in name for name in opened) == 1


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
