"""Issues and Discussions through GraphQL, which needs a token."""

from collections.abc import Iterator
from typing import Any

from knownfix.exceptions import FetchError
from knownfix.sources.fetching import MissingError
from knownfix.sources.github.fetcher.api import Json, ListPage, Repository
from knownfix.sources.github.fetcher.endpoint import Endpoint
from knownfix.sources.github.fetcher.urls import RepositoryUrl

_THREADS_AT_ONCE = 25
_ITEMS_AT_ONCE = 100
_MARKED, _UNMARKED = "MarkedAsDuplicateEvent", "UnmarkedAsDuplicateEvent"


class _VanishedError(Exception):
    """Something was deleted between two pages of its comments."""


class GraphQL:
    def __init__(self, place: RepositoryUrl, endpoint: Endpoint) -> None:
        self._place = place
        self._endpoint = endpoint
        self._named: Json = dict(zip(("owner", "name"), place.repository.split("/"), strict=True))

    def repository(self) -> Repository:
        facts = self._inside(self._endpoint.ask("Repository", **self._named))
        switches = {"issues": "hasIssuesEnabled", "discussions": "hasDiscussionsEnabled"}
        sections = tuple(name for name, switch in switches.items() if facts.get(switch, True))
        return Repository(sections, sections, bool(facts.get("isPrivate")))

    def page(self, name: str, cursor: str | None, since: str) -> ListPage:
        # No `filterBy`: GitHub can answer a filtered list from a search index that lags behind.
        data = self._endpoint.ask_page(name.title(), _THREADS_AT_ONCE, **self._named, after=cursor)
        connection = self._inside(data)[name]
        return ListPage(_nodes(connection), _next_cursor(connection))

    def completed(self, record: Json) -> Json | None:
        try:
            if "/discussions/" in record["url"]:
                self._extend(record, "comments", "DiscussionComments")
                for comment in _nodes(record["comments"]):
                    self._extend(comment, "replies", "Replies")
            else:
                self._extend(record, "comments", "IssueComments")
                self._extend(record, "timelineItems", "IssueEvents")
                _drop_withdrawn_duplicates(record)
        except _VanishedError:
            return None
        return record if _is_private(record) else dict(_without_private_parts(record))

    def thread(self, number: int, section: str) -> Json | None:
        # An issue keeps its number when it is turned into a discussion.
        for field in ("discussion",) if section == "discussions" else ("issue", "discussion"):
            data = self._endpoint.ask(field.title(), **self._named, number=number)
            if record := self._inside(data)[field]:
                return self.completed(record)
        return None

    def answers(self) -> Iterator[tuple[int, dict[int, str]]]:
        cursor = None
        while True:
            data = self._endpoint.ask_page("Answers", _ITEMS_AT_ONCE, **self._named, after=cursor)
            page = self._inside(data)["discussions"]
            answered = (node for node in _nodes(page) if node.get("answer"))
            yield page.get("totalCount", -1), {n["number"]: n["answer"]["id"] for n in answered}
            if not (cursor := _next_cursor(page)):
                return

    def _inside(self, data: Json) -> Json:
        if data["repository"] is None:
            raise MissingError(
                f"There is no repository {self._place.repository} that this token may read."
                " Check its name and the token's access."
            )
        return dict(data["repository"])

    def _extend(self, owner: Json, field: str, query: str) -> None:
        """Fetch the further pages of one of the owner's connections into it."""
        connection = owner.get(field)
        while connection and (cursor := _next_cursor(connection)):
            node = self._endpoint.ask_page(query, _ITEMS_AT_ONCE, id=owner["id"], after=cursor)
            if node["node"] is None:
                raise _VanishedError
            more = node["node"][field]
            if _next_cursor(more) == cursor:
                raise FetchError(f"GitHub gives the same page of {field} again and again.")
            connection["nodes"] += more["nodes"]
            connection["pageInfo"] = more["pageInfo"]


def _nodes(connection: Json) -> list[Json]:
    return [node for node in connection["nodes"] if node]


def _next_cursor(connection: Json) -> str | None:
    paging = connection.get("pageInfo") or {}
    return str(paging["endCursor"]) if paging.get("hasNextPage") else None


def _drop_withdrawn_duplicates(issue: Json) -> None:
    kept: list[Json] = []
    for event in _nodes(issue.get("timelineItems") or {"nodes": []}):
        if event.get("__typename") == _UNMARKED:
            kept = [earlier for earlier in kept if earlier.get("__typename") != _MARKED]
        kept.append(event)
    issue["timelineItems"] = {"nodes": kept}


def _is_private(node: Json) -> bool:
    return bool((node.get("repository") or {}).get("isPrivate"))


def _without_private_parts(value: Any) -> Any:
    """A token sees mentions from private repositories, which a public thread must not carry."""
    if isinstance(value, list):
        return [_without_private_parts(item) for item in value]
    if not isinstance(value, dict):
        return value
    return None if _is_private(value) else {k: _without_private_parts(v) for k, v in value.items()}
