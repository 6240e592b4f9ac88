"""The recipes of docs/reference/hosting.md, with a real nginx and a real sign-in plugin."""

import gzip
import hashlib
import os
import re
import shutil
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import httpx
import pytest
from bs4 import BeautifulSoup
from datasette_auth_passwords.utils import hash_password
from support.site_threads import LOG

MANUAL = (Path(__file__).parents[2] / "docs/reference/hosting.md").read_text(encoding="utf-8")
NGINX = """
daemon off; master_process off; pid nginx.pid; events {{}}
http {{
    access_log off; client_body_temp_path t; proxy_temp_path t;
    fastcgi_temp_path t; uwsgi_temp_path t; scgi_temp_path t;
    ssl_certificate key.pem; ssl_certificate_key key.pem;
    server {{ listen 127.0.0.1:{port} ssl; {location} }}
}}
"""


def recipe(language):
    return re.search(f"```{language}\n(.*?)```", MANUAL, re.DOTALL)[1]


def page_at(client, address):
    response = client.get(address)
    assert response.status_code == 200, address
    return BeautifulSoup(response.text, "lxml")


@pytest.fixture(scope="module")
def published(community, tmp_path_factory):
    folder = tmp_path_factory.mktemp("published")
    command = [sys.executable, "-m", "knownfix", "publish", folder, "--db", community]
    subprocess.run(command, check=True, capture_output=True)
    return folder


@pytest.fixture
def folder(published, tmp_path):
    return shutil.copytree(published, tmp_path / "site")


@pytest.fixture
def behind_nginx(tmp_path):
    """Start nginx with HTTPS and a `location` block. Gives a client of it."""
    program = shutil.which("nginx", path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")
    if not program:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("This test needs nginx.")
    certificate = "req -x509 -newkey ed25519 -nodes -subj /CN=test -keyout key.pem -out key.pem"
    subprocess.run(["openssl", *certificate.split()], cwd=tmp_path, check=True, capture_output=True)

    def start_nginx(location):
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        (tmp_path / "nginx.conf").write_text(NGINX.format(port=port, location=location))
        command = [program, "-p", tmp_path, "-c", "nginx.conf", "-e", "stderr"]
        nginx = running.enter_context(subprocess.Popen(command))
        running.callback(nginx.terminate)
        while nginx.poll() is None:
            with suppress(ConnectionError), socket.create_connection(("127.0.0.1", port)):
                break
            time.sleep(0.02)
        client = httpx.Client(base_url=f"https://127.0.0.1:{port}", verify=False, trust_env=False, timeout=60)  # fmt: skip
        return running.enter_context(client)

    with ExitStack() as running:
        yield start_nginx


def test_the_site_works_behind_nginx_whether_or_not_it_strips_the_path(serve, folder, behind_nginx):
    upstream = serve("site", "--base-url", "/knownfix/").url.removesuffix("/knownfix/")
    advised = recipe("nginx").replace("http://127.0.0.1:8001", upstream)
    bare, stripping = (
        f"location /knownfix/ {{ proxy_pass {upstream}{end}; }}" for end in ("", "/")
    )
    for location in bare, stripping, advised:
        client = behind_nginx(location)
        home = page_at(client, "/knownfix/")
        assert "export TMPDIR" in client.post(home.form["action"], data={"text": LOG}).text
        assert client.get(home.select_one("link[href*=theme]")["href"]).status_code == 200
        tables = page_at(client, home.find("a", string="Tables")["href"])
        threads = page_at(client, tables.find("a", string="Threads")["href"] + "?_size=4")
        for text, rows in {"disk": 2, "users": 1, "title": 4, "Next page": 2}.items():
            address = next(link for link in threads.select("a") if link.text == text)["href"]
            assert address.startswith("/knownfix/knownfix/threads?")
            assert len(page_at(client, address).select("tbody tr")) == rows
        for path in "/knownfix/-/browse", "/knownfix/knownfix/threads":
            assert client.get(f"{path}/").headers["location"] == path
        assert client.get("/knownfix/knownfix.db").content == (folder / "knownfix.db").read_bytes()

    next_url = client.get("/knownfix/knownfix/threads.json?_size=4").json()["next_url"]
    assert next_url.startswith(f"{client.base_url}/knownfix/knownfix/threads.json?")
    assert len(client.get(next_url).json()["rows"]) == 2
    long_log = "waiting\n" * 150_000 + LOG
    assert client.post("/knownfix/-/similar.json", json={"text": long_log}).json()["results"]


def test_a_member_signs_in_and_stays_so_until_the_accounts_change(serve, folder):
    def set_password(password):
        hashed = hash_password(password, iterations=10)
        members = re.sub(r"pbkdf2\S+", lambda _: hashed, recipe("yaml"))
        (folder / "metadata.yaml").write_text(members)

    def visitor(**options):
        return httpx.Client(base_url=serve("site").url, trust_env=False, timeout=60, **options)

    (folder / "metadata.yml").unlink()
    set_password("tea leaves")
    with visitor() as client:
        assert client.get("/knownfix.db.gz").status_code == 403
        assert client.get("/-/similar.json?text=space", auth=("ada", "tea leaves")).is_success
        refused = client.get("/")
        assert refused.status_code == 403
        login = page_at(client, BeautifulSoup(refused.text, "lxml").select_one("main a")["href"])
        token = login.select_one("[name=csrftoken]")["value"]
        client.post("/-/login", data={"username": "ada", "password": "tea leaves", "csrftoken": token})  # fmt: skip
        assert "export TMPDIR" in client.post("/-/similar", data={"text": LOG}).text
        assert "pbkdf2" not in client.get("/-/metadata").text + client.get("/-/metadata.json").text

    with visitor(cookies=client.cookies) as restarted:
        assert restarted.get("/").status_code == 200
    set_password("coffee beans")
    with visitor(cookies=client.cookies) as restarted:
        assert restarted.get("/").status_code == 403


def test_two_metadata_files_are_refused_rather_than_one_passed_over(call, folder):
    (folder / "metadata.yaml").write_text("allow: {id: ada}")
    refused = call("serve", "site", "--port", 0)
    assert refused.returncode == 2
    assert "metadata.yaml and metadata.yml" in refused.stderr


def test_a_folder_serves_its_owners_style_sheet_and_what_pull_asks_for(serve, folder):
    (folder / "static").mkdir()
    (folder / "static/ours.css").write_text(":root { --link: teal }")
    (folder / "metadata.yml").write_text("extra_css_urls: [/static/ours.css]")
    with httpx.Client(base_url=serve("site").url, trust_env=False, timeout=60) as client:
        last_sheet = page_at(client, "/").select("link[rel=stylesheet]")[-1]["href"]
        assert "teal" in client.get(last_sheet).text
        archive, manifest = client.get("/knownfix.db.gz"), client.get("/knownfix-download.json")
    assert int(archive.headers["content-length"]) == len(archive.content)
    assert hashlib.sha256(gzip.decompress(archive.content)).hexdigest() == manifest.json()["sha256"]


def test_a_working_database_offers_no_download_that_lies_beside_it(visit, folder):
    assert visit(folder / "knownfix.db").get("/knownfix.db.gz").status_code == 404
