"""What a visitor asks: the text and the filters, from a form, JSON or a query string."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import parse_qsl

from datasette import Request

from knownfix.exceptions import InputError
from knownfix.knowledge_base import DEFAULT_LIMIT, KnowledgeBase
from knownfix.model.answer import Answer
from knownfix.web.refusal import RefusedRequestError

# A form can spell each byte with three, and a 2 MB log must still fit.
MOST_MEGABYTES = 8
MOST_RESULTS = 100

_MOST_FIELDS = 50
_YES = ("1", "true", "on", "yes")
_NO = ("", "0", "false", "off", "no", "none")


@dataclass(frozen=True, slots=True, kw_only=True)
class Question:
    text: str = ""
    limit: int = DEFAULT_LIMIT
    source: str = ""
    fixed: bool = False
    before: str = ""
    after: str = ""

    @property
    def is_filtered(self) -> bool:
        return bool(self.source or self.fixed or self.before or self.after)

    def put_to(self, known: KnowledgeBase) -> Answer:
        return known.similar(
            self.text,
            limit=self.limit,
            source=self.source,
            fixed=self.fixed,
            before=self.before,
            after=self.after,
        )


async def read_body(request: Request) -> bytes:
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


def from_form(request: Request, body: bytes) -> Question:
    if request.headers.get("content-type", "").lower().startswith(("multipart", "application/j")):
        raise RefusedRequestError(415, "Post a URL-encoded form here, or JSON to /-/similar.json.")
    try:
        fields = parse_qsl(body.decode(errors="replace"), max_num_fields=_MOST_FIELDS)
    except ValueError:
        raise InputError("The form has too many fields: is its text URL-encoded?") from None
    return _question(request, dict(fields))


def from_json(request: Request, body: bytes) -> Question:
    try:
        fields = json.loads(body) if body else {}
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
    fields = {name: request.args[name] for name in request.args} | dict(posted)
    return Question(
        text=_text(fields, "text"),
        limit=_limit(fields.get("limit")),
        source=_text(fields, "source").strip(),
        fixed=_is_yes(fields.get("fixed")),
        before=_text(fields, "before").strip(),
        after=_text(fields, "after").strip(),
    )


def _text(fields: Mapping[str, Any], name: str) -> str:
    value = fields.get(name)
    if not isinstance(value, str | None):
        raise InputError(f'"{name}" must be a string.')
    # JSON can spell half of a surrogate pair, which nothing can print.
    return (value or "").encode(errors="replace").decode()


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
