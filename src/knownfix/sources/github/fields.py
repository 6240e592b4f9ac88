"""The fields that REST, GraphQL and `gh --json` each spell in their own way."""

import re
from typing import NamedTuple

from knownfix.exceptions import InputError
from knownfix.model.thread import Source
from knownfix.sources.document import OmissionError
from knownfix.sources.fields import Json, object_at, objects_at, text_at, time_at, url_at

_PAGE = re.compile(
    r"(https?://[^/\s]+)/([\w.-]+/[\w.-]+)/(issues|pull|discussions)/(\d{1,18})(?!\w)",
    re.IGNORECASE,
)


class Page(NamedTuple):
    """The address of an issue, a pull request or a discussion."""

    host: str
    repository: str
    section: str
    number: str

    @property
    def is_of_organization(self) -> bool:
        return self.repository.startswith("orgs/")

    @property
    def repository_url(self) -> str:
        return f"{self.host}/{self.repository}"

    @property
    def url(self) -> str:
        return f"{self.repository_url}/{self.section}/{self.number}"

    @property
    def source(self) -> Source:
        return Source(self.repository, "github", self.repository_url)


def page_at(url: str) -> Page | None:
    page = _PAGE.match(url)
    return Page(*page.groups()) if page else None


def page_of(record: Json) -> Page:
    if "html_url" not in record and "url" not in record:
        raise OmissionError("records need an `html_url` or a `url`; with gh, add url to --json")
    page = page_at(web_url(record))
    if page is None:
        raise InputError(
            "the record has no http(s) address of an issue or discussion in `html_url` or `url`"
        )
    # An organization's Discussions are kept in a repository, and have an address there too.
    holder = text_at(object_at(record, "repository"), "nameWithOwner")
    return page._replace(repository=holder) if holder and page.is_of_organization else page


def web_url(record: Json) -> str:
    return url_at(record, "html_url", "url")


def created_at(record: Json) -> str:
    return time_at(record, "created_at", "createdAt", "publishedAt")


def account_of(record: Json) -> Json:
    return object_at(record, "user") or object_at(record, "author") or object_at(record, "actor")


def login_of(record: Json) -> str:
    """The author's name, the same in every API. A deleted account has none."""
    login = text_at(account_of(record), "login").removeprefix("app/").removesuffix("[bot]")
    return "" if login == "ghost" else login


def nodes_at(record: Json, *names: str) -> list[Json]:
    """The items of these fields, be they plain lists or connections of `nodes` or `edges`."""
    nodes: list[Json] = []
    for name in names:
        value = record.get(name)
        if isinstance(value, dict):
            nodes += nodes_in(value)
        elif value and (name != "comments" or isinstance(value, list)):  # REST has a count there
            nodes += objects_at(record, name)
    return nodes


def nodes_in(connection: Json) -> list[Json]:
    edges = objects_at(connection, "edges")
    nodes = objects_at(connection, "nodes") or [object_at(edge, "node") for edge in edges]
    return [node for node in nodes if node]


def events_of(record: Json) -> list[Json]:
    return nodes_at(record, "event_data", "events", "timeline", "timeline_data", "timelineItems")
