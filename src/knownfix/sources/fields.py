"""Read JSON fields with type checks. A missing or null field counts as empty."""

import re
from collections.abc import Mapping
from typing import Any

from knownfix.exceptions import InputError
from knownfix.model.dates import utc
from knownfix.model.urls import is_web_address

Json = Mapping[str, Any]

_SURROGATE = re.compile("[\ud800-\udfff]")
_LARGEST_NUMBER = 10**17  # a few of them still add up to what SQLite can hold
_TYPE_NAMES = {
    str: "text", int: "a whole number", float: "a fraction", bool: "true or false",
    list: "a list", dict: "an object", type(None): "null",
}  # fmt: skip


def clean(text: str) -> str:
    """The text with Unix line ends, and without the NULs and lone surrogates that trip SQLite."""
    if "\r" in text:
        text = text.replace("\r\n", "\n")
    if "\0" in text:
        text = text.replace("\0", "")
    try:
        text.encode()  # several times faster than searching
    except UnicodeEncodeError:
        return _SURROGATE.sub("\ufffd", text)
    return text


def text_at(record: Json, *names: str) -> str:
    """The first of these fields that holds any text."""
    for name in names:
        if value := record.get(name):
            if not isinstance(value, str):
                raise _wrong_type(name, str, value)
            return clean(value)
    return ""


def title_at(record: Json) -> str:
    return " ".join(text_at(record, "title").split()) or "Untitled"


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
    value = record.get(name)
    if not value:
        return 0
    if isinstance(value, str) and value.isdecimal() and len(value) < 18:
        return int(value)
    if isinstance(value, float) and value.is_integer():  # as a data frame saves it
        value = int(value)
    if not isinstance(value, int):
        raise _wrong_type(name, int, value)
    if abs(value) > _LARGEST_NUMBER:
        raise InputError(f"`{name}` is too large")
    return value


def object_at(record: Json, name: str) -> Json:
    value = record.get(name) or {}
    if not isinstance(value, dict):
        raise _wrong_type(name, dict, value)
    return value


def list_at(record: Json, name: str) -> list[Any]:
    value = record.get(name) or []
    if not isinstance(value, list):
        raise _wrong_type(name, list, value)
    return value


def objects_at(record: Json, name: str) -> list[Json]:
    items = [item for item in list_at(record, name) if item is not None]
    for item in items:
        if not isinstance(item, dict):
            raise _wrong_type(f"{name}[]", dict, item)
    return items


def names_in(items: list[Any]) -> tuple[str, ...]:
    """Tags or labels, which come as plain names or as objects that have one."""
    names = (text_at(item if isinstance(item, dict) else {"name": item}, "name") for item in items)
    return tuple(name for name in names if name)


def _wrong_type(name: str, expected: type, value: object) -> InputError:
    found = _TYPE_NAMES.get(type(value), "something else")
    return InputError(f"`{name}` should be {_TYPE_NAMES[expected]}, not {found}")
