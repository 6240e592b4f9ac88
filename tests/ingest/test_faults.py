"""Kills, full disks, rival writers and closed pipes leave the database whole."""

import json
import os
import resource
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import psutil
import pytest
from support.issues import FULL_DISK, NO_YAML, add_issues, issue, solved, url_of, write_issues

from knownfix import KnowledgeBase
from knownfix.ingest.derive import refresh
from knownfix.store.connection import writable


def many_issues(path, numbers):
    return write_issues(path, [solved(n, f"KeyError: 'setting_{n}'") for n in numbers])


def assert_whole(db_path):
    with closing(sqlite3.connect(db_path)) as conn:
        assert conn.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    with KnowledgeBase(db_path) as known:
        assert known.similar(FULL_DISK).results[0].fix.url == f"{url_of(1)}#issuecomment-1"


def wait_for_writing(process, db_path):
    log = db_path.with_name(f"{db_path.name}-wal")
    while process.poll() is None and not log.exists():
        time.sleep(0.005)


@pytest.mark.parametrize(
    ("command", "seconds"),
    [(["add", "many.jsonl"], 0.3), (["add", "many.jsonl"], 2), (["index"], 2)],
)
def test_after_a_kill_the_same_command_finishes_the_work(
    call, start, db_path, tmp_path, command, seconds
):
    add_issues(db_path, solved(1, FULL_DISK))
    many_issues(tmp_path / "many.jsonl", range(2, 1500))
    if command == ["index"]:
        call("add", "many.jsonl")
    process = start(*command)
    wait_for_writing(process, db_path)
    time.sleep(seconds)
    process.kill()
    process.communicate(timeout=60)  # returns only when the workers have gone too
    assert_whole(db_path)
    assert call(*command).returncode == 0
    status = json.loads(call("status", "--json").stdout)
    assert (status["threads"], status["fixes"], status["pending"]) == (1499, 1499, 0)


def test_ctrl_c_prints_no_traceback(start, db_path, tmp_path):
    add_issues(db_path, solved(1, FULL_DISK))
    process = start("add", many_issues(tmp_path / "many.jsonl", range(2, 6000)), process_group=0)
    wait_for_writing(process, db_path)
    os.killpg(process.pid, signal.SIGINT)
    assert b"Traceback" not in process.communicate(timeout=60)[1]
    assert process.returncode == 130
    assert_whole(db_path)


def test_ctrl_c_is_heard_while_waiting_for_another_writer(start, db_path):
    add_issues(db_path, solved(1, FULL_DISK))
    with writable(db_path) as db, db.atomic():
        process = start("index")
        while str(db_path) not in [file.path for file in psutil.Process(process.pid).open_files()]:
            time.sleep(0.05)
        time.sleep(1.5)
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=20)[1] == b""
        assert process.returncode == 130


def test_a_full_disk_is_one_sentence_and_loses_nothing(call, start, db_path, tmp_path):
    add_issues(db_path, solved(1, FULL_DISK))
    file = many_issues(tmp_path / "many.jsonl", range(2, 1000))
    room = (db_path.stat().st_size + 50_000,) * 2
    process = start("add", file, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, room))
    complaint = process.communicate(timeout=60)[1].decode()
    assert process.returncode == 2
    assert "is full" in complaint.splitlines()[-1]
    assert "Traceback" not in complaint
    assert_whole(db_path)
    assert call("add", file).returncode == 0


def test_a_full_disk_can_still_be_looked_up_on_a_full_disk(start, db_path):
    add_issues(db_path, solved(1, FULL_DISK))
    process = start(
        "similar", FULL_DISK, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))
    )
    answer, complaint = process.communicate(timeout=60)
    assert (process.returncode, complaint) == (0, b"")
    assert b"TMPDIR" in answer


def test_two_writers_at_once_both_finish(call, start, tmp_path):
    files = [many_issues(tmp_path / f"{n}.jsonl", range(n, n + 300)) for n in (1, 201)]
    writers = [start("add", file) for file in files]
    assert [writer.wait(timeout=100) for writer in writers] == [0, 0]
    status = json.loads(call("status", "--json").stdout)
    assert (status["threads"], status["errors"], status["pending"]) == (500, 500, 0)


def test_a_lookup_during_a_write_sees_the_old_state_and_then_the_new(db_path):
    add_issues(db_path, solved(1, FULL_DISK))
    with KnowledgeBase(db_path) as known:
        before, during = known.similar(FULL_DISK), []
        with writable(db_path) as db:
            refresh(db, lambda *_: during.append(known.similar(FULL_DISK)), everything=True)
        assert during == [before]
        add_issues(db_path, solved(2, NO_YAML))
        assert known.similar(NO_YAML).results[0].url == url_of(2)


@pytest.fixture
def run_in_read_only_folder(db_path, environment):
    add_issues(db_path, solved(1, FULL_DISK))
    # Root writes anywhere, until it gives that power up.
    as_user = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    if as_user and not shutil.which("setpriv"):
        pytest.skip("as root, this needs setpriv")
    db_path.parent.chmod(0o555)
    command = [*as_user, sys.executable, "-m", "knownfix"]
    yield lambda *arguments: subprocess.run(
        [*command, *arguments], env=environment, capture_output=True, text=True
    )
    db_path.parent.chmod(0o755)


def test_a_read_only_folder_can_be_searched_but_not_changed(run_in_read_only_folder):
    assert "TMPDIR" in run_in_read_only_folder("similar", FULL_DISK).stdout
    refused = run_in_read_only_folder("index")
    assert refused.returncode == 2
    assert "read-only" in refused.stderr
    assert refused.stderr.count("\n") == 1


@pytest.mark.parametrize("command", [["export"], ["similar", FULL_DISK], ["status"]])
def test_a_closed_pipe_ends_quietly(start, db_path, command):
    add_issues(db_path, *(solved(number, FULL_DISK) for number in range(1, 100)))
    process = start(*command)
    process.stdout.close()
    assert process.stderr.read() == b""
    assert process.wait(timeout=60) == 141


@pytest.mark.parametrize("stream", [1, 2])
def test_a_stream_that_was_closed_beforehand_is_no_failure(start, db_path, stream):
    add_issues(db_path, solved(1, FULL_DISK))
    assert start("status", preexec_fn=lambda: os.close(stream)).wait(timeout=60) == 0


def test_a_thread_of_ten_thousand_posts_is_stored_and_found(db_path):
    replies = [(f"reader{n % 50}", f"Me too:\n\n    KeyError: 'field_{n}'") for n in range(9999)]
    add_issues(db_path, issue(1, f"It says `{FULL_DISK}`", *replies))
    with KnowledgeBase(db_path) as known:
        assert known.similar("KeyError: 'field_9000'").results[0].match == "same"
