"""Values from outside, made fit to store. A missing or null field counts as empty."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any, TypeVar

from knownfix.address import is_web_address
from knownfix.problems import InputError

Json = Mapping[str, Any]
_T = TypeVar("_T")

_UNSTORABLE = re.compile("[\ud800-\udfff]")
_LARGEST_NUMBER = 2**63 - 1
_TYPE_NAMES = {
    str: "text", int: "a whole number", float: "a fraction", bool: "true or false",
    list: "a list", dict: "an object", type(None): "null",
}  # fmt: skip


def clean(text: str) -> str:
    """The text with Unix line ends, and without the NULs and lone surrogates that SQLite fears."""
    if "\r" in text:
        text = text.replace("\r\n", "\n")
    if "\0" in text:
        text = text.replace("\0", "")
    return text if text.isascii() else _UNSTORABLE.sub("\ufffd", text)


def utc(moment: str | datetime | None) -> str:
    """An ISO 8601 time or a datetime as threads spell it, or `""` if it is neither.

    A time with no zone is taken as UTC.
    """
    try:
        parsed = moment if isinstance(moment, datetime) else datetime.fromisoformat(moment or "")
        if parsed.tzinfo is not None:
            parsed = parsed.astimezone(UTC)
    except (ValueError, OverflowError):
        return ""
    return f"{parsed.isoformat()[:19]}Z"


def text_at(record: Json, *names: str) -> str:
    """The first of these fields that holds any text."""
    for name in names:
        if value := record.get(name):
            return clean(_checked(value, str, name))
    return ""


def time_at(record: Json, *names: str) -> str:
    written = text_at(record, *names).strip()
    moment = utc(written)
    if written and not moment:
        raise InputError(f"{written[:40]!r} is not a time such as 2024-06-15T19:18:00Z")
    return moment


def url_at(record: Json, *names: str) -> str:
    """As `text_at`, but anything other than an http(s) address counts as empty."""
    url = text_at(record, *names).strip()
    return url if is_web_address(url) else ""


def number_at(record: Json, name: str) -> int:
    value = record.get(name) or 0
    if isinstance(value, str) and value.isdecimal() and len(value) < 19:
        return int(value)
    number = _checked(value, int, name)
    if abs(number) > _LARGEST_NUMBER:
        raise InputError(f"`{name}` is too large")
    return number


def object_at(record: Json, name: str) -> Json:
    return _checked(record.get(name) or {}, dict, name)


def list_at(record: Json, name: str) -> list[Any]:
    return _checked(record.get(name) or [], list, name)


def objects_at(record: Json, name: str) -> list[Json]:
    return [_checked(item, dict, f"{name}[]") for item in list_at(record, name) if item is not None]


def names_in(items: list[Any]) -> tuple[str, ...]:
    """Tags or labels, which come as plain names or as objects that have one."""
    names = (text_at(item if isinstance(item, dict) else {"name": item}, "name") for item in items)
    return tuple(name for name in names if name)


def _checked(value: object, expected: type[_T], name: str) -> _T:
    if not isinstance(value, expected):
        found = _TYPE_NAMES.get(type(value), "something else")
        raise InputError(f"`{name}` should be {_TYPE_NAMES[expected]}, not {found}")
    return value
