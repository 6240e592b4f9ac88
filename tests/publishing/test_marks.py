"""`knownfix mark`, and finding a post by its address."""

import json

import pytest
from support.communities import ERROR, QUESTION, issue, mbox, store, topic

from knownfix.exceptions import InputError
from knownfix.ingest.add import add_files
from knownfix.store.connection import writable
from knownfix.store.marks import set_mark

TOPIC = "https://forum.example.org/t/a-slug/12"
ISSUE = "https://git.example.org/example/toolkit/issues/7"
POSTS = (QUESTION, "<p>Reinstall everything.</p>", "<p>Hm.</p>", "<p>It needs the quux extra.</p>")
COPIED = "Subject: Import fails\n\nOn Monday the maintainer wrote:\n> Which error?\n\n{}\n"


def best_fix(call):
    [result] = json.loads(call("similar", "--json", ERROR).stdout)["results"]
    return result["fix"] or {"evidence": None, "url": None}


def test_a_fix_takes_effect_at_once_and_outlasts_updates(call, db_path):
    store(db_path, topic(12, *POSTS, accepted=2))
    marked = call("mark", f"{TOPIC}/4", "--fix")
    assert (
        marked.stdout
        == "Post 4 by maintainer in “Import fails” is now marked as the fix.\n"
        + f"It counts for:\n  {ERROR}\n"
    )
    assert (best_fix(call)["evidence"], best_fix(call)["url"]) == ("moderator", f"{TOPIC}/4")

    store(db_path, topic(12, *POSTS, "<p>A later reply.</p>", accepted=2))
    call("index")
    assert best_fix(call)["evidence"] == "moderator"

    call("mark", f"{TOPIC}/4", "--clear")
    assert best_fix(call)["evidence"] == "accepted"


@pytest.mark.parametrize("flag", ["--not-fix", "--hide"])
def test_a_moderator_overrules_an_accepted_answer(call, db_path, flag):
    store(db_path, topic(12, *POSTS, accepted=2))
    assert call("mark", f"{TOPIC}/2", flag).returncode == 0
    assert best_fix(call)["url"] != f"{TOPIC}/2"


@pytest.mark.parametrize("flags", [[], ["--fix", "--hide"]])
def test_it_takes_exactly_one_mark(call, flags):
    refused = call("mark", TOPIC, *flags)
    assert (refused.returncode, refused.stderr[:12]) == (2, "Give one of ")


def test_it_makes_no_database(call, db_path):
    assert "There is no database" in call("mark", TOPIC, "--fix").stderr
    assert not db_path.exists()


@pytest.fixture(scope="module")
def db(tmp_path_factory):
    folder = tmp_path_factory.mktemp("marks")
    files = {
        "list.mbox": mbox(ERROR, "Install it.", archived=True),
        "saved.txt": COPIED.format("One"),
        "a/twin.txt": COPIED.format("Two"),
        "b/twin.txt": COPIED.format("Three"),
    }
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)
    store(folder / "marks.db", topic(12, *POSTS), issue(7, ERROR, "One.", "Two."))
    with writable(folder / "marks.db") as database:
        add_files(database, [folder / name for name in files], site=None)
        yield database


@pytest.mark.parametrize(
    ("url", "number"),
    [
        (TOPIC, 1),
        (f"{TOPIC}/1", 1),
        (f"{TOPIC}/3/", 3),
        (f"{TOPIC}/3?u=asker", 3),
        (f"{TOPIC}/3#a-heading-1", 3),
        (f"{TOPIC}?page=2#post_3", 3),
        (f" <{TOPIC}/3> ", 3),
        ("https://forum.example.org/t/renamed-since/12/3", 3),
        ("HTTP://Forum.Example.org/t/12/3", 3),
        ("https://forum.example.org/t/12", 1),
        ("forum.example.org/t/a-slug/12/3", 3),
        (ISSUE, 1),
        (f"{ISSUE}#issue-4242", 1),
        (f"{ISSUE}#issuecomment-3", 3),
        (f"{ISSUE}/?notification=1#issuecomment-3", 3),
        ("https://git.example.org/Example/Toolkit/issues/7#issuecomment-2", 2),
        ("https://lists.example.org/builders/msg2.html", 2),
        ("http://lists.example.org/builders/msg2.html?utm=1#start", 2),
        ("mid:letter2@laptop.example.org", 2),
        ("saved.txt#post-1", 1),
        ("downloads/saved.txt#post-1", 1),
    ],
)
def test_any_ordinary_spelling_finds_the_post(db, url, number):
    [target] = set_mark(db, url, None)
    assert target.post.number == number


@pytest.mark.parametrize(
    ("url", "reason"),
    [
        (f"{TOPIC}/9", "names no post"),
        (f"{TOPIC}?page=2", "names no post"),
        (f"{TOPIC}/last", "names no post"),
        (f"{ISSUE}#issuecomment-9", "names no post"),
        ("saved.txt#post-2", "names no post"),
        ("https://forum.example.org/t/a-slug/13/1", "no thread at"),
        ("", "no thread at"),
        ("twin.txt#post-1", "Several threads"),
    ],
)
def test_an_address_that_names_no_single_post_marks_none(db, url, reason):
    with pytest.raises(InputError, match=reason):
        set_mark(db, url, "hide")
    assert db.table("marks").count == 0


def test_a_key_tells_files_of_one_name_apart(db):
    [_, (key,)] = db.execute("SELECT key FROM threads WHERE url = 'twin.txt'")
    [target] = set_mark(db, f"{key}#post-1", None)
    assert db.table("threads").get(target.thread_id)["key"] == key
