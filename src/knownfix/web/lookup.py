"""The paste box and its answers, as a page and as JSON, with the JSON's description."""

import json
import re
import sqlite3
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache, partial
from importlib.metadata import version
from typing import Any
from urllib.parse import parse_qsl
from zlib import crc32

from datasette import Request, Response

from knownfix.exceptions import InputError
from knownfix.knowledge_base import DEFAULT_LIMIT, KnowledgeBase
from knownfix.markup.charset import decode
from knownfix.model.answer import Answer, Json, Verdict
from knownfix.store.derived import signature_id
from knownfix.store.queries.pages import (
    Heading,
    load_heading,
    load_licences,
    load_signature,
    source_names,
)
from knownfix.store.threads import find_thread
from knownfix.web.permalinks import CUT_SHORT, MOST_RESULTS, as_seen, to_share
from knownfix.web.readers import Reader
from knownfix.web.site import RefusedRequestError, Site, status_of

_LONG_BODY = 50_000  # a body above this size waits in the slow queue

# A form can spell each byte with three, and a 2 MB log must still fit.
MOST_MEGABYTES = 8

_LONGEST_SHOWN = 100_000  # a browser takes seconds to lay out a box with a megabyte in it
_MOST_FIELDS = 50
_YES = ("1", "true", "on", "yes")
_NO = ("", "0", "false", "off", "no", "none")

_TEXT = {"type": "string"}
_FIELDS: dict[str, Json] = {
    "text": _TEXT | {"description": "The error, the log or a few words."},
    "limit": {
        "type": "integer",
        "minimum": 1,
        "maximum": MOST_RESULTS,
        "default": DEFAULT_LIMIT,
        "description": "How many threads.",
    },
    "source": _TEXT | {"description": "Only this forum, repository or list."},
    "fixed": {"type": "boolean", "description": "Only threads with a known fix."},
    "after": _TEXT | {"description": "Only threads opened on or after this date."},
    "before": _TEXT | {"description": "Only threads opened before this date."},
    "have": {"type": "array", "items": _TEXT, "description": "Your versions, as NAME=VERSION."},
    "error": _TEXT | {"description": "The signature of the one error of the text to search for."},
}
_FAILURES = {
    "400": "A field is missing or wrong, or the body is not a JSON object.",
    "403": "The visitor may not see this site.",
    "413": f"The body is over {MOST_MEGABYTES} MB.",
    "500": "A bug in knownfix.",
    "503": "The database cannot be read, or the site is being updated.",
}


@dataclass(frozen=True, slots=True, kw_only=True)
class Question:
    text: str = ""
    limit: int = DEFAULT_LIMIT
    source: str = ""
    fixed: bool = False
    before: str = ""
    after: str = ""
    have: tuple[str, ...] = ()  # each is NAME=VERSION
    error: str = ""  # the signature of the error that the visitor picked from the text
    seen: str = ""  # the threads of a shared link: see `permalinks.py`
    check: str = ""  # a shared link's checksum

    @property
    def is_filtered(self) -> bool:
        return bool(self.source or self.fixed or self.before or self.after)

    @property
    def is_long(self) -> bool:
        """Whether the form carries the text back unseen, as its field `log`."""
        return len(self.text) > _LONGEST_SHOWN

    @property
    def checksum(self) -> str:
        """It tells whether the form came back with the text that an error was picked from."""
        return f"{crc32(''.join(self.text.split()).encode()):x}"

    def look_up_in(self, known: KnowledgeBase) -> Answer:
        return known.similar(
            self.text,
            limit=self.limit,
            source=self.source,
            fixed=self.fixed,
            before=self.before,
            after=self.after,
            have=self.have,
            error=self.error,
        )

    def as_link(self) -> dict[str, str]:
        """A shared link's arguments. Their checksum comes first, so that a cut shows."""
        arguments = {name: getattr(self, name) for name in ("text", "source", "after", "before")}
        arguments |= {"fixed": "1" * self.fixed, "have": ",".join(self.have), "seen": self.seen}
        return {"check": f"{crc32(json.dumps(arguments).encode()):08x}", **arguments}


async def lookup_page(site: Site, request: Request) -> Response:
    try:
        body = await _read_body(request)
        shown = await site.readers.run(
            partial(_look_up, request, body), slow=len(body) > _LONG_BODY
        )
    except InputError as problem:
        shown = await site.readers.run(partial(_home, Question(), problem))
    status = status_of(shown["problem"]) if shown.get("problem") else 200
    return await site.page(request, "results" if "answer" in shown else "home", status, **shown)


async def lookup_json(site: Site, request: Request) -> Response:
    body = await _read_body(request)
    answer = await site.readers.run(
        lambda reader: _from_json(request, body).look_up_in(reader.known),
        slow=len(body) > _LONG_BODY,
    )
    return Response.json({"id": None} | answer.to_json())


def _look_up(request: Request, body: bytes, reader: Reader) -> dict[str, Any]:
    question, conn = _from_form(request, body), reader.conn
    if question.check and question.check != question.as_link()["check"]:
        return _home(question, InputError(CUT_SHORT), reader)
    if not question.text.strip():
        blank = replace(question, text="")
        return _home(blank, None, reader) | {"was_empty": request.method == "POST"}
    try:
        answer, gone = question.look_up_in(reader.known), 0
        if question.seen:
            answer, gone = as_seen(conn, question.seen, answer, question.before)
    except InputError as problem:
        return _home(question, problem, reader)  # a mistyped filter must not lose the paste
    picked = answer.errors[0] if answer.errors else None
    return {
        "question": question,
        "answer": answer,
        "gone": gone,
        "stored": picked and load_signature(conn, signature_id(picked.signature)),
        "shared": question if question.seen else _shared(conn, question, answer),
        "advising": _advice_threads(conn, answer),
        "more": _next_limit(question, answer),
        "is_cut": len(answer.results) == MOST_RESULTS,
        "source_names": source_names(conn),
        "licences": load_licences(conn),
    }


def _home(question: Question, problem: InputError | None, reader: Reader) -> dict[str, Any]:
    return {
        "question": replace(question, error=""),
        "problem": problem,
        "overview": reader.overview(),
        "source_names": source_names(reader.conn),
        "licences": load_licences(reader.conn),
    }


def _shared(conn: sqlite3.Connection, question: Question, answer: Answer) -> Question | None:
    text, seen = to_share(conn, question.text, answer)
    return replace(question, text=text, seen=seen, error="") if text else None


def _advice_threads(conn: sqlite3.Connection, answer: Answer) -> dict[str, Heading | None]:
    """The threads that give the advice, by their addresses."""
    urls = (url for advice in answer.advice for url in advice.threads)
    return {url: load_heading(conn, find_thread(conn, url) or 0) for url in urls}


def _next_limit(question: Question, answer: Answer) -> int | None:
    is_full = len(answer.results) == question.limit < MOST_RESULTS
    return min(question.limit * 3, MOST_RESULTS) if is_full and not question.seen else None


async def _read_body(request: Request) -> bytes:
    """The body, refused as soon as its header or its bytes so far show that it is too large."""
    if request.method != "POST":
        return b""
    declared = request.headers.get("content-length", "")
    _check_size(int(declared[:20]) if declared.isdecimal() else 0)
    body, is_more = bytearray(), True
    while is_more:
        message = await request.receive()
        body += message.get("body", b"")
        _check_size(len(body))
        is_more = message.get("more_body", False)
    return bytes(body)


def _from_form(request: Request, body: bytes) -> Question:
    if request.headers.get("content-type", "").lower().startswith(("multipart", "application/j")):
        raise RefusedRequestError(415, "Post a URL-encoded form here, or JSON to /-/similar.json.")
    try:
        fields = parse_qsl(decode(body), max_num_fields=_MOST_FIELDS)
    except ValueError:
        raise InputError("The form has too many fields: is its text URL-encoded?") from None
    # Of two fields with one name the last counts, and a clicked button comes after the form's own.
    posted: dict[str, Any] = dict(fields)
    if have := [value for name, value in fields if name == "have"]:
        posted["have"] = have
    if "log" in posted and not posted.get("text", "").strip():
        posted["text"] = posted["log"]
    question = _question(request, posted)
    if posted.get("checksum", question.checksum) != question.checksum:
        question = replace(question, error="")
    if "unfiltered" in posted:
        return replace(question, source="", fixed=False, before="", after="")
    return question


def _from_json(request: Request, body: bytes) -> Question:
    try:
        fields = json.loads(decode(body)) if body else {}
    except (ValueError, RecursionError):
        fields = None
    if not isinstance(fields, dict):
        raise InputError('The body must be a JSON object, such as {"text": "your error"}.')
    question = _question(request, fields)
    if not question.text.strip():
        raise InputError('Give the error or the log as "text".')
    return question


def _check_size(size: int) -> None:
    if size > MOST_MEGABYTES << 20:
        raise RefusedRequestError(
            413, f"That is over {MOST_MEGABYTES} MB once encoded: send the part around the failure."
        )


def _question(request: Request, posted: Mapping[str, Any]) -> Question:
    fields = {name: request.args[name] for name in request.args}
    fields |= {"have": request.args.getlist("have"), **posted}
    return Question(
        text=_text(fields, "text"),
        limit=_limit(fields.get("limit")),
        source=_text(fields, "source").strip(),
        fixed=_is_yes(fields.get("fixed")),
        before=_text(fields, "before").strip(),
        after=_text(fields, "after").strip(),
        have=_versions(fields["have"]),
        error=_text(fields, "error"),
        seen=_text(fields, "seen") if fields.get("check") else "",
        check=_text(fields, "check"),
    )


def _text(fields: Mapping[str, Any], name: str) -> str:
    value = fields.get(name)
    if not isinstance(value, str | None):
        raise InputError(f'"{name}" must be a string.')
    # JSON can spell half of a surrogate pair, which nothing can print.
    return (value or "").encode(errors="replace").decode()


def _versions(value: object) -> tuple[str, ...]:
    """From an object, a list, or a text with commas between them."""
    if isinstance(value, dict):
        value = [f"{name}={version}" for name, version in value.items()]
    entries = value if isinstance(value, list) else [value]
    text = ",".join(_text({"have": entry}, "have") for entry in entries)
    return tuple(filter(None, map(str.strip, re.split("[,;]", text))))


def _limit(value: object) -> int:
    if value in (None, ""):
        return DEFAULT_LIMIT
    digits = str(value).strip()
    if not (digits.isdecimal() and len(digits) < 10 and 1 <= int(digits) <= MOST_RESULTS):
        raise InputError(f'"limit" must be a whole number from 1 to {MOST_RESULTS}.')
    return int(digits)


def _is_yes(value: object) -> bool:
    word = str(value).strip().lower()
    if word not in _YES + _NO:
        raise InputError('"fixed" must be true or false.')
    return word in _YES


async def openapi_json(site: Site, request: Request) -> Response:
    """The JSON routes, described in OpenAPI. The answer's schema comes from its types."""
    return Response.json(
        {
            "openapi": "3.1.0",
            "info": {"title": site.title, "version": version("knownfix")},
            "servers": [{"url": site.datasette.urls.instance().rstrip("/") or "/"}],
            "paths": {
                "/-/similar.json": _lookup_operations(),
                "/-/thread.json": {"get": _thread_operation()},
            },
            "components": {"schemas": _schemas()},
        }
    )


def _lookup_operations() -> Json:
    responses = _responses("The verdict, the advice and the threads.", "Answer")
    return {
        "post": {
            "operationId": "findFix",
            "summary": "Find what to do about an error, and the threads that match it.",
            "requestBody": {"required": True, **_json_content("Question")},
            "responses": responses,
        },
        "get": {
            "operationId": "findFixByQuery",
            "summary": "The same, for a short text that may be logged.",
            "parameters": [
                {"name": name, "in": "query", "required": name == "text", "schema": schema}
                for name, schema in _FIELDS.items()
            ],
            "responses": responses,
        },
    }


def _thread_operation() -> Json:
    return {
        "operationId": "readThread",
        "summary": "Read one thread, by the `url` of a result.",
        "parameters": [{"name": "url", "in": "query", "required": True, "schema": _TEXT}],
        "responses": _responses("The thread, as `knownfix show --json` prints it.", "Thread"),
    }


def _responses(description: str, schema: str) -> Json:
    failures = {
        status: {"description": cause, **_json_content("Failure")}
        for status, cause in _FAILURES.items()
    }
    return {"200": {"description": description, **_json_content(schema)}, **failures}


def _json_content(schema: str) -> Json:
    return {"content": {"application/json": {"schema": {"$ref": f"#/components/schemas/{schema}"}}}}


@cache
def _schemas() -> Json:
    from pydantic import TypeAdapter

    answer = TypeAdapter(Answer).json_schema(ref_template="#/components/schemas/{model}")
    schemas: Json = answer.pop("$defs") | {"Answer": answer}
    # Where the JSON differs from the types' fields.
    answer["properties"] |= {"id": {"type": "null"}, "verdict": TypeAdapter(Verdict).json_schema()}
    for name in ("Fix", "Advice"):
        schemas[name]["properties"]["known"] = {"type": "boolean"}
    del schemas["Error"]["properties"]["context"]
    failure = {"ok": {"const": False}, "error": _TEXT, "status": {"type": "integer"}}
    schemas["Failure"] = {"type": "object", "properties": failure}
    for schema in schemas.values():
        schema["required"] = list(schema["properties"])
    schemas["Thread"] = {"type": "object", "required": ["url", "title", "posts", "errors", "fixes"]}
    return schemas | {"Question": {"type": "object", "properties": _FIELDS, "required": ["text"]}}
