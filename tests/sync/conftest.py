"""Sites on loopback, and a look at what was stored from them."""

import json
import threading
from contextlib import closing

import pytest
from support.discourse_site import Forum
from support.github_site import GitHub

from knownfix.store.connection import readable
from knownfix.store.threads.loading import load_thread, thread_ids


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
