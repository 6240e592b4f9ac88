"""Fixtures for driving the real command against a temporary database and sites on loopback."""

import json
import os
import signal
import subprocess
import sys
import threading
from contextlib import closing
from io import BytesIO, TextIOWrapper
from pathlib import Path
from unittest.mock import patch

import pytest
from support.discourse_site import Forum
from support.github_site import GitHub
from support.offline import sitecustomize as network_guard

from knownfix.cli import main
from knownfix.store.connection import readable
from knownfix.store.threads import load_thread, thread_ids

COMMAND = [sys.executable, "-m", "knownfix"]
# What says where programs and files are, and how the tests are to be run.
KEPT_VARIABLES = ("PATH", "LD_LIBRARY_PATH", "PYTHONPATH", "TMPDIR", "CI", "GITHUB_GRAPHQL_SCHEMA")


@pytest.fixture(scope="session", autouse=True)
def nobodys_environment(tmp_path_factory):
    """No test sees the caller's keys, proxies, home folder or other settings."""
    kept = {name: os.environ[name] for name in KEPT_VARIABLES if name in os.environ}
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job inherits it ignored
    home = tmp_path_factory.mktemp("home")
    with patch.dict(os.environ, kept | {"HOME": str(home), "LANG": "C.UTF-8"}, clear=True):
        yield


@pytest.fixture(scope="session", autouse=True)
def refused_hosts(nobodys_environment, tmp_path_factory):
    """The file in which this process and its children log each host that the guard refused."""
    log = tmp_path_factory.mktemp("network") / "refused"
    log.touch()
    paths = [str(Path(network_guard.__file__).parent), os.environ.get("PYTHONPATH")]
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, paths))
    os.environ[network_guard.LOG_VARIABLE] = str(log)
    return log


@pytest.fixture(autouse=True)
def loopback_only(refused_hosts):
    """A test fails if it tried to reach another host, or to resolve its name."""
    yield
    hosts = set(refused_hosts.read_text().split())
    refused_hosts.write_text("")
    assert not hosts, "The test tried to leave this machine"


@pytest.fixture(scope="session", autouse=True)
def retrying_at_once():
    """A site on loopback fails as its test tells it to, so waiting for it mends nothing."""
    with patch("knownfix.http.client._FIRST_LOOPBACK_PAUSE", 0):
        yield


@pytest.fixture
def db_path(tmp_path):
    return tmp_path / "knownfix.db"


@pytest.fixture
def environment(db_path, tmp_path_factory):
    """The environment of a command under test, with a database and a data folder of its own."""
    own = {"KNOWNFIX_DB": str(db_path), "XDG_DATA_HOME": str(tmp_path_factory.mktemp("data"))}
    return os.environ | own | {"COLUMNS": "100"}


@pytest.fixture
def call(environment, tmp_path, monkeypatch, capsys):
    """As `run`, but in this process, which is much quicker."""
    monkeypatch.chdir(tmp_path)

    def call_command(*arguments, stdin=None, env=None):
        monkeypatch.setattr("sys.argv", ["knownfix", *map(str, arguments)])
        monkeypatch.setattr("sys.stdin", TextIOWrapper(BytesIO((stdin or "").encode())))
        variables = _changed(environment, env)
        with patch.dict(os.environ, variables, clear=True), pytest.raises(SystemExit) as ending:
            main()
        return subprocess.CompletedProcess(arguments, ending.value.code, *capsys.readouterr())

    return call_command


@pytest.fixture
def run(tmp_path, environment):
    """Run `knownfix` to its end."""

    def run_command(*arguments, stdin=None, env=None):
        return subprocess.run(
            [*COMMAND, *map(str, arguments)],
            input=stdin or "",
            env=_changed(environment, env),
            cwd=tmp_path,
            capture_output=True,
            encoding="utf-8",
            timeout=120,
        )

    return run_command


@pytest.fixture
def start(tmp_path, environment):
    """Start `knownfix` and return its process, which is killed when the test ends."""
    started = []

    def start_command(*arguments, env=None, **options):
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        process = subprocess.Popen(
            [*COMMAND, *map(str, arguments)],
            env=_changed(environment, env),
            cwd=tmp_path,
            **pipes | options,
        )
        started.append(process)
        return process

    yield start_command
    for process in started:
        with process:
            process.kill()


def _changed(environment, changes):
    """A change to None unsets its variable."""
    return {k: v for k, v in (environment | (changes or {})).items() if v is not None}


@pytest.fixture
def forum():
    with Forum(key="key-of-the-test") as site:
        yield site


@pytest.fixture
def github():
    with GitHub() as site:
        yield site


@pytest.fixture
def stored(db_path):
    """The threads in a database, by the number that ends their address."""

    def threads(path=db_path):
        with closing(readable(path)) as conn:
            loaded = (load_thread(conn, thread_id) for thread_id in list(thread_ids(conn)))
            return {int(thread.url.rpartition("/")[2]): thread for thread in loaded}

    return threads


@pytest.fixture
def succeed(call):
    """Run a command that must go well."""

    def run_well(*arguments, **options):
        result = call(*arguments, **options)
        assert result.returncode == 0, result.stderr
        return result

    return run_well


@pytest.fixture
def interrupt(start):
    """Run a command, and send it a signal while the site is answering a certain request."""

    def run_until(site, part, signal, *arguments, env=None):
        reached, ended = threading.Event(), threading.Event()

        def hold(request):
            reached.set()
            ended.wait(60)

        site.fail(part, hold)
        process = start(*arguments, env=env)
        while not reached.wait(0.1):
            assert process.poll() is None, process.stderr.read()
        process.send_signal(signal)
        _, errors = process.communicate()
        ended.set()
        return errors.decode()

    return run_until


@pytest.fixture
def missing(succeed):
    """The items that `status` lists as missing from the one followed address."""

    def items():
        [followed] = json.loads(succeed("status", "--json").stdout)["followed"]
        return [failed["item"] for failed in followed["missing"]]

    return items
