"""The name of a file or folder never becomes a public one."""

import sqlite3
from contextlib import closing

import pytest
from support.communities import ERROR
from support.mails import Letter, mbox_of, mhonarc_page

SECRET = "acme-merger-confidential"
QUESTION = Letter("q", body=f"It fails:\n\n{ERROR}")


def published_names(call, tmp_path):
    assert call("publish", "site").returncode == 0
    assert b"merger" not in (tmp_path / "site/knownfix.db").read_bytes()
    with closing(sqlite3.connect(tmp_path / "site/knownfix.db")) as conn:
        return [name for (name,) in conn.execute("SELECT name FROM sources ORDER BY 1")]


def add(call, tmp_path, path, content, *options):
    (tmp_path / path).parent.mkdir(exist_ok=True)
    (tmp_path / path).write_text(content)
    assert call("add", path, *options).returncode == 0


@pytest.mark.parametrize(
    ("path", "content"),
    [
        (f"{SECRET}.mbox", mbox_of(QUESTION)),
        (f"{SECRET}/1.eml", mbox_of(QUESTION)),
        (f"{SECRET}/2024q2.txt", mbox_of(Letter("q", subject="[Acme] Hi", body=QUESTION.body))),
        (f"{SECRET}/msg00001.html", mhonarc_page(QUESTION)),
    ],
    ids=["file", "folder", "folder like the tag", "page"],
)
def test_a_list_named_after_a_path_keeps_that_name_here(call, tmp_path, path, content):
    add(call, tmp_path, path, content)
    assert published_names(call, tmp_path) == ["mailing list 1"]
    assert SECRET in call("similar", "--source", SECRET, ERROR).stdout
    for command in (["similar", ERROR], ["report"]):
        markdown = call(*command, "--format", "markdown").stdout
        assert "mailing list 1" in markdown
        assert "merger" not in markdown


@pytest.mark.parametrize(
    "letter",
    [
        Letter("q", headers={"List-Id": "<builders.example.org>"}),
        Letter("q", body="It fails.\n____\nBuilders mailing list"),
    ],
)
def test_a_name_that_the_mails_give_is_published(call, tmp_path, letter):
    add(call, tmp_path, "builders.mbox", mbox_of(letter))
    assert published_names(call, tmp_path) == ["builders"]


def test_a_site_makes_the_name_public(call, tmp_path):
    add(call, tmp_path, "builders.mbox", mbox_of(QUESTION))
    call("add", "builders.mbox", "--site", "https://example.org/pipermail/builders/")
    assert published_names(call, tmp_path) == ["builders"]


def test_a_renamed_page_gives_no_address(call, tmp_path):
    site = ("--site", "https://example.org/builders/")
    add(call, tmp_path, f"{SECRET}.html", mhonarc_page(QUESTION), *site)
    assert published_names(call, tmp_path) == ["builders"]


def test_copied_text_is_not_cited_by_its_file(call, tmp_path):
    add(call, tmp_path, f"{SECRET}.txt", f"Fails\n\nasker · June 1, 2024, 7:18pm\n\n{ERROR}\n")
    assert published_names(call, tmp_path) == ["copied text"]
    markdown = call("similar", ERROR, "--format", "markdown").stdout
    assert "Fails" in markdown
    assert "merger" not in markdown


def test_the_lists_of_an_earlier_database_are_told_apart(call, tmp_path, db_path):
    add(call, tmp_path, f"{SECRET}.mbox", mbox_of(QUESTION))
    add(call, tmp_path, "builders.mbox", mbox_of(Letter("b", body="Hi\nBuilders mailing list")))
    with closing(sqlite3.connect(db_path)) as conn:
        conn.executescript(
            "ALTER TABLE sources DROP COLUMN has_local_name; PRAGMA user_version = 2;"
            " DELETE FROM _sqlite_migrations WHERE name = '15_local_names'"
        )
    assert published_names(call, tmp_path) == ["builders", "mailing list 1"]
