"""Where a GitHub host keeps its API, and which token is its own."""

import os
from typing import NamedTuple

from knownfix.http.origins import Key, host_of, is_loopback, origin, origin_of_host, secret_in

PUBLIC = "https://github.com"


class Host(NamedTuple):
    rest_url: str
    graphql_url: str
    key: Key | None
    token_advice: str


def home() -> str:
    """The host that `github:owner/repo` means, as gh and Actions name it."""
    if named := os.environ.get("GH_HOST") or os.environ.get("GITHUB_SERVER_URL"):
        return origin_of_host(named)
    api = os.environ.get("GITHUB_API_URL", "").rstrip("/")
    if api.endswith(".ghe.com"):
        return origin(api).replace("://api.", "://")
    return origin(api) if api.endswith("/api/v3") else PUBLIC


def is_known_host(site: str) -> bool:
    return site == home() or _is_public(site) or site.endswith(".ghe.com")


def canonical(site: str) -> str:
    return PUBLIC if _is_public(site) else site


def host_at(site: str, declared_token: str = "") -> Host:
    rest_url, graphql_url = _api_urls(site)
    token = declared_token or _token_for(site)
    key = Key(origin(graphql_url), token, {"Authorization": f"Bearer {token}"}) if token else None
    advice = "Set GITHUB_TOKEN" + ("" if _owns_token(site) else f", with GH_HOST={host_of(site)},")
    return Host(rest_url, graphql_url, key, advice)


def _is_public(site: str) -> bool:
    return host_of(site) in ("github.com", "www.github.com")


def _api_urls(site: str) -> tuple[str, str]:
    # Actions sets these for its own host, whatever GH_HOST says.
    is_theirs = site == (origin(os.environ.get("GITHUB_SERVER_URL", "")) or home())
    named = os.environ if is_theirs else {}
    has_api_host = site == PUBLIC or site.endswith(".ghe.com")
    usual = site.replace("://", "://api.") if has_api_host else f"{site}/api/v3"
    rest = (named.get("GITHUB_API_URL") or usual).rstrip("/")
    return rest, named.get("GITHUB_GRAPHQL_URL") or f"{rest.removesuffix('/v3')}/graphql"


def _owns_token(site: str) -> bool:
    """A loopback address is this machine's own way to GitHub: a tunnel or a proxy."""
    return site == home() or (is_loopback(site) and home() == PUBLIC)


def _token_for(site: str) -> str:
    general = secret_in("GITHUB_TOKEN") or secret_in("GH_TOKEN")
    enterprise = secret_in("GH_ENTERPRISE_TOKEN")
    if site == PUBLIC:
        return general if enterprise or _owns_token(site) else ""
    return (enterprise or general) if _owns_token(site) else ""
