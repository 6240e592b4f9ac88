"""Asking a published site, while telling it as little as possible."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, is_dataclass, replace
from operator import attrgetter
from types import NoneType, UnionType
from typing import Any, Literal, Self, TypeVar, get_args, get_origin, get_type_hints
from urllib.parse import urlencode

import httpx

from knownfix.exceptions import FetchError
from knownfix.http.transport import Request, Response, exchange, open_connections
from knownfix.http.urls import fit_to_show, origin, site_address
from knownfix.model.answer import MOST_ADVICE, Advice, Answer, Json, Match, Result
from knownfix.model.error import Error
from knownfix.privacy import cleaned, public_answer
from knownfix.search.installed import Have, Installed
from knownfix.search.query import read_query

MOST_ERRORS = 10

_ROUTE = "/-/similar.json"
_THREAD_ROUTE = "/-/thread.json"
_HEADERS = {"Accept": "application/json"}  # without it, a site answers as for 0.1.0
_NO_SUCH_ROUTE = (404, 405, 501)
_WAIT_SECONDS = 20
_MOST_BYTES = 8 << 20
_QUOTED_CHARACTERS = 300
# Rough stand-ins, for a site that gives no chance.
_CHANCES: dict[Match, float] = {"same": 0.8, "similar": 0.2, "related": 0.05}
_SHARED_FIELDS = ("chance", "title", "source", "asked", "line", "private")

Read = TypeVar("Read")


# What a thread's JSON must hold at least.
@dataclass
class _Post:
    url: str
    number: int
    author: str
    created_at: str
    text: str


@dataclass
class _Fix:
    url: str
    known: bool


@dataclass
class _Thread:
    url: str
    title: str
    posts: tuple[_Post, ...]
    fixes: tuple[_Fix, ...]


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
            response, _read_answer, "does not answer as a knownfix site: check the address"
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
        """Once, and to this address only: somebody is waiting, and chose where their errors go."""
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
            except (TypeError, RecursionError, OverflowError):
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


def _excerpt(errors: Sequence[Error]) -> str:
    """The errors with their backtraces, in the order of the log, so that they rank as there."""
    in_order = sorted(errors, key=attrgetter("line_number"))
    # A context cuts long lines short, and a message that is cut short has another signature.
    passages = (error.context if error.line in error.context else error.line for error in in_order)
    text = "\n\n".join(dict.fromkeys(passages))
    return cleaned(text.encode(errors="replace").decode())


def _with_own_errors(answer: Answer, errors: Sequence[Error]) -> Answer:
    """The site numbered the lines of the excerpt, and the user needs those of the log."""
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
    _checked(_Thread, body)
    return body


def _read_answer(body: Json) -> Answer:
    answer: Answer = _checked(Answer, body)
    if "verdict" not in body:
        results = sorted(map(_judged, answer.results), key=lambda result: not result.offered)
        answer = replace(answer, results=tuple(results))
    return answer if "advice" in body else replace(answer, advice=_advice_in(answer.offered))


def _advice_in(results: Sequence[Result]) -> tuple[Advice, ...]:
    """A site of 0.2.0 or earlier gives a reply for each thread, and no advice."""
    advice = (
        Advice(
            **asdict(result.reply),
            **{name: getattr(result, name) for name in _SHARED_FIELDS},
            threads=(result.url, *result.same_fix),
            confirmed_in=(result.url, *result.same_fix) if result.is_fixed else (),
            likely=True,
        )
        for result in sorted(results, key=lambda result: not result.is_fixed)
        if result.reply
    )
    return tuple(advice)[:MOST_ADVICE]


def _judged(result: Result) -> Result:
    """A result of 0.1.0, which offered any look-alike and called any guess a fix."""
    reply = None if not result.fix or result.fix.is_weak else result.fix
    return replace(
        result,
        chance=_CHANCES[result.match],
        offered=result.match == "same",
        fix=reply if reply and reply.is_known else None,
        suggestion=reply if reply and not reply.is_known else None,
    )


def _checked(kind: Any, value: Any) -> Any:
    """A JSON value as the type that a field declares. Raises `TypeError` if it is another."""
    form, parts = get_origin(kind), get_args(kind)
    if form is UnionType:
        return None if value is None and NoneType in parts else _checked(parts[0], value)
    if form is tuple and isinstance(value, list):
        return tuple(_checked(parts[0], item) for item in value)
    if form is Mapping and isinstance(value, dict):
        return {name: _checked(parts[1], item) for name, item in value.items()}
    if is_dataclass(kind) and isinstance(kind, type) and isinstance(value, dict):
        # Fields that a later release has added are passed over.
        hints = get_type_hints(kind)
        return kind(**{name: _checked(hints[name], value[name]) for name in hints.keys() & value})
    if form is Literal:
        fits = value in parts
    elif kind is float:
        fits = type(value) in (int, float) and math.isfinite(value)
    else:
        fits = type(value) is kind
    if not fits:
        raise TypeError(kind)
    return value


def _quoted(words: object) -> str:
    return " ".join(str(words).split())[:_QUOTED_CHARACTERS]
