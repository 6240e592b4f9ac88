"""`knownfix mark`, and finding a post by its address."""

import json

import pytest
from support.communities import ERROR, QUESTION, issue, mbox, topic
from support.databases import store

from knownfix import InputError
from knownfix.ingest.add import add_files
from knownfix.model.thread import Link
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
        ("https://fixes.example.org/-/thread/1#post-3", 3),
        ("localhost:8001/fixes/-/thread/2?page=1#post-2", 2),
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
        ("https://fixes.example.org/-/thread/1", "a whole thread"),
        ("https://fixes.example.org/-/thread/99#post-1", "no thread at"),
        ("https://git.example.org/example/toolkit/pull/7", "No thread in the database has"),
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


def test_it_says_which_errors_a_fix_counts_for_and_error_chooses(call, db_path):
    other = "KeyError: 'okapi'"
    store(db_path, topic(12, f"{QUESTION}<pre>{other}</pre>", "<p>Add it.</p>"))
    chosen = call("mark", f"{TOPIC}/2", "--fix", "--error", "OKAPI").stdout.splitlines()
    assert chosen[1:] == [
        "It counts for:", f"  {other}", "It does not count for (choose with --error):", f"  {ERROR}",
    ]  # fmt: skip

    for words, problem in [("Error", "fits more than one"), ("walrus", "fits none")]:
        refused = call("mark", f"{TOPIC}/2", "--fix", "--error", words)
        assert (refused.returncode, problem in refused.stderr, other in refused.stderr) == (2, True, True)  # fmt: skip


@pytest.mark.parametrize(
    ("stored", "typed"),
    [
        ("pull/3", "pull/3/files?diff=split"),
        (f"commit/{'ab12' * 10}", "commit/AB12ab1"),
        ("commit/ab12ab1", f"pull/3/commits/{'ab12' * 10}"),
    ],
)
def test_a_change_can_be_struck_in_one_thread_or_in_all(call, db_path, stored, typed):
    threads = [issue(number, ERROR, state="closed") for number in (7, 8)]
    repository = threads[0].source.url
    kind = "commit" if "commit" in stored else "pull_request"
    links = [Link(thread_key=one.key, kind=kind, url=f"{repository}/{stored}") for one in threads]
    store(db_path, *threads, *links)

    def evidence(*flags):
        assert call("mark", f"{repository}/{typed}", *flags).returncode == 0
        exported = map(json.loads, call("export").stdout.splitlines())
        return [[fix["evidence"] for fix in thread["fixes"]] for thread in exported]

    assert evidence("--not-fix", "--thread", ISSUE) == [[], ["merged"]]
    assert evidence("--fix") == [["moderator"], ["moderator"]]
    assert evidence("--clear") == [["merged"], ["merged"]]
