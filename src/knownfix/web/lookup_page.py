"""The paste box and its answers, as a page and as JSON."""

from dataclasses import replace
from functools import partial
from typing import Any

from datasette import Request, Response

from knownfix.exceptions import InputError
from knownfix.extract.errors import find_errors
from knownfix.model.answer import Answer
from knownfix.model.error import Error
from knownfix.redaction import redacted
from knownfix.store.errors import signature_id
from knownfix.web.overview import load_licences, source_names
from knownfix.web.question import MOST_RESULTS, Question, from_form, from_json, read_body
from knownfix.web.readers import Reader
from knownfix.web.refusal import status_of
from knownfix.web.site import Site

# A text above this size is a log: it waits in the slow queue, and is not sent back whole.
_LONG = 50_000
_ERRORS_SENT_BACK = 10
_ERRORS_OFFERED = 30


async def lookup_page(site: Site, request: Request) -> Response:
    try:
        body = await read_body(request)
        shown = await site.readers.run(partial(_look_up, request, body), slow=len(body) > _LONG)
    except InputError as problem:
        shown = await site.readers.run(partial(_welcome, Question(), problem))
    status = status_of(shown["problem"]) if shown.get("problem") else 200
    return await site.page(request, "results" if "answer" in shown else "home", status, **shown)


async def lookup_json(site: Site, request: Request) -> Response:
    body = await read_body(request)
    answer = await site.readers.run(
        lambda reader: from_json(request, body).put_to(reader.known), slow=len(body) > _LONG
    )
    return Response.json({"id": None} | answer.to_json())


def _look_up(request: Request, body: bytes, reader: Reader) -> dict[str, Any]:
    question = from_form(request, body)
    if not question.text.strip():
        blank = replace(question, text="")
        return _welcome(blank, None, reader) | {"was_empty": request.method == "POST"}
    try:
        answer = question.put_to(reader.known)
    except InputError as problem:
        return _welcome(question, problem, reader)  # a mistyped filter must not lose the paste
    is_log = len(question.text) > _LONG
    reports = _reports(reader, answer.errors[0]) if answer.errors else 0
    return {
        "question": replace(question, text=_gist(question.text, answer)) if is_log else question,
        "is_log": is_log,
        "answer": answer,
        "reports": reports,
        "to_share": _to_share(answer.errors[0], is_stored=reports > 0) if answer.errors else "",
        "others": [(error, _text_for(error)) for error in answer.errors[1:_ERRORS_OFFERED]],
        "more": _next_limit(question, answer),
        "source_names": source_names(reader.conn),
        "licences": load_licences(reader.conn),
    }


def _welcome(question: Question, problem: InputError | None, reader: Reader) -> dict[str, Any]:
    return {
        "question": question,
        "problem": problem,
        "overview": reader.overview(),
        "source_names": source_names(reader.conn),
        "licences": load_licences(reader.conn),
    }


def _gist(log: str, answer: Answer) -> str:
    """What stands for a long log in the box, so that it can be searched with other filters."""
    errors = sorted(answer.errors[:_ERRORS_SENT_BACK], key=lambda error: error.line_number)
    return ("\n\n".join(dict.fromkeys(map(_text_for, errors))) or log)[:_LONG]


def _text_for(error: Error) -> str:
    """A text to search for this error by: its context, unless that was cut in the message."""
    signatures = [found.signature for found in find_errors(error.context)]
    return error.context if signatures[:1] == [error.signature] else error.line


def _reports(reader: Reader, error: Error) -> int:
    query = "SELECT thread_count FROM signatures WHERE id = ?"
    row = reader.conn.execute(query, [signature_id(error.signature)]).fetchone()
    return int(row[0]) if row else 0


def _to_share(error: Error, *, is_stored: bool) -> str:
    """The text of a link that finds this error again. Links get logged and passed around."""
    if is_stored:
        return error.signature
    signature = redacted(error.signature)
    # A signature has lost its label, and without one may not read as an error.
    return signature if find_errors(signature) else f"error: {signature}"


def _next_limit(question: Question, answer: Answer) -> int | None:
    is_full = len(answer.results) == question.limit < MOST_RESULTS
    return min(question.limit * 3, MOST_RESULTS) if is_full else None
