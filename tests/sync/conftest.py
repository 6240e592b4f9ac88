"""Sites on loopback, and a look at what was stored from them."""

import os
import threading
from contextlib import closing
from subprocess import CompletedProcess
from unittest.mock import patch

import pytest
from support.discourse_site import Forum
from support.github_site import GitHub

from knownfix.cli import main
from knownfix.store.connection import readable
from knownfix.store.loading import load_thread, thread_ids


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
def run(environment, tmp_path, monkeypatch, capsys):
    """The real command, but in this process: these tests run it hundreds of times."""
    monkeypatch.chdir(tmp_path)

    def run_command(*arguments, env=None):
        monkeypatch.setattr("sys.argv", ["knownfix", *map(str, arguments)])
        variables = patch.dict(os.environ, environment | (env or {}), clear=True)
        with variables, pytest.raises(SystemExit) as ending:
            main()
        return CompletedProcess(arguments, ending.value.code, *capsys.readouterr())

    return run_command


@pytest.fixture
def succeed(run):
    """Run a command that must go well."""

    def run_well(*arguments, **options):
        result = run(*arguments, **options)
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
