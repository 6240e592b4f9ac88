"""Issues and Discussions through GraphQL, which needs a token."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from knownfix.http.response import UnavailableError
from knownfix.model.answer import Json
from knownfix.sources.failures import LOCAL_FAILURES
from knownfix.sources.fetching import MissingError
from knownfix.sources.github.fetcher.api import (
    CommentsMissingError,
    EventsMissingError,
    ListPage,
    Repository,
    section_of,
    updated_at,
)
from knownfix.sources.github.fetcher.endpoint import Endpoint, IncompleteError
from knownfix.sources.github.fetcher.urls import RepositoryUrl

_THREADS_AT_ONCE = 25
_ITEMS_AT_ONCE = 100
_MARKED, _UNMARKED = "MarkedAsDuplicateEvent", "UnmarkedAsDuplicateEvent"


class _VanishedError(Exception):
    """Something was deleted between two pages of its comments."""


class GraphQL:
    threads_at_once = _THREADS_AT_ONCE

    def __init__(self, url: RepositoryUrl, endpoint: Endpoint) -> None:
        self._url = url
        self._endpoint = endpoint
        self._named: Json = dict(zip(("owner", "name"), url.repository.split("/"), strict=True))

    def repository(self) -> Repository:
        facts = self._inside(self._endpoint.ask("Repository", **self._named))
        switches = {"issues": "hasIssuesEnabled", "discussions": "hasDiscussionsEnabled"}
        sections = tuple(name for name, switch in switches.items() if facts.get(switch, True))
        switched_off = tuple(name for name in switches if name not in sections)
        return Repository(sections, sections, bool(facts.get("isPrivate")), switched_off)

    def check(self) -> None:
        self.repository()

    def is_closed(self) -> bool:
        return self._endpoint.ask("Repository", **self._named)["repository"] is None

    def has_requests_to_spare(self) -> bool:
        return True

    def by_ids(self, ids: Sequence[str], section: str) -> list[Json]:
        records = []
        with suppress(*LOCAL_FAILURES):  # then each is asked for by its number
            records = _nodes(self._endpoint.ask(f"{section.title()}ById", attempts=1, ids=ids))
            self._count_reactions(records if section == "issues" else [])
        return records

    def page(self, name: str, cursor: str | None, since: str) -> ListPage:
        # No `filterBy`: GitHub can answer a filtered list from a search index that lags behind.
        try:
            data = self._endpoint.ask_page(
                name.title(), _THREADS_AT_ONCE, attempts=1, **self._named, after=cursor
            )
        except UnavailableError:
            return self._page_of_numbers(name, cursor)
        connection = self._inside(data)[name]
        if None in (records := connection["nodes"]):
            return self._page_of_numbers(name, cursor)
        if name == "issues":
            with suppress(*LOCAL_FAILURES):  # then `completed` asks for each issue's own
                self._count_reactions([r for r in records if updated_at(r) >= since])
        return ListPage(records, _next_cursor(connection))

    def completed(self, record: Json) -> Json | None:
        if "id" not in record:  # from a page of numbers
            return self.thread(record["number"], section_of(record))
        try:
            if section_of(record) == "discussions":
                self._extend(record, "comments", "DiscussionComments")
                for comment in _nodes(record["comments"]):
                    self._extend(comment, "replies", "Replies")
            else:
                self._extend(record, "comments", "IssueComments")
                self._count_reactions([record])
                self._complete_events(record)
        except _VanishedError:
            return None
        return _fit_to_store(record)

    def thread(self, number: int, section: str) -> Json | None:
        # An issue keeps its number when it is turned into a discussion.
        record = self._issue(number) if section != "discussions" else None
        record = record or self._one("Discussion", "discussion", number)
        if record is None:
            return None
        if complete := self.completed(record):
            return complete
        raise CommentsMissingError

    def answers(self) -> Iterator[tuple[int, dict[int, str]]]:
        cursor = None
        while True:
            data = self._endpoint.ask_page("Answers", _ITEMS_AT_ONCE, **self._named, after=cursor)
            page = self._inside(data)["discussions"]
            answered = (node for node in _nodes(page) if node.get("answer"))
            yield page.get("totalCount", -1), {n["number"]: n["answer"]["id"] for n in answered}
            if not (cursor := _next_cursor(page)):
                return

    def _page_of_numbers(self, name: str, cursor: str | None) -> ListPage:
        """A page that says only which threads it has, so that each can fail by itself."""
        query = f"{name.title().removesuffix('s')}Numbers"
        try:
            data = self._endpoint.ask(query, **self._named, size=_THREADS_AT_ONCE, after=cursor)
        except IncompleteError as error:
            data = error.data
            if not (data.get("repository") or {}).get(name):
                raise
        connection = self._inside(data)[name]
        return ListPage(_nodes(connection), _next_cursor(connection), None in connection["nodes"])

    def _issue(self, number: int) -> Json | None:
        try:
            return self._one("Issue", "issue", number)
        except LOCAL_FAILURES as error:
            record = self._one("IssueWithoutEvents", "issue", number)
            if record and (complete := self.completed(record)):
                raise EventsMissingError(complete, error) from None
            raise

    def _one(self, query: str, field: str, number: int) -> Json | None:
        data = self._endpoint.ask(query, **self._named, number=number)
        record: Json | None = self._inside(data)[field]
        return record

    def _complete_events(self, issue: Json) -> None:
        try:
            self._extend(issue, "timelineItems", "IssueEvents")
        except LOCAL_FAILURES as error:
            without_events = issue | {"timelineItems": None}
            raise EventsMissingError(_fit_to_store(without_events), error) from None
        _drop_withdrawn_duplicates(issue)

    def _count_reactions(self, issues: Sequence[Json]) -> None:
        """Fill in how many reacted to each comment. A reaction that nobody gave has no date."""
        uncounted = [
            comment
            for issue in issues
            for comment in _nodes(issue["comments"])
            if any(group.get("createdAt") for group in comment.get("reactionGroups") or [])
        ]
        for start in range(0, len(uncounted), _ITEMS_AT_ONCE):
            comments = uncounted[start : start + _ITEMS_AT_ONCE]
            data = self._endpoint.ask("Reactions", ids=[comment["id"] for comment in comments])
            for comment, counted in zip(comments, data["nodes"], strict=True):
                comment["reactionGroups"] = (counted or {}).get("reactionGroups")

    def _inside(self, data: Json) -> Json:
        if data["repository"] is None:
            raise MissingError(
                f"There is no repository {self._url.repository} that this token may read."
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
                raise UnavailableError(f"GitHub gives the same page of {field} again and again.")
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


def _fit_to_store(record: Json) -> Json:
    return record if _is_private(record) else dict(_without_private_parts(record))


def _is_private(node: Json) -> bool:
    return bool((node.get("repository") or {}).get("isPrivate"))


def _without_private_parts(value: Any) -> Any:
    """A token sees mentions from private repositories, which a public thread must not carry."""
    if isinstance(value, list):
        return [_without_private_parts(item) for item in value]
    if not isinstance(value, dict):
        return value
    return None if _is_private(value) else {k: _without_private_parts(v) for k, v in value.items()}
