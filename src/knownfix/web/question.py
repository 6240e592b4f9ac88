"""What a visitor asks: the text and the filters, from a form, JSON or a query string."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import parse_qsl
from zlib import crc32

from datasette import Request

from knownfix.exceptions import InputError
from knownfix.knowledge_base import DEFAULT_LIMIT, KnowledgeBase
from knownfix.markup.charset import decode
from knownfix.model.answer import Answer
from knownfix.model.dates import moment
from knownfix.web.refusal import RefusedRequestError

# A form can spell each byte with three, and a 2 MB log must still fit.
MOST_MEGABYTES = 8
MOST_RESULTS = 100

_LONGEST_SHOWN = 100_000  # a browser takes seconds to lay out a box with a megabyte in it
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
    have: tuple[str, ...] = ()  # each is NAME=VERSION
    error: str = ""  # the signature of the error that the visitor picked from the text
    seen: str = ""  # the threads of a shared link: see `sharing.py`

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

    def check_dates(self) -> None:
        if self.after and self.before and moment(self.after) >= moment(self.before):
            raise InputError("No thread can match: “Opened from” must be earlier than “before”.")

    def as_arguments(self) -> dict[str, str]:
        """For a link, which leaves out the empty ones."""
        names = ("text", "source", "after", "before", "seen")
        return {name: getattr(self, name) for name in names} | {"fixed": "1" * self.fixed}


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


def from_json(request: Request, body: bytes) -> Question:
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
        seen=_text(fields, "seen"),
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
