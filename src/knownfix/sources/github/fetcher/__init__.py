"""Fetching a repository's issues and Discussions, or one of them, from GitHub or Enterprise."""

from collections.abc import Iterator

from knownfix.exceptions import InputError
from knownfix.http.client import Http
from knownfix.http.origins import host_of, origin
from knownfix.http.response import RefusedError
from knownfix.model.urls import is_github_shorthand
from knownfix.sources.fetching import Batch, Job, MissingError, Target
from knownfix.sources.github.fetcher.api import Api
from knownfix.sources.github.fetcher.endpoint import Endpoint
from knownfix.sources.github.fetcher.graphql import GraphQL
from knownfix.sources.github.fetcher.hosts import host_at, is_known_host
from knownfix.sources.github.fetcher.rest import Rest
from knownfix.sources.github.fetcher.threads import Threads
from knownfix.sources.github.fetcher.urls import RepositoryUrl, repository_url
from knownfix.sources.github.fetcher.walk import Walk, access_change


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
    api = _api(named, job)
    if isinstance(api, Rest):
        job.tell(
            f"Reading {host_of(named.site)} without a token. {api.token_advice} to add"
            " Discussions, linked pull requests, the originals of duplicates and private"
            " repositories, and to have 5,000 requests an hour instead of 60."
        )
    try:
        if named.number:
            yield Threads(named, api, job).fetch_alone()
        else:
            yield from Walk(named, api, job).batches()
    except MissingError:
        if job.memory and api.is_closed():
            yield access_change(Threads(named, api, job), job, private=True)
        raise


def recheck(job: Job) -> Iterator[Batch]:
    named = repository_url(job.address)
    if not (named.number or (job.public_only and job.memory.get("private"))):
        yield from Threads(named, _api(named, job), job).recheck()


def _api(named: RepositoryUrl, job: Job) -> Api:
    host = host_at(named.site, job.secret)
    if host.key:
        return GraphQL(named, Endpoint(host.graphql_url, host.key, job.http))
    return Rest(named, host, job.http)


def _target(named: RepositoryUrl) -> Target:
    return Target(named.address, named.repository)
