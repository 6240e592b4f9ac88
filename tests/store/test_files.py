"""`knownfix backup`."""

import sqlite3
from contextlib import closing

import pytest
from support.issues import FULL_DISK, NO_YAML, add_issues, solved, url_of

from knownfix.store.connection import writable


def contents(path):
    with closing(sqlite3.connect(path)) as conn:
        return list(conn.iterdump())


def test_a_backup_during_a_write_holds_all_that_was_committed(call, db_path, tmp_path):
    add_issues(db_path, solved(1, FULL_DISK))
    copy = tmp_path / "nightly" / "copy.db"
    with writable(db_path) as db:
        call("mark", f"{url_of(1)}#issuecomment-1", "--fix")
        committed = contents(db_path)
        with db.atomic():
            db.execute("DELETE FROM marks")
            assert call("backup", copy).returncode == 0
    assert list(copy.parent.iterdir()) == [copy]
    assert contents(copy) == committed
    assert '"moderator"' in call("similar", FULL_DISK, "--json", "--db", copy).stdout


def test_a_backup_replaces_an_earlier_one_and_is_as_private_as_the_database(call, db_path):
    add_issues(db_path, solved(1, FULL_DISK))
    call("backup", "copy.db")
    add_issues(db_path, solved(2, NO_YAML))
    db_path.chmod(0o600)
    assert call("backup", "copy.db").returncode == 0
    assert contents(db_path.with_name("copy.db")) == contents(db_path)
    assert db_path.with_name("copy.db").stat().st_mode == db_path.stat().st_mode


@pytest.mark.parametrize("name", ["knownfix.db", "knownfix.db-wal", "knownfix.jsonl", "."])
def test_a_backup_overwrites_nothing_else(call, db_path, tmp_path, name):
    add_issues(db_path, solved(1, FULL_DISK))
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    assert call("backup", name).returncode == 2
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before
