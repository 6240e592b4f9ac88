"""Issues through REST, for those who have no token."""

from collections.abc import Iterator, Sequence
from itertools import islice, takewhile
from urllib.parse import urlencode

from knownfix.exceptions import FetchError
from knownfix.http.client import Http
from knownfix.http.transport import NotFoundError, RefusedError, Response, UnavailableError
from knownfix.model.answer import Json
from knownfix.sources.fetcher import LOCAL_FAILURES, MissingError
from knownfix.sources.github.api import (
    CommentsMissingError,
    EventsMissingError,
    Host,
    ListPage,
    Repository,
    RepositoryUrl,
)

REST_LIST = "rest"

_HEADERS = {"Accept": "application/vnd.github+json", "X-GitHub-Api-Version": "2022-11-28"}
_RESERVED_REQUESTS = 15
_MOST_ASSIGNABLE = 300  # three of the hour's requests
_LISTING = {"state": "all", "sort": "updated", "direction": "desc", "per_page": 100}


class Rest:
    threads_at_once = 1

    def __init__(self, url: RepositoryUrl, host: Host, http: Http) -> None:
        self._url = url
        self.token_advice = host.token_advice
        self._http = http
        self._repository = f"{host.rest_url}/repos/{url.repository}"
        self._issues = f"{self._repository}/issues"
        self._requests_left: int | None = None

    def repository(self) -> Repository:
        return Repository((REST_LIST,), ("issues",), private=None)

    def check(self) -> None:
        self.page(REST_LIST, None, "")

    def is_closed(self) -> bool:
        try:
            self._get(self._repository)
        except RefusedError as error:  # a proxy's own page has no message
            return error.response.status in (401, 404) and "message" in error.response.fields()
        return False

    def has_requests_to_spare(self) -> bool:
        """Rechecks never wait for the next hour, nor take what the next sync needs."""
        return self._requests_left is None or self._requests_left > _RESERVED_REQUESTS

    def by_ids(self, ids: Sequence[str], section: str) -> list[Json]:
        return []

    def page(self, name: str, cursor: str | None, since: str) -> ListPage:
        """The cursor is the `Link` header's address: page numbers of our own would end in 422."""
        query = urlencode(_LISTING | ({"since": since} if since else {}))
        try:
            response = self._get(cursor or f"{self._issues}?{query}")
        except RefusedError as error:
            if error.response.status in (401, 404) and not cursor:
                raise MissingError(
                    f"There is no public repository {self._url.repository}."
                    f" {self.token_advice} if it is private."
                ) from None
            raise
        return ListPage(_records(response), response.next_url)

    def most_useful(self, name: str) -> Iterator[Json]:
        listed = self._each(f"{self._issues}?{urlencode(_LISTING | {'sort': 'comments'})}")
        with_comments = takewhile(lambda record: record["comments"], listed)
        return (record for record in with_comments if "pull_request" not in record)

    def assignable(self) -> Iterator[str]:
        users = self._each(f"{self._repository}/assignees?per_page=100")
        return (user["login"] for user in islice(users, _MOST_ASSIGNABLE))

    def completed(self, record: Json) -> Json | None:
        return self._completed(record, f"{self._issues}/{record['number']}")

    def thread(self, number: int, section: str) -> Json | None:
        if section == "discussions":
            raise MissingError(
                f"GitHub shows Discussions only with a token. {self.token_advice} first."
            )
        try:
            response = self._get(f"{self._issues}/{number}")
        except NotFoundError as error:
            _raise_unless_deleted(error)
            self._confirm_gone(number)
            return None
        # A transferred issue redirects, and its new number is another issue's in this repository.
        if complete := self._completed(response.json(), response.url):
            return complete
        raise CommentsMissingError

    def answers(self) -> Iterator[tuple[int, dict[int, str]]]:
        return iter(())

    def _confirm_gone(self, number: int) -> None:
        """A repository that has gone private answers 404 as well, and so may a failing server."""
        listed = [record["number"] for record in self.page(REST_LIST, None, "").records]
        if listed and not self._has_page(listed[0]):
            raise FetchError("GitHub lists issues, but has no page for them.")
        if self._has_page(number):
            raise UnavailableError("GitHub finds it only now and then.")

    def _has_page(self, number: int) -> bool:
        try:
            self._get(f"{self._issues}/{number}")
        except NotFoundError:
            return False
        return True

    def _completed(self, record: Json, issue: str) -> Json | None:
        if "pull_request" in record:
            return record
        # Requests are scarce. A timeline has the comments too, but only a closed issue needs it.
        try:
            timeline = self._all(f"{issue}/timeline") if record["state"] == "closed" else None
        except LOCAL_FAILURES as error:
            if without_events := self._with_comments(record, issue, None):
                raise EventsMissingError(without_events, error) from None
            return None
        return self._with_comments(record, issue, timeline)

    def _with_comments(self, record: Json, issue: str, timeline: list[Json] | None) -> Json | None:
        comments = [event for event in timeline or [] if event.get("event") == "commented"]
        if len(comments) < record["comments"]:
            if (fetched := self._all(f"{issue}/comments")) is None:
                return None
            comments = fetched
        return record | {"comments": len(comments), "comment_data": comments, "timeline": timeline}

    def _all(self, url: str) -> list[Json] | None:
        try:
            return [*self._each(f"{url}?per_page=100")]
        except NotFoundError as error:
            _raise_unless_deleted(error)
            return None

    def _each(self, url: str) -> Iterator[Json]:
        visited = set()
        next_url: str | None = url
        while next_url and next_url not in visited:
            visited.add(next_url)
            response = self._get(next_url)
            yield from _records(response)
            next_url = response.next_url

    def _get(self, url: str) -> Response:
        response = self._http.get(url, headers=_HEADERS, robots=False)
        if (left := response.headers.get("x-ratelimit-remaining", "")).isdecimal():
            self._requests_left = int(left)
        return response


def _records(response: Response) -> list[Json]:
    records = response.json()
    if not isinstance(records, list):
        raise UnavailableError(f"GitHub gave something other than a list: {response.summary()}.")
    return records


def _raise_unless_deleted(error: NotFoundError) -> None:
    """410 also means that this version of the API is retired, or that issues are turned off."""
    message = error.response.error_message().lower()
    if "version" in message or "disabled" in message:
        raise FetchError(f"GitHub refused the request: {error.response.summary()}.") from None
