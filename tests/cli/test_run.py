"""`knownfix run`: the command must not be able to tell that it is there."""

import os
import signal
import subprocess
import sys
from pathlib import Path
from textwrap import dedent

import pytest
from support.communities import ERROR, QUESTION, topic
from support.databases import store
from support.loopback import Site

from knownfix.cli.process import Transcript

pty = pytest.importorskip("pty")
termios = pytest.importorskip("termios")


def shell(script):
    return ["run", "--", "sh", "-c", script]


def python(program):
    return ["run", "--", sys.executable, "-uc", program]


def read_to_end(terminal):
    seen = b""
    try:
        while chunk := os.read(terminal, 4096):
            seen += chunk
    except OSError:
        pass
    os.close(terminal)
    return seen


@pytest.fixture
def known(db_path):
    store(db_path, topic(1, QUESTION, "<p>Run:</p><pre>touch fixed</pre>", accepted=2))


def test_bytes_pass_to_their_own_streams(start):
    process = start(*shell(r"cat; printf '\377\r\033[1m' >&2"), stdin=subprocess.PIPE)
    assert process.communicate(b"\0\xfe\r\nin") == (b"\0\xfe\r\nin", b"\xff\r\x1b[1m")
    assert process.returncode == 0


def test_a_failure_is_followed_by_its_fix_which_is_not_run(run, known, tmp_path):
    failed = run(*python("print('working'); import frobnicate"))
    assert (failed.returncode, failed.stdout) == (1, "working\n")
    assert failed.stderr.index(ERROR) < failed.stderr.index("touch fixed")
    assert [file.name for file in tmp_path.iterdir()] == ["knownfix.db"]


def test_an_error_that_no_thread_shows_gets_one_line(run, known):
    done = run("run", "--", "sh", "-c", "echo 'error: the device has space for a zebra'; exit 3")
    assert done.returncode == 3
    assert (
        done.stderr
        == "\nknownfix: Nothing on this in forum.example.org, 1 thread up to March 2024: error: the device has space for a zebra\n"
    )


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_output_that_cannot_be_written_is_a_failure(start):
    with Path("/dev/full").open("w") as full:
        process = start("run", "--", "echo", "hi", stdout=full)
    assert b"space" in process.communicate()[1]
    assert process.returncode == 2


@pytest.mark.skipif(not Path("/proc/self/status").exists(), reason="needs Linux's /proc")
def test_the_awaited_signals_have_handlers_without_which_macos_discards_them(run):
    caught = int(run(*shell("grep SigCgt /proc/$PPID/status")).stdout.split()[1], 16)
    assert [caught >> (number - 1) & 1 for number in (signal.SIGCHLD, signal.SIGWINCH)] == [1, 1]


def test_a_site_may_be_asked_instead(run):
    result = {"thread_id": 1, "url": "https://forum.example.org/t/1", "title": "Import fails"}
    result |= {"source": "forum", "created_at": "", "score": 1, "match": "same", "offered": True}
    with Site({"/-/similar.json": {"errors": [], "advice": [], "results": [result]}}) as site:
        failed = run("run", "--url", site.url, sys.executable, "-c", "import frobnicate")
    assert (failed.returncode, "Import fails" in failed.stderr) == (1, True)


def test_success_gets_no_advice(run, known):
    assert run("run", "echo", ERROR, "--help", "--db").stderr == ""


def test_a_silent_failure_stays_silent(run, known):
    failed = run(*shell("exit 3"))
    assert (failed.returncode, failed.stdout, failed.stderr) == (3, "", "")


@pytest.mark.parametrize("content", [None, b"not a database" * 100])
def test_an_unusable_database_leaves_the_exit_code(run, db_path, content):
    if content:
        db_path.write_bytes(content)
    failed = run(*shell("echo 'error: no'; exit 7"))
    assert failed.returncode == 7
    assert failed.stderr.strip().startswith("knownfix could not look this up.")


@pytest.mark.parametrize(("name", "code"), [("no-such-command", 127), ("", 127), ("./plain", 126)])
def test_a_command_that_cannot_start_ends_as_in_a_shell(run, tmp_path, name, code):
    (tmp_path / "plain").touch()
    failed = run("run", "--", name)
    assert (failed.returncode, failed.stderr.count("\n")) == (code, 1)


@pytest.mark.parametrize("name", ["SEGV", "KILL", "TERM", "PIPE"])
def test_death_by_signal_is_passed_on(run, name):
    assert run(*shell(f"ulimit -c 0; kill -{name} $$")).returncode == -signal.Signals[f"SIG{name}"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1])
def test_signals_reach_the_command_and_output_is_not_held_back(start, number):
    program = f"import signal, sys, time; signal.signal({number:d}, lambda *_: sys.exit(42)); print(end='up')\nwhile True: time.sleep(0.01)"
    process = start(*python(program))
    assert process.stdout.read(2) == b"up"
    process.send_signal(number)
    assert process.wait(30) == 42


def test_ctrl_c_reaches_the_command_once(start):
    outer, inner = pty.openpty()
    program = """
        import signal, time
        heard = []
        signal.signal(signal.SIGINT, lambda *_: heard.append(print("<stop>")))
        print(end="up")
        while not heard:
            time.sleep(0.01)
        time.sleep(0.3)
    """
    process = start(*python(dedent(program)), stdout=inner, preexec_fn=lambda: os.login_tty(inner))
    os.close(inner)
    assert os.read(outer, 2) == b"up"
    os.write(outer, b"\x03")
    assert read_to_end(outer).count(b"<stop>") == 1
    assert process.wait(30) == 0


def test_a_terminal_stays_a_terminal_and_a_pipe_a_pipe(start):
    outer, inner = pty.openpty()
    termios.tcsetwinsize(inner, (31, 97))
    program = "import os; print(os.isatty(1), os.isatty(2), *os.get_terminal_size(1)); os.write(2, b'aside')"
    process = start(*python(program), stdout=inner)
    os.close(inner)
    assert read_to_end(outer) == b"True False 97 31\r\n"
    assert process.stderr.read() == b"aside"


def test_streams_that_share_a_file_keep_their_order(start):
    process = start(*shell("for n in $(seq 200); do echo a; echo b >&2; done"), stderr=subprocess.STDOUT)  # fmt: skip
    assert process.stdout.read() == b"a\nb\n" * 200


def test_a_closed_pipe_ends_the_command_as_it_would_alone(start):
    process = start("run", "yes")
    process.stdout.read(10)
    process.stdout.close()
    assert (process.wait(30), process.stderr.read()) == (-signal.SIGPIPE, b"")


def test_a_process_left_behind_is_neither_awaited_nor_cut_off(start):
    process = start(*shell("exec 3<&0; (read word <&3; echo $word) & echo first"), stdin=subprocess.PIPE)  # fmt: skip
    assert process.wait(30) == 0
    process.stdin.write(b"late\n")
    process.stdin.flush()
    assert process.stdout.read() == b"first\nlate\n"


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux keeps the given environment")
def test_the_environment_is_the_callers(run):
    listed = run("run", "env", env={"OPENBLAS_NUM_THREADS": None, "GIVEN": "a=b"}).stdout
    assert "GIVEN=a=b\n" in listed
    assert "OPENBLAS_NUM_THREADS" not in listed


def test_the_error_after_a_long_output_is_found(run, known):
    failed = run(*shell(f'yes compiling something | head -c 8000000; echo; echo "{ERROR}"; exit 2'))
    assert len(failed.stdout) == 8_000_002 + len(ERROR)
    assert "touch fixed" in failed.stderr


def test_a_transcript_keeps_only_the_start_and_the_end():
    transcript = Transcript()
    for chunk in [b"first", *[b"x" * 65_536] * 1000, b"last"]:
        transcript.add(chunk)
    kept = transcript.content()
    assert (kept[:5], kept[-4:]) == (b"first", b"last")
    assert len(kept) < 6 << 20
