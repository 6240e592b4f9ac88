"""The scripts of `nightly.yml`, run in fresh checkouts against a forum and Pages on loopback."""

import gzip
import json
import os
import shutil
import signal
import subprocess
import sys
import threading
from itertools import count
from pathlib import Path

import pytest
import yaml
from support.databases import ARCHIVE, DATABASE, MANIFEST
from support.discourse_site import Forum
from support.loopback import Site

WORKFLOW = Path(__file__).parents[2] / "docs" / "workflows" / "nightly.yml"
STEPS = yaml.safe_load(WORKFLOW.read_text("utf-8"))["jobs"]["publish"]["steps"]
SCRIPTS = {step.get("id") or step.get("name"): step["run"] for step in STEPS if "run" in step}
BASH = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c"]
NOTING_PID = """timeout() { (echo $BASHPID > ../timeout.pid; exec timeout "$@"); }\n"""

pytestmark = pytest.mark.skipif(
    not shutil.which("timeout"), reason="needs a Linux runner's programs"
)


@pytest.fixture
def forum(tmp_path):
    with Forum() as site:
        for _ in range(3):
            site.open_topic()
        site.reply(1, "<p>Our customer is Zebrafish Ltd.</p>")
        (tmp_path / "corpus").mkdir()
        (tmp_path / "corpus" / "sources.toml").write_text(f'[[source]]\nurl = "{site.base}"\n')
        yield site


@pytest.fixture
def pages():
    with Site({}) as site:
        yield site


@pytest.fixture
def night(tmp_path, pages):
    """Run the scripts in a new checkout. Returns that folder, and the steps that failed."""
    numbers = count()

    def run_steps(cache=None):
        folder = tmp_path / f"night-{next(numbers)}"
        shutil.copytree(tmp_path / "corpus", folder / "corpus")
        if cache:
            shutil.copytree(cache / "index", folder / "index")
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        runner = os.environ | {"PATH": path, "GITHUB_OUTPUT": "outputs", "SITE": pages.url}
        return folder, [
            name
            for name in ("sync", "Publish")
            if subprocess.run(
                [*BASH, NOTING_PID + SCRIPTS[name]], cwd=folder, env=runner
            ).returncode
        ]

    return run_steps


def published_threads(folder):
    return json.loads((folder / "site" / MANIFEST).read_text())["threads"]


def readable_text(folder):
    """All that the cache and the publication hold."""
    cached = b"".join(file.read_bytes() for file in (folder / "index").iterdir())
    return (cached + gzip.decompress((folder / "site" / ARCHIVE).read_bytes())).lower()


def test_a_hidden_post_is_neither_published_nor_readable_in_the_cache(call, forum, night):
    call("sync")
    assert call("mark", f"{forum.base}/t/1/2", "--hide").returncode == 0
    folder, failed = night()
    assert (failed, (folder / "site" / DATABASE).exists()) == ([], False)
    assert b"Zebrafish" not in gzip.decompress((folder / "site" / ARCHIVE).read_bytes())
    assert "FAQ" in (folder / "site" / "index.html").read_text("utf-8")
    assert {step["with"]["path"] for step in STEPS if "cache" in step.get("uses", "")} == {"index"}
    assert (folder / "outputs").read_text() == "ended=true\n"
    assert b"zebrafish" not in readable_text(folder)


def test_a_post_that_is_hidden_later_leaves_the_cache_and_can_be_cleared(call, forum, night):
    first, _ = night()
    call("sync")
    call("mark", f"{forum.base}/t/1/2", "--hide")
    second, _ = night(cache=first)
    assert b"zebrafish" not in readable_text(second)
    call("mark", f"{forum.base}/t/1/2", "--clear")
    third, _ = night(cache=second)
    assert b"Zebrafish" in gzip.decompress((third / "site" / ARCHIVE).read_bytes())


def test_what_repeats_a_hidden_post_is_cut_after_the_forum_deleted_it(call, forum, night):
    code = "<pre><code>deploy --customer okapi --now</code></pre>"
    forum.reply(2, f"<p>Ask at Narwhal.</p>{code}")
    call("sync")
    call("mark", f"{forum.base}/t/2/2", "--hide")
    first, _ = night()
    quotation = '<aside class="quote" data-post="2" data-topic="2"><blockquote>Ask at Narwhal.'
    forum.reply(2, f"<p>That is splendid:</p>{code}")
    forum.reply(3, f"{quotation}</blockquote></aside><p>That is marvellous.</p>")
    del forum.posts(2)[1]
    second, failed = night(cache=first)
    text = readable_text(second)
    found = [word for word in (b"okapi", b"narwhal", b"splendid", b"marvellous") if word in text]
    assert (failed, found) == ([], [b"splendid", b"marvellous"])


def test_a_long_sync_is_saved_and_carried_on(forum, night, tmp_path, capfd):
    released = threading.Event()

    def run_out_of_time(request):
        os.kill(int((tmp_path / "timeout.pid").read_text()), signal.SIGALRM)
        released.wait(60)

    forum.fail("/t/2.json", run_out_of_time)
    first, failed = night()
    released.set()
    assert (failed, published_threads(first)) == ([], 2)
    second, failed = night(cache=first)
    assert (failed, published_threads(second)) == ([], 3)
    assert f"{forum.base}: added 1 thread." in capfd.readouterr().out


def test_a_lost_cache_and_a_closed_forum_leave_the_live_site(forum, pages, night):
    first, _ = night()
    pages.pages[f"/{MANIFEST}"] = (first / "site" / MANIFEST).read_bytes()
    forum.login_required = True
    assert night()[1] == ["sync", "Publish"]
