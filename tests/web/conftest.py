"""The site, in this process and as a real server."""

import asyncio
import re
import shutil

import httpx
import pytest
from bs4 import BeautifulSoup
from datasette.app import Datasette
from datasette.utils import parse_metadata
from support.databases import store
from support.site_threads import THREADS

from knownfix.ingest.bundle import bundled


class Visitor:
    """A client of a Datasette in this process."""

    def __init__(self, runner, datasette):
        self.run = runner.run
        self.datasette = datasette
        transport = httpx.ASGITransport(datasette.app())
        self.client = httpx.AsyncClient(transport=transport, base_url="http://localhost")

    def request(self, method, path, **options):
        response = self.run(self.client.request(method, path, **options))
        if response.headers["content-type"].startswith("text/html"):
            response.page = BeautifulSoup(response.text, "lxml")
        return response

    def get(self, path, **options):
        return self.request("GET", path, **options)

    def page(self, path):
        response = self.get(path, follow_redirects=True)
        assert response.status_code == 200
        return response.page

    def paste(self, text, **fields):
        return self.request("POST", "/-/similar", data={"text": text, **fields})

    def ask(self, **fields):
        return self.request("POST", "/-/similar.json", json=fields)


@pytest.fixture(scope="session")
def community(tmp_path_factory):
    return store(tmp_path_factory.mktemp("community") / "knownfix.db", *THREADS)


@pytest.fixture
def database(community, db_path):
    return shutil.copy(community, db_path)


@pytest.fixture
def metadata():
    return parse_metadata(bundled("metadata.yml").read_text(encoding="utf-8"))


@pytest.fixture
def visit(metadata):
    with asyncio.Runner() as runner:
        yield lambda *files, **options: Visitor(
            runner, Datasette(list(map(str, files)), metadata=metadata, **options)
        )


@pytest.fixture
def site(visit, database):
    return visit(database)


@pytest.fixture
def serve(start, environment, tmp_path_factory):
    """Start `knownfix serve` on a free port. Gives its process, with its address as `url`."""
    environment["TMPDIR"] = str(tmp_path_factory.mktemp("server"))  # a killed one leaves its copy

    def start_server(*arguments):
        process = start("serve", "--port", 0, *arguments, text=True)
        said = ""
        while line := process.stderr.readline():
            if address := re.search(r"http://\S+", line):
                process.url = address[0]
                return process
            said += line
        pytest.fail(said)

    return start_server
