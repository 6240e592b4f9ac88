"""`knownfix pull`, from a static host on loopback."""

import base64
import gzip
import hashlib
import json
import lzma
import os
import shlex
import sqlite3
from contextlib import closing
from pathlib import Path
from unittest.mock import patch

import httpx
import pytest
from support.issues import FULL_DISK, NO_YAML, add_issues, solved, url_of
from support.loopback import BAD_GATEWAY, Reply, Site

from knownfix import KnowledgeBase
from knownfix.share.download import ARCHIVE, MANIFEST, write_download
from knownfix.share.projects import project_named

NO_DATABASE = {"KNOWNFIX_DB": None}


@pytest.fixture(scope="module")
def editions(tmp_path_factory):
    """The bytes of a database, and of the same with a second thread."""
    path, files = tmp_path_factory.mktemp("editions") / "knownfix.db", []
    for issue in (solved(1, FULL_DISK), solved(2, NO_YAML, "pip install pyyaml")):
        add_issues(path, issue)
        files.append(path.read_bytes())
    return files


@pytest.fixture
def site(editions, tmp_path):
    (tmp_path / "first.db").write_bytes(editions[0])
    names = write_download(tmp_path / "first.db", tmp_path)
    with Site({f"/{name}": (tmp_path / name).read_bytes() for name in names}) as site:
        yield site


@pytest.fixture
def verdict(call):
    return lambda text: json.loads(call("similar", "--json", text, env=NO_DATABASE).stdout)[
        "verdict"
    ]


def published(content, **manifest):
    facts = {"sha256": hashlib.sha256(content).hexdigest(), "bytes": len(content)}
    return {f"/{MANIFEST}": facts | manifest, f"/{ARCHIVE}": gzip.compress(content, 1)}


def test_a_pulled_site_is_searched_and_kept_up_to_date(call, site, editions, verdict):
    assert call("pull", site.url).stdout.startswith(f"Pulled {site.url}: 1 thread, ")
    assert (verdict(FULL_DISK), verdict(NO_YAML)) == ("fixed", "unknown")
    site.requests.clear()
    assert call("pull").stdout == f"{site.url} is up to date.\n"
    assert [request.path for request in site.requests] == [f"/{MANIFEST}"]
    site.pages |= published(editions[1])
    assert call("pull").returncode == 0
    assert verdict(NO_YAML) == "fixed"


@pytest.fixture
def web(monkeypatch):
    """Every host, as a folder of one site on loopback."""

    class Rerouted(httpx.HTTPTransport):
        def handle_request(self, request):
            place = f"{site.url}/{request.url.host}{request.url.path}"
            return super().handle_request(httpx.Request("GET", place))

    monkeypatch.setattr(
        "knownfix.share.pull.open_connections", lambda _: httpx.Client(transport=Rerouted())
    )
    with Site() as site:
        yield site


@pytest.fixture
def widget(tmp_path, monkeypatch):
    """An installed package, which names its repository and a site."""
    record = tmp_path / "packages" / "widget-1.0.dist-info"
    record.mkdir(parents=True)
    (record / "METADATA").write_text(
        "Name: widget\nVersion: 1.0\n"
        "Project-URL: Bug Tracker, https://github.com/Acme/widget/issues\n"
        "Project-URL: knownfix, https://fixes.example.org/\n"
    )
    monkeypatch.syspath_prepend(record.parent)


@pytest.mark.usefixtures("widget")
@pytest.mark.parametrize(
    ("name", "place"),
    [
        ("widget", "fixes.example.org"),
        ("Widget", "github.com/acme/widget/releases/download/knownfix"),
        ("github:Acme/widget", "acme.github.io/widget"),
        ("https://github.com/Acme/widget.git", "acme.github.io/widget/knownfix"),
        ("github:git.example.org/a/b", "git.example.org/a/b/releases/download/knownfix"),
    ],
)
def test_a_project_is_pulled_by_its_name(call, web, editions, verdict, name, place):
    web.pages = {f"/{place}{path}": page for path, page in published(editions[0]).items()}
    assert project_named(name).pulled_copy is None
    assert call("pull", name).stdout.startswith(f"Pulled https://{place}: 1 thread")
    assert verdict(FULL_DISK) == "fixed"
    assert "up to date" in call("pull").stdout


@pytest.mark.usefixtures("widget")
def test_a_declared_site_is_mentioned_until_it_is_pulled(call, web, editions, environment):
    web.pages = {f"/fixes.example.org{path}": page for path, page in published(editions[0]).items()}
    with patch.dict(os.environ, environment):
        assert "`knownfix pull widget`" in project_named("widget").pull_advice
        assert not web.requests
        call("pull", "widget")
        project = project_named("widget")
        assert (project.pull_advice, project.pulled_copy.site) == ("", "https://fixes.example.org")


@pytest.mark.usefixtures("widget")
def test_a_project_with_no_database_says_how_to_build_one(call, web):
    done = call("pull", "widget")
    assert done.returncode == 2
    assert "widget publishes no database" in done.stderr
    assert "knownfix add https://github.com/acme/widget --limit 300" in done.stderr
    web.pages[f"/fixes.example.org/{MANIFEST}"] = BAD_GATEWAY
    assert "HTTP 502" in call("pull", "widget").stderr
    web.requests.clear()
    assert "No package called wigdet is installed" in call("pull", "wigdet").stderr
    assert not web.requests


def test_a_site_with_no_manifest_gives_its_plain_database(call, editions, verdict):
    with Site({"/knownfix.db": editions[0]}) as site:
        call("pull", f"{site.url}/knownfix.db")
        assert "up to date" in call("pull").stdout
        site.pages = {"/knownfix.db": editions[1], f"/{MANIFEST}": "<html>Home</html>"}
        call("pull")
    assert verdict(NO_YAML) == "fixed"


@pytest.mark.parametrize("layers", [0, 1, 2])
def test_a_host_may_redirect_and_unpack_or_pack_again(call, site, editions, verdict, layers):
    content = editions[0]
    for _ in range(layers):
        content = gzip.compress(content, 1)
    site.pages[f"/{ARCHIVE}"] = Reply(status=302, headers={"Location": "/blob"})
    site.pages["/blob"] = Reply(content, headers={"Content-Encoding": "gzip"} if layers else {})
    call("pull", site.host)
    assert verdict(FULL_DISK) == "fixed"


def altered(content, script, path):
    path.write_bytes(content)
    with closing(sqlite3.connect(path)) as conn:
        conn.executescript(script)
    return published(path.read_bytes())


TRIGGER = "CREATE TRIGGER t AFTER INSERT ON posts BEGIN DELETE FROM threads; END"
FAULTS = {
    "could not be downloaded": lambda new, _: published(new) | {f"/{ARCHIVE}": Reply(gzip.compress(new), broken_off=True)},
    "damaged or cut short": lambda new, _: published(new) | {f"/{ARCHIVE}": gzip.compress(new)[:-99]},
    "does not match its checksum": lambda new, _: published(new, sha256="0" * 64),
    "larger than it may be": lambda new, _: published(new, bytes=1000),
    "larger than 50 GB": lambda new, _: published(new, bytes=10**15),
    "not a knownfix database": lambda new, _: published(b"<html>Sign in</html>" * 99),
    "is damaged": lambda new, _: published(new[: len(new) // 2]),
    "has a trigger": lambda new, path: altered(new, TRIGGER, path),
    "newer knownfix: upgrade": lambda new, path: altered(new, "PRAGMA user_version = 99", path),
    "HTTP 502": lambda new, _: {f"/{MANIFEST}": BAD_GATEWAY},
    "no database to download": lambda new, _: {},
    "USER:PASSWORD@": lambda new, _: {f"/{name}": Reply(status=403) for name in (MANIFEST, "knownfix.db")},
    "redirects too often": lambda new, _: {f"/{MANIFEST}": Reply(status=302, headers={"Location": f"/{MANIFEST}"})},
}  # fmt: skip


@pytest.mark.parametrize("reason", FAULTS)
def test_a_bad_download_leaves_the_old_copy(call, site, editions, verdict, tmp_path, reason):
    call("pull", site.url)
    site.pages = FAULTS[reason](editions[1], tmp_path / "altered.db")
    failed = call("pull")
    assert (failed.returncode, reason in failed.stderr) == (2, True), failed.stderr
    assert (verdict(FULL_DISK), verdict(NO_YAML)) == ("fixed", "unknown")


def test_a_spoilt_copy_is_passed_over_and_then_replaced(call, site, editions, verdict, environment):
    with Site(published(editions[1])) as other:
        call("pull", site.url, other.url)
        spoilt = next(Path(environment["XDG_DATA_HOME"]).rglob(f"*{site.host.partition(':')[2]}-*/knownfix.db"))  # fmt: skip
        spoilt.write_bytes(b"nonsense" * 999)
        found = call("similar", NO_YAML, env=NO_DATABASE)
        assert (found.returncode, f"{site.url} cannot be used" in found.stderr) == (0, True)
        assert f"Pulled {site.url}" in call("pull").stdout


def test_a_mark_in_a_copy_survives_the_next_pull(call, site, editions, verdict):
    call("pull", site.url)
    marked = call("mark", f"{url_of(1)}#issuecomment-1", "--hide", env=NO_DATABASE)
    assert (marked.returncode, "commit" in marked.stderr) == (0, False)
    site.pages |= published(editions[1])
    assert call("pull").returncode == 0
    assert (verdict(FULL_DISK), verdict(NO_YAML)) == ("reported", "fixed")


def test_so_does_one_that_an_earlier_release_made(call, site, editions, environment):
    call("pull", site.url)
    [copy] = Path(environment["XDG_DATA_HOME"]).rglob("knownfix.db")
    old = Path(__file__).parents[1] / "releases" / "0.1.0.db.xz"  # it hides the first comment
    copy.write_bytes(lzma.decompress(old.read_bytes()))
    site.pages |= published(editions[1])
    assert call("pull", "--force").returncode == 0
    assert "TMPDIR" not in call("show", url_of(1), env=NO_DATABASE).stdout
    assert "The build stops" in call("show", url_of(1), env=NO_DATABASE).stdout


def test_a_mark_that_its_publisher_clears_goes(call, editions, verdict, db_path):
    db_path.write_bytes(editions[0])
    with Site({}) as site, KnowledgeBase(db_path) as known:
        for word, expected in (("not_fix", "reported"), (None, "fixed")):
            known.mark(f"{url_of(1)}#issuecomment-1", word)
            site.pages = published(db_path.read_bytes())
            call("pull", site.url)
            assert verdict(FULL_DISK) == expected


@pytest.fixture
def shrunk(call, editions, db_path):
    """A site that was pulled with two threads, and the bytes of its database with none."""
    KnowledgeBase(db_path, create=True).close()
    with Site(published(editions[1], withdrawn=5)) as site:
        call("pull", site.url)
        yield site, db_path.read_bytes()


@pytest.mark.parametrize("manifest", [{}, {"withdrawn": 5}, {"withdrawn": "all"}])
def test_a_site_that_lost_most_threads_replaces_a_copy_only_by_force(call, shrunk, verdict, manifest):  # fmt: skip
    site, empty = shrunk
    site.pages = published(empty, **manifest)
    refused = call("pull")
    assert (refused.returncode, verdict(FULL_DISK)) == (2, "fixed")
    insisting = shlex.split(refused.stderr.partition("anyway: knownfix")[2].splitlines()[0])
    assert call(*insisting).stdout.startswith(f"Pulled {site.url}: 0 threads")


def test_threads_that_were_withdrawn_go_from_a_copy_too(call, shrunk):
    site, empty = shrunk
    site.pages = published(empty, withdrawn=7)
    assert call("pull").stdout.startswith(f"Pulled {site.url}: 0 threads")


def test_a_password_is_used_once_and_not_kept(call, site, environment):
    pulled = call("pull", f"http://me:secret@{site.host}")
    assert site.requests[0].headers["Authorization"].startswith("Basic ")
    [record] = Path(environment["XDG_DATA_HOME"]).rglob("*.json")
    assert "secret" not in f"{pulled.stdout}{record}{record.read_text()}"


@pytest.mark.parametrize("scheme", ["http://", ""])
@pytest.mark.parametrize("password", ["ok@api", "ok/api", "ok#api", "ok?api", "o/k@a#p i", "ok://api", "ok%api", "ök[api"])  # fmt: skip
def test_a_password_needs_no_escapes(call, site, scheme, password):
    pulled = call("pull", f"{scheme}me:{password}@{site.host}/")
    sent = base64.b64decode(site.requests[0].headers["Authorization"].split()[1]).decode()
    assert (sent, pulled.stdout.partition(": ")[0]) == (f"me:{password}", f"Pulled {site.url}")


@pytest.mark.parametrize("login", ["me:okapi@localhost/x", "localhost:123/okapi"])
def test_a_password_that_could_be_a_host_and_a_path_is_neither_sent_nor_shown(call, site, login):
    refused = call("pull", f"http://{login}@{site.host}")
    assert (refused.returncode, site.requests) == (2, [])
    assert ("%40" in refused.stderr, "okapi" in refused.stderr) == (True, False)


@pytest.mark.parametrize("status", [401, 403])
def test_a_wrong_password_is_said_to_be_refused(call, site, status):
    site.pages = {f"/{name}": Reply(status=status) for name in (MANIFEST, "knownfix.db")}
    refused = call("pull", f"http://me:okapi@{site.host}")
    assert f"{site.url} refused that user name and password" in refused.stderr


def test_an_empty_library_has_nothing_to_pull(call):
    assert call("pull").returncode == 2


def test_status_lists_a_copy_and_remove_drops_it(call, site):
    call("pull", site.url)
    assert f"{site.url}: 1 thread" in call("status", env=NO_DATABASE).stdout
    assert call("remove", site.host, env=NO_DATABASE).returncode == 0
    assert call("pull").stderr.startswith("The library is empty")


@pytest.mark.parametrize("command", [["report"], ["triage"], ["export"], ["publish", "public"]])
def test_a_command_for_one_database_reads_the_only_pulled_site(call, site, command):
    call("pull", site.url)
    done = call(*command, env=NO_DATABASE)
    assert f"so this uses your copy of {site.url}." in done.stderr
    named = json.loads(call("status", "--json", env=NO_DATABASE).stdout)["library"][0]["database"]
    assert done.stdout == call(*command, "--db", named).stdout


@pytest.mark.parametrize("command", ["report", "triage", "serve"])
def test_among_several_pulled_sites_the_user_chooses(call, site, editions, command):
    with Site(published(editions[1])) as other:
        call("pull", site.url, other.url)
    refused = call(command, env=NO_DATABASE)
    assert (refused.returncode, refused.stdout) == (2, "")
    choices = dict(line.strip().split(": ") for line in refused.stderr.splitlines()[1:])
    assert choices.keys() == {site.url, other.url}
    assert call("report", *shlex.split(choices[other.url])).stdout.startswith("2 threads")
