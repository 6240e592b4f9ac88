"""What `publish` refuses to replace, and where it puts a site for members."""

import json
import shutil

import pytest
from support.communities import FORUM, QUESTION, issue, topic
from support.databases import ARCHIVE, MANIFEST, store
from support.discourse_site import Forum
from support.loopback import BAD_GATEWAY, Site
from support.notes import write_note

TOPICS = [topic(number, QUESTION) for number in range(1, 7)]
MEMBERS = "allow: {id: ada}\nplugins: {datasette-auth-passwords: {ada_password_hash: pbkdf2}}\n"


@pytest.fixture
def site(call, db_path, tmp_path):
    store(db_path, *TOPICS)
    call("publish", "site")
    return tmp_path / "site"


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def hosted(folder):
    return Site({f"/{name}": (folder / name).read_bytes() for name in (MANIFEST, ARCHIVE)})


def as_released(folder):
    """Make its manifest one of 0.2.0."""
    manifest = json.loads((folder / MANIFEST).read_text())
    (folder / MANIFEST).write_text(json.dumps({key: manifest[key] for key in ("sha256", "bytes")}))


@pytest.mark.parametrize("is_old", [False, True])
def test_a_publication_that_lost_most_threads_replaces_nothing(call, site, tmp_path, is_old):
    if is_old:
        as_released(site)
    before, poor = contents(site), store(tmp_path / "poor.db", *TOPICS[:2])
    refused = call("publish", "site", "--db", poor)
    assert refused.returncode == 2
    assert "had 6 threads, and this one would have 2" in refused.stderr
    assert "--force" in refused.stderr
    assert contents(site) == before
    assert "Published 2 threads" in call("publish", "site", "--db", poor, "--force").stdout


@pytest.mark.parametrize("is_old", [False, True])
def test_a_fresh_runner_compares_with_the_live_site(call, site, tmp_path, is_old):
    if is_old:
        as_released(site)
    poor = store(tmp_path / "poor.db", TOPICS[0])
    with hosted(site) as live:
        refused = call("publish", "fresh", "--url", live.url, "--db", poor)
        assert (refused.returncode, "had 6 threads" in refused.stderr) == (2, True)
        assert not (tmp_path / "fresh").exists()
        assert call("publish", "fresh", "--url", live.url).returncode == 0


def test_a_site_that_has_nothing_yet_is_no_obstacle(call, db_path):
    store(db_path, TOPICS[0])
    with Site() as live:
        published = call("publish", "site", "--url", live.url)
    assert (published.returncode, published.stderr) == (0, "")


def test_a_live_site_that_is_down_stops_only_a_database_whose_sync_failed(call, db_path, tmp_path):
    store(db_path, TOPICS[0])
    with Site({f"/{MANIFEST}": BAD_GATEWAY}) as live:
        assert "not compared" in call("publish", "first", "--url", live.url).stderr
        with Forum() as forum:
            call("add", forum.url)
            forum.fail("", *[BAD_GATEWAY] * 50)
            assert call("sync").returncode
        refused = call("publish", "second", "--url", live.url)
    assert (refused.returncode, "A source has failed" in refused.stderr) == (2, True)


def test_an_empty_database_is_not_published_even_with_nothing_to_compare(call, db_path, tmp_path):
    store(db_path)
    refused = call("publish", "site")
    assert (refused.returncode, "has no threads" in refused.stderr) == (2, True)
    assert not (tmp_path / "site").exists()


@pytest.mark.parametrize("reason", ["private", "removed", "source removed"])
def test_threads_that_went_for_a_recorded_reason_are_no_loss(call, site, db_path, reason):
    store(db_path, issue(1, "Hello"))
    if reason == "private":
        store(db_path, *(topic(number, QUESTION, private=True) for number in range(1, 7)))
    else:
        call("remove", *([t.url for t in TOPICS] if reason == "removed" else [FORUM.name]))
    assert "Published 1 thread" in call("publish", "site").stdout
    manifest = json.loads((site / MANIFEST).read_text())
    assert (manifest["threads"], manifest["withdrawn"]) == (1, 6)


def test_only_the_notes_for_public_sources_are_published(call, db_path, tmp_path):
    store(db_path, TOPICS[0], issue(1, "Hello", repository="example/staff", private=True))
    sources = {"okapi": "example/staff", "narwhal": "example/unfetched", "tapir": FORUM.name}
    call("add", *(write_note(tmp_path / f"{n}.md", f"No {n} was found here", source=s) for n, s in sources.items()))  # fmt: skip
    assert "2 notes for no public source" in call("publish", "site").stdout
    published = (tmp_path / "site/knownfix.db").read_bytes()
    assert [name for name in sources if name.encode() in published] == ["tapir"]


def test_a_site_declared_for_members_leaves_nothing_for_a_static_host(call, db_path, tmp_path):
    store(db_path, *TOPICS)
    assert "to site.members" in call("publish", "site", "--members").stdout
    assert call("publish", "site").returncode == 0  # it stays so
    assert list(contents(tmp_path / "site")) == ["members-only.txt"]
    home = tmp_path / "site.members"
    assert home.stat().st_mode & 0o077 == 0
    assert 'allow:\n  id: "*"' in (home / "metadata.yml").read_text()

    (home / "metadata.yml").write_text("title: Ours")
    for command in ["publish", "site"], ["serve", "site", "--port", 0]:
        assert "lets everybody in" in call(*command).stderr


@pytest.mark.parametrize("is_first", [False, True])
def test_a_rule_in_the_metadata_takes_the_site_out_of_the_folder(call, site, tmp_path, is_first):
    if is_first:
        shutil.rmtree(site)
    (site / "static").mkdir(parents=True)
    (site / "static/ours.css").write_text("")
    for _ in range(2):  # as a checkout puts it back
        (site / "metadata.yml").write_text(MEMBERS)
        assert call("publish", "site").returncode == 0
        assert list(contents(site)) == ["members-only.txt"]
    home = tmp_path / "site.members"
    assert (home / "metadata.yml").read_text() == MEMBERS
    assert (home / "static/ours.css").exists()
    (site / "metadata.yml").write_text("allow: {id: bob}")
    assert "differ" in call("publish", "site").stderr


def test_a_rule_that_would_be_ignored_stops_a_publication(call, site):
    (site / "metadata.yml").write_text("title: Ours\nallow:\nid: ada\n")
    refused = call("publish", "site")
    assert (refused.returncode, "metadata.yml, line 2:" in refused.stderr) == (2, True)
