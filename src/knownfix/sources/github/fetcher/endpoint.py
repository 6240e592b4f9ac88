"""Asking GitHub's GraphQL endpoint, which reports most failures under HTTP 200."""

from knownfix.exceptions import FetchError
from knownfix.http.client import ATTEMPTS, Http
from knownfix.http.origins import Key, host_of
from knownfix.http.response import RefusedError, Response, UnavailableError
from knownfix.model.answer import Json
from knownfix.sources.github.fetcher.queries import document

# These can lead into repositories and projects that the token may not see.
_OUTWARD_FIELDS = {"closer", "source", "canonical", "duplicateOf", "closedByPullRequestsReferences"}
_DENIED = ("FORBIDDEN", "INSUFFICIENT_SCOPES")
_UNKNOWN_TO_SERVER = ("undefinedField", "argumentNotAccepted")
_PAGES_BEFORE_GROWING = 5


class TokenError(RefusedError):
    wording = (
        "{host} refused the token: {summary}. Check that it has not expired, and that it may"
        " read this repository's Issues, Discussions, Pull requests and Contents."
    )


class Endpoint:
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


class IncompleteError(UnavailableError):
    """GitHub gave up on a query, or on the part of it that is not in `data`."""

    def __init__(self, message: str, data: Json) -> None:
        super().__init__(message)
        self.data = data


def _is_harmless(error: Json) -> bool:
    path = error.get("path") or []
    is_one_event = "timelineItems" in path[:-2]  # such as a mention from a repository behind SSO
    if is_one_event or _OUTWARD_FIELDS.intersection(path):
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
