"""Asking a published site, while telling it as little as possible."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from operator import attrgetter
from typing import Self, TypeVar
from urllib.parse import urlencode

import httpx
from pydantic import BaseModel, StrictBool, StrictInt, StrictStr, ValidationError

from knownfix.exceptions import FetchError
from knownfix.http.transport import Request, Response, exchange, open_connections
from knownfix.http.urls import fit_to_show, origin, site_address
from knownfix.model.answer import Answer, Json
from knownfix.model.error import Error
from knownfix.privacy import cleaned, public_answer
from knownfix.search.installed import Have, Installed
from knownfix.search.query import read_query

MOST_ERRORS = 10

_ROUTE = "/-/similar.json"
_THREAD_ROUTE = "/-/thread.json"
_HEADERS = {"Accept": "application/json"}
_NO_SUCH_ROUTE = (404, 405, 501)
_WAIT_SECONDS = 20
_MOST_BYTES = 8 << 20
_QUOTED_CHARACTERS = 300

Read = TypeVar("Read")


class _AnswerReply(BaseModel, allow_inf_nan=False):
    """Fields that a later release has added are passed over."""

    answer: Answer


class _Post(BaseModel):
    url: StrictStr
    number: StrictInt
    author: StrictStr
    created_at: StrictStr
    text: StrictStr


class _Fix(BaseModel):
    url: StrictStr
    known: StrictBool


class _Thread(BaseModel):
    """What a thread's JSON must hold at least."""

    url: StrictStr
    title: StrictStr
    posts: list[_Post]
    fixes: list[_Fix]


class RemoteSite:
    """A site that answers as a `KnowledgeBase` does."""

    def __init__(self, site: str) -> None:
        self._site = site_address(site, "--url")
        self._name = fit_to_show(self._site)
        self._connections = open_connections(None)
        self._connections.timeout = httpx.Timeout(_WAIT_SECONDS)

    def similar(
        self,
        text: str | Iterable[str],
        *,
        have: Have = None,
        public: bool = False,
        **options: object,
    ) -> Answer:
        """The site's answer to the text's errors. With none, nothing is sent and it is empty.

        The user's versions are compared here, so the site never learns them.
        """
        installed = Installed(have)
        query = read_query(text)
        if not (errors := query.errors[:MOST_ERRORS]):
            return Answer(errors=(), results=())
        given = {name: value for name, value in options.items() if value not in (None, "")}
        response = self._send(_ROUTE, {"text": _excerpt(errors), **given})
        answer = self._read(
            response, self._read_answer, "does not answer as a knownfix site: check the address"
        )
        answer = installed.applied_to(_with_own_errors(answer, errors), query.environment)
        return public_answer(answer) if public else answer

    def thread(self, url: str) -> Json:
        response = self._send(f"{_THREAD_ROUTE}?{urlencode({'url': url}, errors='replace')}")
        return self._read(response, _read_thread, "gives no threads: `knownfix pull` it instead")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._connections.close()

    def _send(self, route: str, question: Json | None = None) -> Response:
        """No retry and no redirect: the user is waiting, and chose where their errors go."""
        request = Request(self._site + route, _HEADERS, json=question, max_bytes=_MOST_BYTES)
        try:
            return exchange(self._connections, request)
        except httpx.TimeoutException:
            raise FetchError(f"{self._name} did not answer in time: try again later.") from None
        except httpx.RequestError as error:
            reason = _quoted(error).rstrip(".")
            raise FetchError(f"{self._name} cannot be reached ({reason}).") from None

    def _read(self, response: Response, reader: Callable[[Json], Read], if_foreign: str) -> Read:
        body = response.fields()
        if response.status == 200:
            try:
                return reader(body)
            except ValidationError:
                pass
        elif 300 <= response.status < 400 and origin(
            target := response.headers.get("location", "")
        ):
            moved = fit_to_show(target).partition("/-/")[0]
            raise FetchError(f"{self._name} redirects to {moved}: if you trust it, ask there.")
        elif response.status not in _NO_SUCH_ROUTE:
            reason = _quoted(body.get("error") or f"HTTP {response.status}.")
            raise FetchError(f"{self._name} refused the lookup: {reason}")
        raise FetchError(f"{self._name} {if_foreign}.")

    def _read_answer(self, body: Json) -> Answer:
        if "results" in body and "advice" not in body:
            raise FetchError(
                f"{self._name} runs an older knownfix: ask its maintainers to upgrade it,"
                " or `knownfix pull` it instead."
            )
        return _AnswerReply.model_validate({"answer": body}).answer


def _excerpt(errors: Sequence[Error]) -> str:
    """The errors with their backtraces, in the order of the log, so that they rank as there."""
    in_order = sorted(errors, key=attrgetter("line_number"))
    # A context cuts long lines short, and a message that is cut short has another signature.
    passages = (error.context if error.line in error.context else error.line for error in in_order)
    text = "\n\n".join(dict.fromkeys(passages))
    return cleaned(text.encode(errors="replace").decode())


def _with_own_errors(answer: Answer, errors: Sequence[Error]) -> Answer:
    """Put back the log's own lines and line numbers, since the site saw only an excerpt."""
    own = {error.signature: error for error in errors}
    listed = tuple(own.get(error.signature, error) for error in answer.errors or errors)
    lines = {sent.line: mine.line for sent, mine in zip(answer.errors, listed, strict=False)}
    return replace(
        answer,
        errors=listed,
        advice=tuple(replace(one, asked=lines.get(one.asked, one.asked)) for one in answer.advice),
        results=tuple(replace(r, asked=lines.get(r.asked, r.asked)) for r in answer.results),
    )


def _read_thread(body: Json) -> Json:
    _Thread.model_validate(body)
    return body


def _quoted(words: object) -> str:
    return " ".join(str(words).split())[:_QUOTED_CHARACTERS]
