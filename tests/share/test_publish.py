"""`knownfix publish`: the folder, and the package that it carries."""

import base64
import csv
import hashlib
import re
import subprocess
import sys
from contextlib import closing
from importlib.metadata import version
from zipfile import ZipFile

import pytest
from support.communities import ERROR, QUESTION, topic
from support.databases import store

from knownfix import DatabaseError
from knownfix.share.docker import dockerfile, write_wheel
from knownfix.share.download import ARCHIVE, MANIFEST
from knownfix.share.publish import publish_to
from knownfix.store.connection import readable


@pytest.fixture
def site(db_path, tmp_path):
    store(db_path, topic(1, QUESTION), topic(2, QUESTION, private=True))
    return tmp_path / "site"


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def test_the_folder_holds_all_that_a_host_needs(call, site):
    published = call("publish", "site")
    assert published.stdout.startswith("Published 1 thread to site, without 1 private thread.\n")
    [wheel] = re.findall(r"COPY (\S+\.whl)", (site / "Dockerfile").read_text())
    assert call("similar", "--db", site / "knownfix.db", ERROR).returncode == 0
    assert set(contents(site)) == {"Dockerfile", wheel, "knownfix.db", "metadata.yml", ARCHIVE, MANIFEST}  # fmt: skip


def test_the_dockerfile_pins_the_libraries_and_plugins_that_are_installed():
    pins = dict(re.findall(r"(\S+)==(\S+)", dockerfile("knownfix.whl")))
    for name in "datasette", "scipy", "datasette-auth-passwords":
        assert pins[name] == version(name)
    assert not {"knownfix", "playwright", "ruff"} & pins.keys()


def test_metadata_under_another_name_gets_no_rival(call, site):
    call("publish", site)
    (site / "metadata.yml").rename(site / "metadata.yaml")
    assert call("publish", site).returncode == 0
    assert not (site / "metadata.yml").exists()


def test_a_second_publish_is_refused_while_the_first_runs(site, db_path):
    def publish_meanwhile(*_):
        with pytest.raises(DatabaseError, match="Another `knownfix publish`"):
            publish_to(site, conn)
        refusals.append(1)

    refusals = []
    with closing(readable(db_path)) as conn:
        assert publish_to(site, conn, publish_meanwhile).threads == 1
    assert refusals


def test_publishing_again_leaves_a_served_file_and_the_publishers_files_alone(call, site, db_path):
    call("publish", site)
    (site / "hosting.toml").write_text("mine")
    (site / "metadata.yml").write_text("title: Ours")
    (site / "knownfix-0.0.1-py3-none-any.whl").touch()
    (site / ".publishing-killed").mkdir()
    (site / ".knownfix.db.publish.lock").touch()
    before = (site / "knownfix.db").read_bytes()
    store(db_path, topic(3, QUESTION))
    with (site / "knownfix.db").open("rb") as served:
        assert "Published 2 threads" in call("publish", site).stdout
        assert served.read() == before
    assert (site / "knownfix.db").read_bytes() != before
    assert len(contents(site)) == 7
    assert (site / "hosting.toml").read_text() == "mine"
    assert (site / "metadata.yml").read_text() == "title: Ours"


def test_a_failure_leaves_the_earlier_publication_whole(site, db_path):
    def interrupt(*_):
        raise KeyboardInterrupt

    with closing(readable(db_path)) as conn:
        publish_to(site, conn)
        before = contents(site)
        with pytest.raises(KeyboardInterrupt):
            publish_to(site, conn, interrupt)
    assert contents(site) == before


@pytest.mark.parametrize("name", ["notes.txt", "Dockerfile", "knownfix.db"])
def test_another_folder_is_never_written_to(call, site, name):
    site.mkdir()
    (site / name).write_text("mine")
    refused = call("publish", site)
    assert refused.returncode == 2
    assert "neither empty nor an earlier publication" in refused.stderr
    assert contents(site) == {name: b"mine"}


def test_the_database_is_never_replaced_by_its_own_copy(call, site):
    call("publish", site)
    assert "holds the database itself" in call("publish", site, "--db", site / "knownfix.db").stderr


def test_a_missing_database_makes_no_folder(call, tmp_path):
    assert call("publish", "site").returncode == 2
    assert not (tmp_path / "site").exists()


def test_the_wheel_lists_its_files_and_says_nothing_of_this_machine(tmp_path):
    with ZipFile(write_wheel(tmp_path)) as wheel:
        *members, record = wheel.namelist()
        listed = {row[0]: row[1] for row in csv.reader(wheel.read(record).decode().splitlines())}
        for member in members:
            digest = base64.urlsafe_b64encode(hashlib.sha256(wheel.read(member)).digest())
            assert listed[member] == f"sha256={digest.decode().rstrip('=')}"
    assert not [name for name in members if name.endswith((".pyc", ".pth", "direct_url.json"))]


def test_the_unpacked_wheel_publishes_the_same_wheel(tmp_path, environment):
    wheel = write_wheel(tmp_path)
    with ZipFile(wheel) as packed:
        packed.extractall(tmp_path / "installed")
    environment["KNOWNFIX_DB"] = "examples"  # which the wheel must have bundled
    subprocess.run(
        [sys.executable, "-m", "knownfix", "publish", tmp_path / "again"],
        cwd=tmp_path / "installed",
        env=environment,
        check=True,
    )
    assert (tmp_path / "again" / wheel.name).read_bytes() == wheel.read_bytes()
