"""Fetching a repository's issues and Discussions, or one of them, from GitHub or Enterprise."""

from collections.abc import Iterator

from knownfix.exceptions import InputError
from knownfix.http.client import Http
from knownfix.http.origins import host_of, origin
from knownfix.http.response import RefusedError
from knownfix.model.urls import is_github_shorthand
from knownfix.sources.fetching import Batch, Job, Target
from knownfix.sources.github.fetcher.api import Api
from knownfix.sources.github.fetcher.endpoint import Endpoint
from knownfix.sources.github.fetcher.graphql import GraphQL
from knownfix.sources.github.fetcher.hosts import host_at, is_known_host
from knownfix.sources.github.fetcher.rest import Rest
from knownfix.sources.github.fetcher.threads import Threads
from knownfix.sources.github.fetcher.urls import RepositoryUrl, repository_url
from knownfix.sources.github.fetcher.walk import Walk


def locate(address: str) -> Target | None:
    if is_github_shorthand(address) or is_known_host(origin(address)):
        return _target(repository_url(address))
    return None


def probe(address: str, http: Http, secret: str) -> Target | None:
    """Whether an unknown host is an Enterprise Server."""
    try:
        named = repository_url(address)
    except InputError:
        return None
    url = f"{host_at(named.site).rest_url}/repos/{named.repository}"
    try:
        response = http.get(url, robots=False, may_leave=False)
    except RefusedError as error:
        response = error.response
    is_github = any(name.startswith("x-github-") for name in response.headers)
    fields = response.fields()
    is_github |= "full_name" in fields or "github" in str(fields.get("documentation_url"))
    return _target(named) if is_github else None


def fetch(job: Job) -> Iterator[Batch]:
    named = repository_url(job.address)
    host = host_at(named.site, job.secret)
    api: Api
    if host.key:
        api = GraphQL(named, Endpoint(host.graphql_url, host.key, job.http))
    else:
        api = Rest(named, host, job.http)
        job.tell(
            f"Reading {host_of(named.site)} without a token. {host.token_advice} to add"
            " Discussions, linked pull requests, the originals of duplicates and private"
            " repositories, and to have 5,000 requests an hour instead of 60."
        )
    if named.number:
        yield Threads(named, api, job).fetch_alone()
    else:
        yield from Walk(named, api, job).batches()


def _target(named: RepositoryUrl) -> Target:
    return Target(named.address, named.repository)
