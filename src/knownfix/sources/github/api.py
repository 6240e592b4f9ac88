"""GitHub's addresses, hosts and tokens, and the interface that REST and GraphQL implement."""

import os
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple, Protocol
from urllib.parse import urlsplit

from knownfix.exceptions import FetchError, InputError
from knownfix.http.transport import UnavailableError
from knownfix.http.urls import Key, host_of, is_loopback, origin, origin_of_host, secret_in
from knownfix.model.answer import Json
from knownfix.model.urls import GITHUB_PREFIX, is_github_shorthand

_PATH = re.compile(
    r"/(?P<repository>[\w-][\w.-]*/(?!\.+(?:/|$))[\w.-]+?)(?:\.git)?"
    r"(?:/(?P<section>issues|discussions|pull)/(?P<number>\d{1,9}))?(?:/.*)?",
    re.ASCII,
)

PUBLIC = "https://github.com"


class EventsMissingError(FetchError):
    """An issue came with its comments, but without the events that say what closed it."""

    def __init__(self, record: Json, cause: FetchError) -> None:
        super().__init__(f"It is stored, but not what closed it. {cause}")
        self.record = record


class CommentsMissingError(UnavailableError):
    """A thread exists, but a page of its comments does not. The stored copy is kept."""

    def __init__(self) -> None:
        super().__init__("GitHub has it, but does not find all of its comments.")


class ListPage(NamedTuple):
    records: list[Json]  # most recently updated first
    next_cursor: str | None
    has_unreadable: bool = False  # an entry for which GitHub gives not even the number


class Repository(NamedTuple):
    lists: tuple[str, ...]  # the names of the lists that this API can read of it
    sections: tuple[str, ...]  # where a missing thread is a deleted one: issues, discussions
    private: bool | None  # None if this API cannot tell
    switched_off: tuple[str, ...] = ()  # the sections that its owner does not use
    name: str = ""  # `owner/repo` as it is called now, if this API says


class Api(Protocol):
    """What the fetcher needs of `graphql.GraphQL` and `rest.Rest`."""

    threads_at_once: int  # how many `by_ids` takes

    def repository(self) -> Repository: ...

    def check(self) -> None:
        """Raise a FetchError unless GitHub answers for the repository at all."""

    def is_closed(self) -> bool:
        """Whether GitHub itself says that there is no such repository to be seen."""

    def has_requests_to_spare(self) -> bool: ...

    def by_ids(self, ids: Sequence[str], section: str) -> list[Json]:
        """Those of these threads that can be had with one request, as a list has them."""

    def page(self, name: str, cursor: str | None, since: str) -> ListPage:
        """A page of a list. It may hold records from before `since`."""

    def most_useful(self, name: str) -> Iterator[Json]:
        """A list's issues with the most comments first, or its answered discussions."""

    def assignable(self) -> Iterator[str]:
        """The logins of the collaborators and members, even if their membership is private."""

    def completed(self, record: Json) -> Json | None:
        """A listed record with all of its comments and events, or None if it has just gone."""

    def thread(self, number: int, section: str) -> Json | None:
        """A complete record, or None only if GitHub says that it has none of this number."""

    def answers(self) -> Iterator[tuple[int, dict[int, str]]]:
        """How many discussions are answered, with a page of their numbers and answers' ids."""


class RepositoryUrl(NamedTuple):
    site: str
    repository: str
    section: str = ""
    number: int = 0

    @property
    def organization(self) -> str:
        """Its name, if this is the address of an organization's Discussions."""
        owner, _, name = self.repository.partition("/")
        return name if owner.lower() == "orgs" else ""

    @property
    def address(self) -> str:
        thread = f"/{self.section}/{self.number}" if self.number else ""
        return f"{self.site}/{self.repository.lower()}{thread}"


class Host(NamedTuple):
    rest_url: str
    graphql_url: str
    key: Key | None
    token_advice: str


def updated_at(record: Json) -> str:
    return str(record.get("updatedAt") or record["updated_at"])


def section_of(record: Json) -> str:
    return "discussions" if record.get("url", "").split("/")[-2:-1] == ["discussions"] else "issues"


def repository_url(address: str) -> RepositoryUrl:
    url = _as_url(address[len(GITHUB_PREFIX) :]) if is_github_shorthand(address) else address
    path = _PATH.fullmatch(urlsplit(url).path) if origin(url) else None
    if not path:
        raise InputError("It names no repository. Write github:OWNER/REPO or give its address.")
    if path["section"] == "pull":
        raise InputError("A pull request is not a thread. Add the issue that it fixes.")
    site, number = _canonical_site(origin(url)), int(path["number"] or 0)
    return RepositoryUrl(site, path["repository"], path["section"] or "", number)


def _as_url(name: str) -> str:
    """`owner/repo`, `owner/repo#12` or `host/owner/repo` in full."""
    if "://" in name:
        return name
    name = name.strip("/ ").replace("#", "/issues/")
    first, _, rest = name.partition("/")
    is_host = "." in first or ":" in first or first == "localhost"
    return f"{origin_of_host(first)}/{rest}" if is_host else f"{_default_site()}/{name}"


def _default_site() -> str:
    """The host that `github:owner/repo` means, as gh and Actions name it."""
    if named := os.environ.get("GH_HOST") or os.environ.get("GITHUB_SERVER_URL"):
        return origin_of_host(named)
    api = os.environ.get("GITHUB_API_URL", "").rstrip("/")
    if api.endswith(".ghe.com"):
        return origin(api).replace("://api.", "://")
    return origin(api) if api.endswith("/api/v3") else PUBLIC


def is_known_host(site: str) -> bool:
    return site == _default_site() or _is_public(site) or site.endswith(".ghe.com")


def _canonical_site(site: str) -> str:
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
    is_theirs = site == (origin(os.environ.get("GITHUB_SERVER_URL", "")) or _default_site())
    named = os.environ if is_theirs else {}
    has_api_host = site == PUBLIC or site.endswith(".ghe.com")
    usual = site.replace("://", "://api.") if has_api_host else f"{site}/api/v3"
    rest = (named.get("GITHUB_API_URL") or usual).rstrip("/")
    return rest, named.get("GITHUB_GRAPHQL_URL") or f"{rest.removesuffix('/v3')}/graphql"


def _owns_token(site: str) -> bool:
    """A loopback address is this machine's own way to GitHub: a tunnel or a proxy."""
    return site == _default_site() or (is_loopback(site) and _default_site() == PUBLIC)


def _token_for(site: str) -> str:
    """The variables rank as they do for gh."""
    general = secret_in("GH_TOKEN") or secret_in("GITHUB_TOKEN")
    enterprise = secret_in("GH_ENTERPRISE_TOKEN") or secret_in("GITHUB_ENTERPRISE_TOKEN")
    if site == PUBLIC:
        return general if enterprise or _owns_token(site) else ""
    return (enterprise or general) if _owns_token(site) else ""
