"""The paste box and its answers, as a page and as JSON."""

import sqlite3
from dataclasses import replace
from functools import partial
from typing import Any

from datasette import Request, Response

from knownfix.exceptions import InputError
from knownfix.model.answer import Answer, Result
from knownfix.store.derived.errors import signature_id
from knownfix.store.queries.listings import Heading, load_heading, load_licences, source_names
from knownfix.store.queries.signatures import load_signature
from knownfix.store.threads.loading import find_thread
from knownfix.web.question import MOST_RESULTS, Question, from_form, from_json, read_body
from knownfix.web.readers import Reader
from knownfix.web.refusal import status_of
from knownfix.web.sharing import as_seen, to_share
from knownfix.web.site import Site

_LONG = 50_000  # a body above this size waits in the slow queue


async def lookup_page(site: Site, request: Request) -> Response:
    try:
        body = await read_body(request)
        shown = await site.readers.run(partial(_look_up, request, body), slow=len(body) > _LONG)
    except InputError as problem:
        shown = await site.readers.run(partial(_home, Question(), problem))
    status = status_of(shown["problem"]) if shown.get("problem") else 200
    return await site.page(request, "results" if "answer" in shown else "home", status, **shown)


async def lookup_json(site: Site, request: Request) -> Response:
    body = await read_body(request)
    answer = await site.readers.run(
        lambda reader: from_json(request, body).look_up_in(reader.known), slow=len(body) > _LONG
    )
    if _is_first_client(request):
        answer = replace(answer, results=tuple(map(_without_note_evidence, answer.results)))
    return Response.json({"id": None} | answer.to_json())


def _is_first_client(request: Request) -> bool:
    """Whether this is the `--url` of knownfix 0.1.0, the one release that asks for no type."""
    agent, accepted = (request.headers.get(name, "") for name in ("user-agent", "accept"))
    return bool(agent.startswith("knownfix/") and accepted == "*/*")


def _without_note_evidence(result: Result) -> Result:
    """That client refuses a whole answer if it does not know one kind of evidence in it."""
    if not (result.is_note and result.fix):
        return result
    return replace(result, fix=replace(result.fix, evidence="moderator"))


def _look_up(request: Request, body: bytes, reader: Reader) -> dict[str, Any]:
    question, conn = from_form(request, body), reader.conn
    if not question.text.strip():
        blank = replace(question, text="")
        return _home(blank, None, reader) | {"was_empty": request.method == "POST"}
    try:
        question.check_dates()
        answer, gone = question.look_up_in(reader.known), 0
        if question.seen:
            answer, gone = as_seen(conn, question.seen, answer)
    except InputError as problem:
        return _home(question, problem, reader)  # a mistyped filter must not lose the paste
    picked = answer.errors[0] if answer.errors else None
    return {
        "question": question,
        "answer": answer,
        "gone": gone,
        "stored": picked and load_signature(conn, signature_id(picked.signature)),
        "shared": question if question.seen else to_share(conn, question, answer),
        "advising": _advising_threads(conn, answer),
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


def _advising_threads(conn: sqlite3.Connection, answer: Answer) -> dict[str, Heading | None]:
    """The threads that give the advice, by their addresses."""
    urls = (url for advice in answer.advice for url in advice.threads)
    return {url: load_heading(conn, find_thread(conn, url) or 0) for url in urls}


def _next_limit(question: Question, answer: Answer) -> int | None:
    is_full = len(answer.results) == question.limit < MOST_RESULTS
    return min(question.limit * 3, MOST_RESULTS) if is_full and not question.seen else None
