"""`add`, `show`, `export`, `status`, `index` and `evaluate`, and which database they use."""

import json
import shutil
import socket
import sys
from unittest.mock import patch

import pytest
from support.exports import discourse_topic
from support.issues import (
    FULL_DISK,
    NO_SYMBOL,
    NO_YAML,
    add_issues,
    duplicate,
    failing,
    solved,
    url_of,
    write_issues,
)

from knownfix.cli.terminal import say_table
from knownfix.ingest.bundle import EXAMPLES_SITE, bundled

NO_NAME = {"KNOWNFIX_DB": None}


def test_a_broken_record_is_named_and_the_rest_is_stored(call, tmp_path):
    lines = [
        json.dumps(solved(1, FULL_DISK)),
        '{"number": 2, "title',
        json.dumps(failing(3, NO_YAML)),
    ]
    (tmp_path / "issues.jsonl").write_text("\n".join(lines))
    done = call("add", "issues.jsonl")
    assert done.returncode == 2
    assert done.stderr.startswith("issues.jsonl:2: ")
    assert done.stdout == "Added 2 threads, skipped 1 that could not be read.\n"
    assert len(call("export").stdout.splitlines()) == 2


@pytest.mark.parametrize(
    ("record", "advice"),
    [(discourse_topic(), "--site"), ({"number": 1, "title": "From gh"}, "add url to --json")],
)
def test_what_a_whole_export_lacks_is_said_once(call, tmp_path, record, advice):
    files = [write_issues(tmp_path / name, [record, record]) for name in ("a.json", "b.json")]
    done = call("add", *files)
    [complaint] = done.stderr.splitlines()
    assert advice in complaint
    assert (done.returncode, done.stdout) == (
        2,
        "Added 0 threads, skipped 4 that could not be read.\n",
    )


def test_add_reads_a_pipe(run):
    assert run("add", "-", stdin=json.dumps(solved(1, FULL_DISK))).stdout == "Added 1 thread.\n"
    again = run("add", "-", "--db", "other.db", stdin=run("export").stdout)
    assert again.stdout == "Added 1 thread.\n"


def test_add_reads_an_input_that_has_no_name_in_the_file_system(start):
    ours, theirs = socket.socketpair()  # which /dev/stdin cannot open
    with ours, theirs:
        ours.sendall(json.dumps(solved(1, FULL_DISK)).encode())
        ours.shutdown(socket.SHUT_WR)
        assert start("add", "-", stdin=theirs).communicate()[0] == b"Added 1 thread.\n"


def test_a_database_that_was_just_built_is_found_from_any_folder(call, tmp_path, monkeypatch):
    def in_folder(name, *arguments):
        (tmp_path / name).mkdir(parents=True, exist_ok=True)
        monkeypatch.chdir(tmp_path / name)
        return call(*arguments, env={"KNOWNFIX_DB": None})

    for name, error in (("first", NO_YAML), ("second", FULL_DISK)):
        in_folder(name, "add", write_issues(tmp_path / "issues.json", [solved(1, error)]))
    first, second = (str(tmp_path / name / "index/knownfix.db") for name in ("first", "second"))
    answer = in_folder("elsewhere", "similar", FULL_DISK)
    assert (answer.returncode, second in answer.stderr.replace("\n", "")) == (0, True)
    assert json.loads(in_folder("first/src", "status", "--json").stdout)["database"] == first
    with patch("knownfix.mcp.make_server"):
        for command in (["publish", "site"], ["mcp"]):  # which pass threads on to others
            assert "second" not in in_folder("elsewhere", *command).stderr
    shutil.rmtree(tmp_path / "second")
    assert json.loads(in_folder("elsewhere", "status", "--json").stdout)["database"] == first


def test_a_copied_page_takes_nothing_from_a_stored_topic(run, tmp_path):
    topic = bundled("corpus/examples/discourse/export-no-space-left.json")
    run("add", topic, "--site", EXAMPLES_SITE)
    stored = json.loads(run("export").stdout)
    page = f"{stored['url']}\n{stored['title']}\n\nasker · June 1, 2030, 7:18pm\n\nIt dies.\n"
    assert run("add", "-", stdin=page).returncode == 0
    *kept, added = json.loads(run("export").stdout)["posts"]
    assert (kept, added["text"]) == (stored["posts"], "It dies.")


def test_export_and_show_give_the_whole_thread(call, db_path):
    add_issues(db_path, solved(1, FULL_DISK))
    exported = json.loads(call("export").stdout)
    assert [(post["number"], post["author"]) for post in exported["posts"]] == [
        (1, "asker"),
        (2, "maintainer"),
        (3, "asker"),
    ]
    assert [(error["signature"], error["post"]) for error in exported["errors"]] == [(FULL_DISK, 1)]
    assert exported["fixes"][0]["url"] == exported["posts"][1]["url"]
    assert json.loads(call("show", exported["posts"][2]["url"], "--json").stdout) == exported
    assert f"Solves: {FULL_DISK}" in call("show", url_of(1)).stdout


def test_status_counts_each_source(call, db_path):
    add_issues(db_path, solved(1, FULL_DISK), failing(2, FULL_DISK))
    lines = call("status").stdout.splitlines()
    assert lines[1] == "2 threads, 4 posts, 2 errors, 1 signature, 1 fix"
    assert lines[4].split()[1:] == ["github", "2", "4", "2", "1", "0", "2024-03-01"]


def test_a_table_too_wide_for_the_window_becomes_a_list(capsys, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.setenv("NO_COLOR", "1")
    monkeypatch.setenv("COLUMNS", "20")
    say_table(["Source", "Threads"], [("forum.example.org", 1200)])
    assert capsys.readouterr().out == "forum.example.org\n   Threads: 1,200\n"


def test_a_table_shows_markup_as_text_and_lines_up_wide_letters(capsys):
    say_table(["Source", "Threads"], [("[red]:x:[/b]\x1b", 1200), ("磁盘", 7)])
    assert capsys.readouterr().out.splitlines() == [
        "Source        Threads",
        "[red]:x:[/b]    1,200",
        "磁盘                7",
    ]


def test_the_examples_answer_only_when_asked_for(call, tmp_path):
    for command in ("similar", FULL_DISK), ("report",), ("show", "https://forum.example.org/t/1"):
        done = call(*command, env=NO_NAME)
        assert (done.returncode, done.stdout, "o database" in done.stderr) == (2, "", True)
    done = call("similar", FULL_DISK, "--json", "--db", "examples", env=NO_NAME)
    assert json.loads(done.stdout)["results"][0]["fix"]
    assert not (tmp_path / "index").exists()


def test_the_option_beats_the_variable_which_beats_the_default(call, tmp_path):
    for number, arguments, env in [(1, [], NO_NAME), (2, [], {}), (3, ["--db", "named.db"], {})]:
        call(
            "add",
            write_issues(tmp_path / "one.jsonl", [failing(number, NO_YAML)]),
            *arguments,
            env=env,
        )
    for number, name in enumerate(["index/knownfix.db", "knownfix.db", "named.db"], 1):
        assert json.loads(call("export", "--db", name).stdout)["url"] == url_of(number)


def test_the_examples_show_every_kind_of_evidence(call):
    assert call("add", bundled("corpus/examples"), "--site", EXAMPLES_SITE).returncode == 0
    threads = [json.loads(line) for line in call("export").stdout.splitlines()]
    evidence = {fix["evidence"] for thread in threads for fix in thread["fixes"]}
    assert evidence == {"accepted", "merged", "confirmed", "self_solved", "suggested"}
    assert any(thread["duplicate_of"] for thread in threads)
    assert any(thread["errors"] and not thread["fixes"] for thread in threads)


def test_evaluate_lets_no_duplicate_find_itself_or_use_its_mark(call, db_path):
    findable = duplicate(3, FULL_DISK, 1, day="2024-05-01")
    known_only_by_its_mark = duplicate(4, NO_SYMBOL, 2, day="2024-05-01", title="Linking")
    original = failing(2, NO_YAML) | {"title": "Imports", "body": NO_YAML}
    add_issues(db_path, solved(1, FULL_DISK), original, findable, known_only_by_its_mark)
    figures = json.loads(call("evaluate", "--json").stdout)["lookup"]
    half = {"recall_at_1": 0.5, "recall_at_10": 0.5}
    assert figures == {"cases": 2, "knownfix": half, "plain_tfidf": half}


def test_evaluate_says_when_there_is_nothing_to_replay(call, db_path):
    add_issues(db_path, failing(1, NO_YAML))
    done = call("evaluate")
    assert (done.returncode, done.stdout.count("No thread here")) == (0, 2)
