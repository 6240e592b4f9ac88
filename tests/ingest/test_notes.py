"""`add`, `sync` and `note`."""

import shutil
import sqlite3
from contextlib import closing

import pytest
from support.issues import FULL_DISK, add_issues, failing, issue, solved, url_of, write_issues
from support.notes import ADVICE, write_note

PASTE = "error: A 'Heat' is not a registered object."


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "corpus" / "notes"


@pytest.fixture
def rows(db_path):
    def select(sql):
        with closing(sqlite3.connect(db_path)) as conn:
            return [value for (value,) in conn.execute(sql)]

    return select


def test_sync_follows_a_file_from_its_writing_to_its_deletion(call, folder):
    path = write_note(folder / "objects.md")
    (folder / "README.md").write_text("Our notes.")
    added = call("sync")
    assert (added.returncode, added.stderr) == (0, "")
    assert added.stdout == "Added the note objects: no thread has its errors yet.\n"
    assert call("sync").stdout == "1 note unchanged.\n"
    write_note(path, body="Clean first.")
    call("sync")
    assert "Clean first." in call("similar", PASTE).stdout
    shutil.rmtree(folder)
    assert call("sync").stdout.startswith("Deleted the note objects")
    assert call("similar", PASTE).returncode == 1


@pytest.mark.parametrize("new_name", ["objects.md", "objects.markdown"])
def test_a_note_that_has_become_bad_stays_as_it_was(call, folder, new_name):
    write_note(folder / "objects.md")
    write_note(folder / "old.md", "inverted element")
    call("sync")
    (folder / "objects.md").rename(folder / new_name).write_text("---\nerrors: '*'\n---\n")
    (folder / "old.md").unlink()
    write_note(folder / "good.md", "zero pivot")
    synced = call("sync")
    assert (synced.returncode, "Added the note good" in synced.stdout) == (2, True)
    assert "Deleted the note old" in synced.stdout
    assert f"corpus/notes/{new_name}:2: " in synced.stderr
    assert ADVICE in call("similar", PASTE).stdout


def test_add_reads_a_corpus_and_sync_takes_over(call, folder, rows):
    path = write_note(folder / "objects.md")
    write_issues(folder.parent / "issues.jsonl", [failing(1, PASTE)])
    assert (
        call("add", "corpus").stdout
        == "Added the note objects: it answers 1 thread.\nAdded 1 thread.\n"
    )
    path.unlink()
    call("sync")
    assert rows("SELECT name FROM notes UNION SELECT note_id FROM note_errors") == []


def test_notes_outlast_a_move_of_the_database_or_of_the_corpus(call, folder, tmp_path, rows):
    write_note(folder / "objects.md")
    call("sync")
    folder.parent.rename(tmp_path / "moved")
    call("sync")
    assert rows("SELECT name FROM notes") == ["objects"]
    (tmp_path / "moved" / "sources.toml").touch()
    assert call("sync", "--sources", "moved/sources.toml").stdout == "1 note unchanged.\n"


def test_two_files_of_one_name_are_two_notes_but_a_copy_is_not(call, folder, tmp_path, rows):
    call("add", write_note(tmp_path / "a.md"))
    write_note(folder / "a.md")
    write_note(folder / "solver" / "a.md", "zero pivot", title="A zero pivot")
    for _ in range(2):
        call("sync")
        assert rows("SELECT name FROM notes ORDER BY 1") == ["a", "a-2"]


def test_threads_join_whichever_comes_first_and_part_again(call, folder, db_path, rows):
    add_issues(db_path, issue(1, "It says the lattice is wobbly, why?"), failing(2, FULL_DISK))
    path = write_note(folder / "a.md", "lattice is wobbly", "No space left on *", body="")
    assert "it joins 2 threads" in call("sync").stdout
    add_issues(db_path, issue(3, "See the picture.", title="Lattice is wobbly"), issue(4, "Hello"))
    joined = "SELECT thread_id FROM note_errors ORDER BY 1"
    assert rows(joined) == [1, 2, 3]
    call("index")
    assert rows(joined) == [1, 2, 3]
    write_note(path, "No space left on *", ignore=True)
    call("sync")
    assert rows("SELECT thread_id FROM errors") == rows(joined) == []
    path.unlink()
    call("sync")
    assert rows("SELECT line FROM errors") == [FULL_DISK]


def test_a_note_from_an_archive_stays_until_it_is_removed(call, folder, tmp_path, rows):
    write_note(tmp_path / "packed" / "a.md")
    call("add", shutil.make_archive(tmp_path / "notes", "zip", tmp_path / "packed"))
    folder.mkdir(parents=True)
    call("sync")
    assert call("remove", "note:a").stdout == "Removed 1 note.\n"
    assert (call("remove", "note:a").returncode, rows("SELECT name FROM notes")) == (2, [])


def test_a_line_that_most_threads_have_is_refused(call, folder, db_path, rows):
    add_issues(db_path, *(issue(n, "Widget version 3") for n in range(1, 101)))
    refused = call("add", write_note(folder / "a.md", "widget version *"))
    assert (refused.returncode, rows("SELECT name FROM notes")) == (2, [])
    assert "a.md:3: `widget version *` is too broad, and would match 100 of" in refused.stderr


def test_a_started_note_has_the_family_and_its_fixes_and_waits_for_an_edit(call, folder, db_path):
    add_issues(db_path, solved(1, PASTE.replace("Heat", "Flow"), "make MODULES=all"))
    path = folder / "a-is-not-a-registered-object.md"
    assert call("note", PASTE).stdout == f"corpus/notes/{path.name}\n"
    assert '- "A * is not a registered object"' in path.read_text()
    path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    assert f"{path.name}:8: this draft has not been edited" in call("sync").stderr
    assert "maintainers" not in call("similar", PASTE).stdout

    path.write_text(path.read_text().replace("You need to run", "Run"))
    assert "it answers 1 thread" in call("sync").stdout
    assert "make MODULES=all" in call("similar", PASTE.replace("Heat", "Ice")).stdout

    path.write_text("mine")
    again = call("note", stdin=f"starting\n{PASTE}\n")
    assert (path.read_text(), again.stdout.endswith("-2.md\n")) == ("mine", True)
    assert f"answers this already: {path}" in again.stderr


def test_a_started_note_quotes_no_private_thread(call, folder, db_path):
    add_issues(db_path, solved(1, PASTE, "make SECRET=1"))
    with closing(sqlite3.connect(db_path)) as conn, conn:
        conn.execute("UPDATE threads SET private = 1")
    call("note", PASTE)
    assert ["SECRET" in path.read_text() for path in folder.iterdir()] == [False]


def test_status_counts_notes(call, folder):
    write_note(folder / "a.md")
    call("sync")
    assert "0 fixes, 1 note\n" in call("status").stdout


def test_a_line_in_two_notes_is_pointed_out(call, folder):
    write_note(folder / "a.md", "zero pivot")
    write_note(folder / "b.md", "zero pivot", "inverted element")
    assert "The note a has `zero pivot` too" in call("sync").stderr


def test_a_started_note_with_no_known_fix_answers_nobody(call, db_path):
    add_issues(db_path, failing(1, PASTE, "Try `make clean`, and then build it again."))
    call("note", PASTE)
    call("sync")
    assert "maintainers" not in call("similar", PASTE).stdout


@pytest.mark.parametrize("text", ["error", "", "one\ntwo"])
def test_no_note_is_started_for_what_is_no_error(call, folder, db_path, text):
    add_issues(db_path, issue(1, "Hello"))
    assert (call("note", text).returncode, folder.exists()) == (2, False)


@pytest.mark.parametrize("count", [3, 4])
def test_note_warns_of_an_error_with_more_fixes_than_it_quotes(call, db_path, count):
    commands = ["rm -r build", "export TMPDIR=/data", "docker system prune", "pip cache purge"]
    add_issues(db_path, *(solved(n, FULL_DISK, commands[n - 1]) for n in range(1, count + 1)))
    assert (f"have {count} fixes" in call("note", FULL_DISK).stderr) == (count > 3)


def test_a_draft_quotes_no_secret(call, folder, db_path):
    add_issues(db_path, solved(1, FULL_DISK, "mysql -u root -pswordfish < cleanup.sql"))
    assert call("note", FULL_DISK).returncode == 0
    [draft] = folder.iterdir()
    assert "mysql -u root -p[token removed]" in draft.read_text()


def test_a_note_reaches_every_spelling_as_a_fresh_index_does(call, folder, db_path, rows):
    texts = [
        "LOADFAILED on the grid",
        "loadFailed on the grid",
        "**loadfailed** on the grid",
        "grid",
    ]
    add_issues(db_path, *(issue(n, text) for n, text in enumerate(texts, 1)), failing(5, FULL_DISK))
    write_note(folder / "a.md", "LoadFailed on the gr*", "No space left on *")
    call("sync")
    noted = "SELECT thread_id || line FROM note_errors JOIN errors USING (thread_id) ORDER BY 1"
    found = rows(noted)
    assert [text[0] for text in found] == ["1", "2", "3", "5"]
    call("index")
    assert rows(noted) == found


def test_a_draft_for_a_question_quotes_its_answer_and_then_answers_it(call, folder, db_path):
    question = "How do I move the cache to another disk?"
    add_issues(db_path, solved(1, FULL_DISK) | {"title": question, "body": question})
    path = folder / call("note", question).stdout.strip().rpartition("/")[2]
    assert (
        f'questions:  # add the other ways in which people ask it\n  - "{question}"'
        in path.read_text()
    )
    assert f"(From <{url_of(1)}" in path.read_text()
    path.write_text(path.read_text() + "Set CACHE_DIR.\n")
    assert "it answers its questions" in call("sync").stdout
    assert "Set CACHE_DIR." in call("similar", "how can I move my cache to another disk").stdout


def test_a_draft_quotes_no_fix_of_a_similar_error(call, folder, db_path):
    add_issues(
        db_path, solved(1, "error: A 'Heat' is not a registered parameter."), failing(2, PASTE)
    )
    assert "1 thread and 0 answers" in call("note", PASTE).stderr
