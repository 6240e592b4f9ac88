"""`knownfix serve`, and plain Datasette beside it."""

import os
import shutil
import signal
import socket
import subprocess
import sys

import httpx
import pytest
from support.site_threads import LOG

from knownfix.ingest.bundle import bundled
from knownfix.web.server import make_datasette, signing_secret


def client_of(server):
    return httpx.Client(base_url=server.url, timeout=60, trust_env=False)


def test_it_serves_on_loopback_as_plain_datasette_does_and_logs_nothing(serve, database):
    server = serve("--uncleaned")
    assert server.url.startswith("http://127.0.0.1:")
    plain = [sys.executable, "-m", "datasette", database, "-m", bundled("metadata.yml"), "--get", "/"]  # fmt: skip
    with client_of(server) as client:
        assert client.get("/").text.strip() == subprocess.check_output(plain, text=True).strip()
        assert "export TMPDIR" in client.post("/-/similar", data={"text": LOG}).text
        assert client.get("/-/similar.json", params={"text": LOG}).json()["results"]
        assert client.get("/no/such/page").status_code == 404
        assert client.post("/-/similar", content=b"x" * 20_000_000).status_code == 413
    server.send_signal(signal.SIGINT)
    assert server.communicate(timeout=60) == ("", "")
    assert server.returncode == 0


def test_it_warns_that_no_member_can_sign_in():
    warnings = []
    signing_secret({"databases": {"knownfix": {"allow": {"id": "ada"}}}}, warnings.append)
    assert "no plugin is set up" in warnings[0]


def test_a_folder_is_served_immutable_with_its_own_metadata(serve, community, tmp_path):
    (tmp_path / "site").mkdir()
    shutil.copy(community, tmp_path / "site")
    (tmp_path / "site/metadata.yml").write_text("title: Café help\r\n", encoding="utf-8-sig")
    server = serve("site", "--base-url", "help")
    assert server.url.endswith("/help/")
    with client_of(server) as client:
        assert "Café help" in client.get("").text
        assert client.get("knownfix.db").content.startswith(b"SQLite format 3")
        assert client.post("-/similar.json", json={"text": LOG}).json()["results"]


def test_a_database_in_a_read_only_folder_is_served_immutable(database, monkeypatch):
    def is_mutable():
        datasette = make_datasette(database, {})
        return datasette.get_database("knownfix").is_mutable

    assert is_mutable()
    monkeypatch.setattr(os, "access", lambda path, mode: False)  # root may write anywhere
    assert not is_mutable()


def test_a_port_in_use_is_one_sentence(call, database):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = call("serve", "--port", taken.getsockname()[1])
    assert done.returncode == 2
    [sentence] = done.stderr.splitlines()
    assert "already in use" in sentence


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--db", "missing.db"], "There is no database"),
        (["--db", "metadata.yml"], "not a knownfix database"),
        (["--db", "c#.db"], "its path has"),
        (["--uncleaned", "--base-url", "/help/"], "this machine alone"),
        (["missing"], "knownfix publish"),
        (["."], "not Datasette metadata"),
        (["-m", "missing.yml"], "missing.yml: No such file"),
    ],
)
def test_what_cannot_be_served_is_one_sentence(call, database, tmp_path, arguments, cause):
    (tmp_path / "metadata.yml").write_text("title: [never closed\n")
    shutil.copy(database, tmp_path / "c#.db")
    done = call("serve", "--port", 0, *arguments)
    assert done.returncode == 2
    [sentence] = done.stderr.splitlines()
    assert cause in sentence


def test_the_plugin_imports_nothing_heavy_into_other_datasettes():
    heavy = "{'numpy', 'bs4', 'knownfix.web.routes'} & set(sys.modules)"
    check = f"import sys, knownfix.web; print({heavy})"
    assert subprocess.check_output([sys.executable, "-c", check], text=True).strip() == "set()"
