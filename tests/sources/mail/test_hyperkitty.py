"""The fetcher against HyperKitty itself. HYPERKITTY_PYTHON names a Python that has it."""

import json
import os
import subprocess
from pathlib import Path

import httpx
import pytest
from support.mails import Letter, mbox_of, signed

PYTHON = os.environ.get("HYPERKITTY_PYTHON")
SERVER = Path(__file__).parents[2] / "support" / "hyperkitty_server.py"
# HyperKitty stores a subject with U+2028 in it, and then fails to export it.
UNEXPORTABLE = "=?utf-8?q?Build=E2=80=A8fails?="
LETTERS = [
    Letter("old", "2021-11-03", subject="Old trouble"),
    Letter("first", "2023-01-01", subject=UNEXPORTABLE, body="It is the year's first."),
    Letter("q", "2024-04-30", body="ld: cannot find -lwidget"),
    Letter("bad", "2024-05-02", "q", UNEXPORTABLE, "Install libwidget.", "Maintainer"),
    Letter("thanks", "2024-05-02", "bad", "Re: Build fails", "That worked."),
    Letter("other", "2024-05-02", subject="Other trouble"),
    signed(Letter("signed", "2024-06-01", subject="Signed", body="It is signed.")),
]
BODIES = [
    ["It fails."],
    ["It fails."],
    ["It is signed."],
    ["It is the year's first."],
    ["ld: cannot find -lwidget", "Install libwidget.", "That worked."],
]

pytestmark = pytest.mark.skipif(not PYTHON, reason="HYPERKITTY_PYTHON is not set")


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("hyperkitty")
    (folder / "list.mbox").write_text(mbox_of(*LETTERS))
    # -P keeps the script's neighbours off its path.
    command = [PYTHON, "-P", SERVER, folder, folder / "list.mbox"]
    with (
        (folder / "log").open("w") as log,
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log, text=True) as server,
    ):
        try:
            port = server.stdout.readline().strip()
            assert port, (folder / "log").read_text()
            yield f"http://127.0.0.1:{port}"
        finally:
            server.kill()


def exported(call):
    return [json.loads(line)["posts"] for line in call("export").stdout.splitlines()]


def texts(threads):
    return sorted([post["text"] for post in posts] for posts in threads)


@pytest.mark.parametrize("name", ["builders@example.org", "builders.example.org"])
def test_a_list_is_stored_whole_though_it_cannot_be_exported(site, name, call):
    for command in (["add", f"{site}/list/{name}/"], ["sync"], ["sync", "--full"]):
        done = call(*command)
        assert done.returncode == 0, done.stderr
        assert texts(exported(call)) == BODIES


def test_a_thread_can_be_added_by_the_link_to_its_first_mail(site, call, tmp_path):
    call("add", f"{site}/list/builders@example.org/")
    (posts,) = [posts for posts in exported(call) if len(posts) == 3]
    assert "Install libwidget." in httpx.get(posts[1]["url"]).text

    alone = {"KNOWNFIX_DB": str(tmp_path / "thread.db")}
    assert call("add", posts[0]["url"].replace("/message/", "/thread/"), env=alone).returncode == 0
    assert json.loads(call("export", env=alone).stdout)["posts"] == posts
