"""Issues and Discussions through GraphQL, which needs a token. See `queries.graphql`."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from importlib.resources import files
from typing import Any

from knownfix.exceptions import FetchError
from knownfix.http.client import ATTEMPTS, Http
from knownfix.http.transport import RefusedError, Response, UnavailableError
from knownfix.http.urls import Key, host_of
from knownfix.model.answer import Json
from knownfix.sources.fetcher import LOCAL_FAILURES, MissingError
from knownfix.sources.github.api import (
    CommentsMissingError,
    EventsMissingError,
    ListPage,
    Repository,
    RepositoryUrl,
    section_of,
    updated_at,
)
from knownfix.sources.github.fields import page_at

_THREADS_AT_ONCE = 25
_ITEMS_AT_ONCE = 100
_MARKED, _UNMARKED = "MarkedAsDuplicateEvent", "UnmarkedAsDuplicateEvent"

# These can lead into repositories and projects that the token may not see.
_EXTERNAL_FIELDS = {
    "closer",
    "source",
    "canonical",
    "duplicateOf",
    "closedByPullRequestsReferences",
}
_DENIED = ("FORBIDDEN", "INSUFFICIENT_SCOPES")
_UNKNOWN_TO_SERVER = ("undefinedField", "argumentNotAccepted")
_PAGES_BEFORE_GROWING = 5

DEFINITIONS = {
    name: text
    for text, name in re.findall(
        r"^((?:query|fragment) (\w+).*?)(?=\n\n|\Z)",
        files(__package__).joinpath("queries.graphql").read_text("utf-8"),
        re.MULTILINE | re.DOTALL,
    )
}


class _VanishedError(Exception):
    """Something was deleted between two pages of its comments."""


class TokenError(RefusedError):
    wording = (
        "{host} refused the token: {summary}. Check that it has not expired, and that it may"
        " read this repository's Issues, Discussions, Pull requests and Contents."
    )


class IncompleteError(UnavailableError):
    """GitHub gave up on a query, or on the part of it that is not in `data`."""

    def __init__(self, message: str, data: Json) -> None:
        super().__init__(message)
        self.data = data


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
        name = facts.get("nameWithOwner") or ""
        return Repository(sections, sections, bool(facts.get("isPrivate")), switched_off, name)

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
        return _storable(record)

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
        for page in self._pages("Answers", "discussions", _ITEMS_AT_ONCE):
            answered = (node for node in _nodes(page) if node.get("answer"))
            yield page.get("totalCount", -1), {n["number"]: n["answer"]["id"] for n in answered}

    def most_useful(self, name: str) -> Iterator[Json]:
        for page in self._pages(f"Useful{name.title()}", name, _THREADS_AT_ONCE):
            records = [record for record in _nodes(page) if _nodes(record["comments"])]
            if not records:
                return
            self._count_reactions(records if name == "issues" else [])
            yield from records

    def assignable(self) -> Iterator[str]:
        for page in self._pages("Assignable", "assignableUsers", _ITEMS_AT_ONCE):
            yield from (user["login"] for user in _nodes(page))

    def _pages(self, query: str, field: str, size: int) -> Iterator[Json]:
        """The pages of one of the repository's connections."""
        cursor = None
        while True:
            data = self._endpoint.ask_page(query, size, **self._named, after=cursor)
            yield (page := self._inside(data)[field])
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
            raise EventsMissingError(_storable(without_events), error) from None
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


def repository_of_discussions(organization: str, endpoint: Endpoint) -> str:
    """The repository that holds an organization's Discussions, which no field names."""
    cursor, words = None, f"org:{organization}"
    while True:
        page = endpoint.ask_page("DiscussionPlaces", _ITEMS_AT_ONCE, words=words, after=cursor)
        for found in _nodes(page["search"]):
            if (place := page_at(found["url"])) and place.is_of_organization:
                return str(found["repository"]["nameWithOwner"])
        if not (cursor := _next_cursor(page["search"])):
            raise MissingError(
                f"No Discussions of the organization {organization} were found."
                " Add the repository that holds them."
            )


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


def _storable(record: Json) -> Json:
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


class Endpoint:
    """Sends queries and checks their answers, since most failures come with HTTP 200."""

    def __init__(self, url: str, key: Key, http: Http) -> None:
        self._url = url
        self._key = key
        self._http = http
        self._is_old_server = False
        self._halvings = 0
        self._pages_since_halving = 0

    def ask_page(
        self, query: str, size: int, *, attempts: int = ATTEMPTS, **variables: object
    ) -> Json:
        """Ask for up to `size` items. GitHub gives up on a slow query, so then ask for fewer.

        `attempts` is how often to ask for a single item.
        """
        while (reduced := size >> self._halvings) > 1:
            try:
                data = self._ask(query, {**variables, "size": reduced}, attempts=1)
            except UnavailableError:
                self._halvings += 1
                self._pages_since_halving = 0
            else:
                break
        else:
            self._halvings, halvings = 0, self._halvings  # if this fails, size was not the cause
            data = self.ask(query, attempts=attempts, **variables, size=1)
            self._halvings = halvings
        self._pages_since_halving += 1
        if self._halvings and self._pages_since_halving % _PAGES_BEFORE_GROWING == 0:
            self._halvings -= 1
        return data

    def ask(self, query: str, *, attempts: int = ATTEMPTS, **variables: object) -> Json:
        """The whole answer, never a part of it. What does not exist is null in it."""
        try:
            return self._ask(query, variables, attempts)
        except IncompleteError:
            return self._ask(query, variables, attempts)

    def _ask(self, query: str, variables: Json, attempts: int) -> Json:
        response = self._post(query, variables, attempts)
        body = response.json()
        errors = [error for error in body.get("errors") or [] if not _is_harmless(error)]
        if not errors and body.get("data"):
            return dict(body["data"])
        if any(map(_is_unknown_field, errors)) and not self._is_old_server:
            self._is_old_server = True
            return self._ask(query, variables, attempts)
        raise _failure(response, errors)

    def _post(self, query: str, variables: Json, attempts: int) -> Response:
        text = document(query, for_old_server=self._is_old_server)
        payload = {"query": text, "variables": variables}
        try:
            return self._http.post(self._url, payload, key=self._key, attempts=attempts)
        except RefusedError as error:
            if type(error) is RefusedError and error.response.status in (401, 403):
                raise TokenError(error.response) from None
            raise


def _is_harmless(error: Json) -> bool:
    path = error.get("path") or []
    is_one_event = "timelineItems" in path[:-2]  # such as a mention from a repository behind SSO
    if is_one_event or _EXTERNAL_FIELDS.intersection(path):
        return error.get("type") in (*_DENIED, "NOT_FOUND")
    return error.get("type") == "NOT_FOUND" and len(path) <= 2


def _is_unknown_field(error: Json) -> bool:
    code = (error.get("extensions") or {}).get("code")
    return code in _UNKNOWN_TO_SERVER or "doesn't exist on type" in str(error.get("message"))


def _failure(response: Response, errors: list[Json]) -> FetchError:
    types = {error.get("type") for error in errors}
    sentence = f"{host_of(response.url)} could not answer a query: {response.summary()}."
    is_about_entries = all("nodes" in (error.get("path") or [])[:3] for error in errors)
    if types.intersection(_DENIED) and not is_about_entries:
        return TokenError(response)
    if "INVALID_CURSOR_ARGUMENTS" in types:
        return FetchError(sentence)
    if any(map(_is_unknown_field, errors)):
        return FetchError(f"{sentence} It may be too old; without a token, REST is used instead.")
    return IncompleteError(sentence, response.fields().get("data") or {})


@cache
def document(query: str, *, for_old_server: bool = False) -> str:
    """A query with just the fragments that it uses, since GitHub refuses an unused one."""
    names, parts = [query], []
    for name in names:
        parts.append(re.sub(r".*# newer" if for_old_server else " # newer", "", DEFINITIONS[name]))
        names += sorted({*re.findall(r"\.\.\.(\w+)", parts[-1])} - {*names})
    return "\n".join(parts)
