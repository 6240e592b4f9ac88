"""Which repository, or which of its threads, an address names."""

import re
from typing import NamedTuple
from urllib.parse import urlsplit

from knownfix.exceptions import InputError
from knownfix.http.origins import origin, origin_of_host
from knownfix.model.urls import GITHUB_PREFIX, is_github_shorthand
from knownfix.sources.github.fetcher.hosts import canonical, home

_PATH = re.compile(
    r"/(?P<repository>[\w-][\w.-]*/(?!\.+(?:/|$))[\w.-]+?)(?:\.git)?"
    r"(?:/(?P<section>issues|discussions|pull)/(?P<number>\d{1,9}))?(?:/.*)?",
    re.ASCII,
)


class RepositoryUrl(NamedTuple):
    site: str
    repository: str
    section: str = ""
    number: int = 0

    @property
    def address(self) -> str:
        thread = f"/{self.section}/{self.number}" if self.number else ""
        return f"{self.site}/{self.repository.lower()}{thread}"


def repository_url(address: str) -> RepositoryUrl:
    url = _as_url(address[len(GITHUB_PREFIX) :]) if is_github_shorthand(address) else address
    path = _PATH.fullmatch(urlsplit(url).path) if origin(url) else None
    if not path:
        raise InputError("It names no repository. Write github:OWNER/REPO or give its address.")
    if path["section"] == "pull":
        raise InputError("A pull request is not a thread. Add the issue that it fixes.")
    site, number = canonical(origin(url)), int(path["number"] or 0)
    return RepositoryUrl(site, path["repository"], path["section"] or "", number)


def _as_url(name: str) -> str:
    """`owner/repo`, `owner/repo#12` or `host/owner/repo` in full."""
    if "://" in name:
        return name
    name = name.strip("/ ").replace("#", "/issues/")
    first, _, rest = name.partition("/")
    is_host = "." in first or ":" in first or first == "localhost"
    return f"{origin_of_host(first)}/{rest}" if is_host else f"{home()}/{name}"
