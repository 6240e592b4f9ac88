"""Where a project publishes its database, from a package's name or a repository's address.

Nothing here asks the network.
"""

import re
from typing import NamedTuple

from knownfix.exceptions import InputError
from knownfix.http.urls import site_address
from knownfix.model.urls import is_github_shorthand
from knownfix.share.library import Copy, copy_named
from knownfix.sources.github.api import PUBLIC, RepositoryUrl, repository_url
from knownfix.sources.packages import find_package

# The label of a `Project-URL`, the tag of a release, and a folder of a Pages site.
_NAME = "knownfix"
_PACKAGE = re.compile(r"(?!localhost$)(?:@[\w.-]+/[\w.-]+|[\w+-]+)")  # any other is an address
_ON_GITHUB = re.compile(r"(?:https?://)?(?:www\.)?github\.com/([\w.-]+/[\w.-]+)/?", re.IGNORECASE)


class Project(NamedTuple):
    name: str  # as the user gave it
    declared_site: str  # by its package
    repository: RepositoryUrl | None

    @property
    def sites(self) -> list[str]:
        """The addresses that may have its database, in the order in which to try them."""
        declared = [self.declared_site] if self.declared_site else []
        if not self.repository:
            return declared
        release = f"{self.repository.address}/releases/download/{_NAME}"
        owner, name = self.repository.repository.split("/")
        pages = f"https://{owner.lower()}.github.io/{name}"
        on_pages = [pages, f"{pages}/{_NAME}"] if self.repository.site == PUBLIC else []
        return [*declared, release, *on_pages]

    @property
    def pulled_copy(self) -> Copy | None:
        return next(filter(None, map(copy_named, self.sites)), None)

    @property
    def pull_advice(self) -> str:
        """A sentence about a database that the package declares and that was not pulled yet."""
        if not self.declared_site or self.pulled_copy:
            return ""
        return f"`knownfix pull {self.name}` gets its whole database, which also works offline."


def project_named(name: str) -> Project | None:
    """None if this is the address of some other site. A package has to be installed."""
    if found := _ON_GITHUB.fullmatch(name):
        return Project(name, "", _repository(f"{PUBLIC}/{found[1]}"))
    if is_github_shorthand(name):
        return Project(name, "", _repository(name))
    if not _PACKAGE.fullmatch(name):
        return None
    if not (package := find_package(name)):
        raise InputError(
            f"No package called {name} is installed. Give its repository, as in"
            " github:OWNER/REPO, or a site's address with its https://."
        )
    declared = package.urls.get(_NAME, "")
    return Project(
        name,
        site_address(declared, f"The {_NAME} entry of {name}") if declared else "",
        _repository(package.repository) if package.repository else None,
    )


def _repository(address: str) -> RepositoryUrl:
    return repository_url(address)._replace(section="", number=0)
