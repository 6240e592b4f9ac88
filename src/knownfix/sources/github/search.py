"""Search a repository's issues and Discussions, and fetch the best of them."""

import os
import subprocess
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from typing import Any
from urllib.parse import urlencode

from knownfix.http.client import BudgetError, Http
from knownfix.http.transport import NotFoundError, RefusedError
from knownfix.http.urls import host_of
from knownfix.model.answer import Json
from knownfix.model.thread import Record
from knownfix.model.urls import thread_key
from knownfix.sources.fetcher import MissingError, Target
from knownfix.sources.github import fetcher
from knownfix.sources.github.api import (
    Api,
    EventsMissingError,
    Host,
    RepositoryUrl,
    host_at,
    repository_url,
    section_of,
)
from knownfix.sources.github.fields import nodes_in, web_url
from knownfix.sources.github.graphql import Endpoint, GraphQL, repository_of_discussions
from knownfix.sources.github.reader import read_record
from knownfix.sources.github.rest import Rest
from knownfix.sources.search import Hit, Search

_HITS_AT_ONCE = 30
_MOST_THREADS = 25
_MOST_WITHOUT_TOKEN = 8  # each costs one of the hour's 60 requests
_SEARCH_TYPES = {"issues": ("ISSUE", " is:issue"), "discussions": ("DISCUSSION", "")}
_GH_SECONDS = 2


def locate(name: str) -> Target | None:
    if not (target := fetcher.locate(name)):
        return None
    return Target(repository_url(target.address)._replace(number=0).address, target.source)


def search(job: Search) -> Iterator[Record]:
    url = repository_url(job.address)
    host = host_at(url.site)
    if not host.key:
        host = host_at(url.site, _token_of_gh(url.site))
    if host.key:
        yield from _by_graphql(job, url, Endpoint(host.graphql_url, host.key, job.http))
    else:
        job.notes.append(
            f"{host.token_advice} or run `gh auth login` to add Discussions and more issues."
        )
        yield from _by_rest(job, url, host)


def _token_of_gh(site: str) -> str:
    """The login that GitHub's own command has for this host, if it is installed and has one."""
    # For a host that it does not know, gh would hand over an Enterprise token from the environment.
    environment = {name: value for name, value in os.environ.items() if "TOKEN" not in name}
    with suppress(OSError, subprocess.SubprocessError, UnicodeError):
        token = subprocess.run(
            ["gh", "auth", "token", "--hostname", host_of(site)],
            stdin=subprocess.DEVNULL, capture_output=True, encoding="ascii", env=environment,
            timeout=_GH_SECONDS, check=True,
        ).stdout.strip()  # fmt: skip
        return token if token.isprintable() else ""
    return ""


def _by_graphql(job: Search, url: RepositoryUrl, endpoint: Endpoint) -> Iterator[Record]:
    if url.organization:
        url = url._replace(repository=repository_of_discussions(url.organization, endpoint))
    api = GraphQL(url, endpoint)
    repository = api.repository()

    def ask(query: str) -> Iterator[Hit]:
        for section in repository.sections:
            kind, qualifier = _SEARCH_TYPES[section]
            words = f"repo:{repository.name or url.repository}{qualifier} {query}"
            found = endpoint.ask("Search", words=words, type=kind, size=_HITS_AT_ONCE)["search"]
            for node in nodes_in(found):
                if node["comments"]["totalCount"] or node["closed"]:  # or it has no answer
                    yield _hit(node)

    chosen = [hit.record for hit in job.unfetched(job.hits(ask)[:_MOST_THREADS])]
    # A record that stays without an `id` is asked for by its number.
    records = {node["id"]: {"number": node["number"], "url": node["url"]} for node in chosen}
    for section in repository.sections:
        if ids := [node["id"] for node in chosen if section_of(node) == section]:
            records |= {record["id"]: record for record in api.by_ids(ids, section)}
    yield from _threads(api, records.values())


def _by_rest(job: Search, url: RepositoryUrl, host: Host) -> Iterator[Record]:
    try:
        hits = job.hits(partial(_search_issues, job.http, host, url.repository))
    except RefusedError as error:
        if error.response.status != 422:  # which a renamed repository gets too
            raise
        url = url._replace(repository=_name_now(job.http, host, url.repository))
        hits = job.hits(partial(_search_issues, job.http, host, url.repository))
    chosen = job.unfetched(hits[:_MOST_WITHOUT_TOKEN])
    yield from _threads(Rest(url, host, job.http), (hit.record for hit in chosen))


def _search_issues(http: Http, host: Host, repository: str, query: str) -> Iterator[Hit]:
    fields = {"q": f"repo:{repository} is:issue {query}", "per_page": _HITS_AT_ONCE}
    found = http.get(f"{host.rest_url}/search/issues?{urlencode(fields)}", robots=False).json()
    return (_hit(one) for one in found["items"] if one["comments"] or one["state"] == "closed")


def _name_now(http: Http, host: Host, repository: str) -> str:
    url = f"{host.rest_url}/repos/{repository}"
    try:
        return str(http.get(url, robots=False).json()["full_name"])
    except NotFoundError:
        raise MissingError(f"There is no public repository {repository}.") from None


def _hit(record: Mapping[str, Any]) -> Hit:
    return Hit(thread_key(web_url(record)), record["title"], record.get("body") or "", record)


def _threads(api: Api, records: Iterable[Json]) -> Iterator[Record]:
    """A long thread needs more requests. Once they are spent, the short ones can still be read."""
    for record in records:
        try:
            complete = api.completed(record)
        except EventsMissingError as error:
            complete = error.record
        except BudgetError:
            continue
        yield from read_record(complete) if complete else ()
