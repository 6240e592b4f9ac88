"""`similar` and `extract`, as a shell uses them."""

import gzip
import json
import os
import pty

import pytest
from support.issues import FULL_DISK, NO_YAML, add_issues, failing, solved, url_of

from knownfix.store.connection import writable
from knownfix.store.save import mark_pending

QUOTED = "main.c:3:5: error: ‘widget_count’ undeclared (first use in this function)"
LOG = f"Compiling main.c\n{QUOTED}\nmake: *** [Makefile:2: all] Error 1\n"
SAVED_AS = {
    "PowerShell": LOG.replace("\n", "\r\n").encode("utf-16"),
    "with a BOM": LOG.encode("utf-8-sig"),
    "NULs and stray bytes": b"\0\0\xff\xc3\n" + LOG.encode() + b"\0\x80",
    "after binary output": bytes(range(256)) * 40 + b"\n" + LOG.encode(),
    "progress bars": LOG.replace("Compiling main.c\n", " 10%|#\r 90%|####\r").encode(),
    "after a long line": b"x" * 10_000_000 + b"\n" + LOG.encode(),
}


@pytest.fixture(autouse=True)
def _threads(db_path):
    add_issues(
        db_path, solved(1, FULL_DISK, title="Disk fills up"), failing(2, NO_YAML), solved(3, QUOTED)
    )


def test_the_answer_has_the_error_the_thread_and_the_fix(call):
    done = call("similar", stdin=f"Traceback (most recent call last):\n{FULL_DISK}\n")
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.splitlines()[:5] == [
        "Others had this, and here is what fixed it.",
        f"Error: {FULL_DISK}",
        "",
        "1. Fix: confirmed by someone who had the error",
        "   │ You need to run this first:",
    ]
    for part in (
        "Disk fills up · maintainer · 2024-03-01",
        "export TMPDIR=/var/tmp",
        f"{url_of(1)}#issuecomment-1",
    ):
        assert part in done.stdout


def test_one_ctrl_d_ends_a_paste(start):
    keyboard, terminal = pty.openpty()
    process = start("similar", stdin=terminal)
    os.write(keyboard, f"{FULL_DISK}\n\x04".encode())
    assert url_of(1).encode() in process.communicate(timeout=60)[0]
    os.close(keyboard)
    os.close(terminal)


@pytest.mark.parametrize(
    "text",
    ['"unbalanced AND (NEAR*', "--- FAIL: TestThing", "-bash: fi", "[/a/b] %s {0} '; --", "\udcff"],
)
def test_punctuation_is_never_syntax(call, text):
    done = call("similar", f"{text}\n{FULL_DISK}", "--json")
    assert json.loads(done.stdout)["results"][0]["url"] == url_of(1)


def test_a_mistyped_option_is_not_searched_for(call):
    done = call("similar", FULL_DISK, "--limt", "3")
    assert done.returncode == 2
    assert "--limt" in done.stderr


@pytest.mark.parametrize("way", SAVED_AS)
def test_a_log_reads_the_same_however_it_was_saved(call, tmp_path, way):
    (tmp_path / "build.log").write_bytes(SAVED_AS[way])
    best = json.loads(call("similar", "--file", "build.log", "--json").stdout)["results"][0]
    assert (best["url"], best["match"]) == (url_of(3), "same")


def test_an_empty_log_finds_nothing(call):
    done = call("similar", stdin="")
    assert (done.returncode, done.stderr) == (1, "")


@pytest.mark.parametrize("command", [["similar", "--file"], ["extract"]])
def test_a_binary_file_is_refused_and_not_searched_as_words(call, tmp_path, command):
    (tmp_path / "log.gz").write_bytes(gzip.compress(LOG.encode() * 9, mtime=0))
    done = call(*command, "log.gz")
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr == "log.gz is not text. If it is compressed, unpack it first.\n"


def test_a_file_name_given_as_text_is_pointed_out(call, tmp_path):
    (tmp_path / "build.log").write_text(LOG, encoding="utf-8")
    assert "--file build.log" in call("similar", "build.log").stderr
    assert call("similar", "long " * 2000).stderr == ""


def test_an_empty_url_does_not_fall_back_on_the_database(call):
    done = call("similar", FULL_DISK, "--url", "")
    assert (done.returncode, done.stdout) == (2, "")


def test_finding_nothing_mentions_threads_that_wait_to_be_indexed(call, db_path):
    with writable(db_path) as db, db.atomic():
        mark_pending(db.conn, 1)
    assert "1 thread not indexed yet" in call("similar", "zebra quilting").stderr


def test_a_thread_cannot_command_the_terminal(call, db_path):
    escape = "\x1b]0;owned\x07\x1b[2J\x9b"
    add_issues(db_path, solved(4, "KeyError: 'colour'", f"echo {escape}", title=f"Title {escape}"))
    for done in (call("similar", "KeyError: 'colour'"), call("show", url_of(4))):
        assert "Title" in done.stdout
        assert not set("\x1b\x07\x9b") & set(done.stdout)


def test_an_ascii_terminal_still_gets_its_answer(run):
    done = run("similar", QUOTED, env={"PYTHONIOENCODING": "ascii"})
    assert (done.returncode, done.stderr) == (0, "")
    assert url_of(3) in done.stdout


def test_a_batch_answers_each_line_and_exits_0_even_with_no_match(call, tmp_path):
    queries = [{"id": "a", "text": FULL_DISK}, {"id": 2, "text": FULL_DISK, "before": "2020-01-01"}]
    (tmp_path / "q.jsonl").write_text(
        "\r\n\r\n".join(map(json.dumps, queries)), encoding="utf-8-sig"
    )
    done = call("similar", "--batch", "q.jsonl", "--json")
    answers = [json.loads(line) for line in done.stdout.splitlines()]
    assert done.returncode == 0
    assert [(answer["id"], len(answer["results"])) for answer in answers] == [("a", 1), (2, 0)]


def test_a_batch_may_be_an_array_and_its_text_names_each_query(call):
    queries = [{"id": "disk", "text": FULL_DISK}, {"id": "yaml", "text": NO_YAML}]
    done = call("similar", "--batch", "-", stdin=json.dumps(queries, indent=2))
    assert done.returncode == 0
    assert "── disk ──\nOthers had this, and here" in done.stdout
    assert "── yaml ──\nOthers had this, but no fix" in done.stdout


def test_a_wrong_option_is_refused_once_for_a_whole_batch(call):
    done = call("similar", "--batch", "-", "--source", "nowhere", stdin='{"text": "a"}\n' * 3)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)


def test_a_broken_query_is_named_and_the_rest_answered(call, tmp_path):
    (tmp_path / "q.jsonl").write_text(
        f'{{"id": 1\n{{"id": 2}}\n{json.dumps({"id": 3, "text": NO_YAML})}\n'
    )
    done = call("similar", "--batch", "q.jsonl", "--json")
    assert (done.returncode, json.loads(done.stdout)["id"]) == (2, 3)
    assert [line.split(": ")[0] for line in done.stderr.splitlines()] == ["q.jsonl:1", "q.jsonl:2"]


def test_extract_lists_the_cause_first_and_goes_on_past_a_missing_file(call, tmp_path):
    (tmp_path / "build.log").write_text(LOG, encoding="utf-8")
    done = call("extract", "missing.log", "build.log", "--json")
    listed = json.loads(done.stdout)
    assert (done.returncode, listed["file"]) == (2, "build.log")
    assert [(e["line_number"], e["consequence"]) for e in listed["errors"]] == [
        (2, False),
        (3, True),
    ]
    assert "missing.log" in done.stderr


def test_extract_says_when_a_log_is_clean(call):
    done = call("extract", stdin="Build finished: 0 errors, 2 warnings\n")
    assert (done.returncode, done.stdout) == (1, "(standard input): no errors found\n")


@pytest.mark.parametrize(
    "arguments",
    [
        [],
        ["No space", "left on device"],
        ["--json", FULL_DISK, "-n", "1"],
        ["--file=build.log", "--full", "--db", "knownfix.db", "--db", "knownfix.db"],
        ["--limit", "many"],
        ["--db"],
    ],
)
def test_everyday_options_mean_the_same_beside_any_other(call, tmp_path, arguments):
    (tmp_path / "build.log").write_text(LOG, encoding="utf-8")
    alone = call("similar", *arguments, stdin=NO_YAML)
    beside = call("similar", "--after", "2000", *arguments, stdin=NO_YAML)
    assert alone.stdout or alone.returncode == 2
    assert (alone.returncode, alone.stdout, alone.stderr) == (
        beside.returncode,
        beside.stdout,
        beside.stderr,
    )
