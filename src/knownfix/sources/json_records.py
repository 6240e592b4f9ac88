"""Read JSON and JSON Lines. Each record is told by its fields, so one file may mix services."""

import io
import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import NamedTuple

from knownfix.exceptions import InputError
from knownfix.sources import own_export
from knownfix.sources.discourse import reader as discourse
from knownfix.sources.document import (
    MAX_PROBLEMS_IN_A_ROW,
    Item,
    ItemsOrParts,
    OmissionError,
    Parts,
    PassedOver,
    Problem,
)
from knownfix.sources.fields import Json
from knownfix.sources.github import exports as github

_START = re.compile(
    r"""[\[\s]*+\{\s*+(?:["'}\w]|$)"""  # an object, perhaps in arrays
    r"|\s*+\[[\[\s]*+(?:\]|$)"  # an empty array
    # A broken first line, which is then named as such: a comment, a fence, a cut JSON line.
    r'|(?://|#|```)[^\n]*+[\[\s]*+\{\s*+"'
    r'|\s*+[^\n<]*+\n\s*+\{ ?"[^\n]*+(?:\n\s*+\{ ?"|\s*+$)'
)

MAX_LINE_CHARACTERS = 64_000_000
MAX_WHOLE_CHARACTERS = 256_000_000
MAX_ARRAYS_AROUND_RECORDS = 20

_JSON_LINES = re.compile(
    r"\s*+(?:\{[^\n]*\}[ \t\r]*+\n"  # the first line is a whole object
    r"|\{[^\n]*+\Z"  # or it is longer than the first chunk
    r'|[^\[\n][^\n]{2,}+\s++(?<=\n)\{ ?")'  # or it is broken, and an object starts the next
)
_BETWEEN_VALUES = re.compile(r"[\s\ufeff,\[\]]*")
_TOO_DEEP = "the JSON is nested too deeply"
_DECODER = json.JSONDecoder(strict=False)


class Value(NamedTuple):
    line: int
    content: object


class Broken(NamedTuple):
    line: int
    reason: str


def recognises(head: str) -> bool:
    return bool(_START.match(head))


def read_stream(chunks: Iterable[str], name: str, site: str | None) -> ItemsOrParts:
    """Unknown records are problems only in a file that has known ones: a site has other JSON."""
    values = _unwrapped(values_in(chunks))
    opening = []
    for value in islice(values, MAX_PROBLEMS_IN_A_ROW):
        opening.append(value)
        if isinstance(value, Broken) or _is_known(value.content):
            yield from _findings(chain(opening, values), name, site)
            return
    yield PassedOver(name)


def _is_known(value: object) -> bool:
    readers = (own_export, discourse, github)
    return isinstance(value, dict) and any(reader.is_exported(value) for reader in readers)


def _unwrapped(values: Iterable[Value | Broken]) -> Iterator[Value | Broken]:
    """The same values, but with each whole response or wrapper replaced by its records."""
    for value in values:
        try:
            records = _wrapped_in(value.content) if isinstance(value, Value) else []
        except InputError as error:
            yield Broken(value.line, str(error))
        else:
            yield from (Value(value.line, record) for record in records) if records else [value]


def _wrapped_in(value: object) -> list[Json]:
    if not isinstance(value, dict) or _is_known(value):
        return []
    return discourse.posts_in(value) or github.records_in(value)


def _findings(values: Iterable[Value | Broken], name: str, site: str | None) -> ItemsOrParts:
    problems_in_a_row = 0
    for value in values:
        try:
            yield from _records(value, f"{name}:{value.line}", site)
            problems_in_a_row = 0
        except OmissionError as error:
            yield Problem(f"{name}:{value.line}", str(error), is_omission=True)
        except InputError as error:
            yield Problem(f"{name}:{value.line}", str(error))
            problems_in_a_row += 1
        if problems_in_a_row == MAX_PROBLEMS_IN_A_ROW:
            yield Problem(name, f"gave up after {problems_in_a_row} bad records in a row")
            return


def _records(value: Value | Broken, where: str, site: str | None) -> list[Item | Parts]:
    if isinstance(value, Broken):
        raise InputError(value.reason)
    if isinstance(value.content, dict):
        if own_export.is_exported(value.content):  # which would pass for an issue with no words
            return list(own_export.read_exported(value.content))
        if discourse.is_exported(value.content):
            return list(discourse.read_exported(value.content, where, site))
        if github.is_exported(value.content):
            return list(github.read_exported(value.content, where))
    raise InputError("not a Discourse topic, nor a GitHub issue or discussion")


def values_in(chunks: Iterable[str]) -> Iterator[Value | Broken]:
    """One value, the items of arrays, or JSON Lines, which alone are never held whole."""
    chunks = iter(chunks)
    start = next(chunks, "")
    text = chain([start], chunks)
    if _JSON_LINES.match(start):
        for number, line in _numbered_lines(text):
            if line is None:
                yield Broken(number, f"the line is longer than {MAX_LINE_CHARACTERS // 10**6} MB")
                continue
            values = _values_from(line, number)
            yield next(values, Broken(number, "the line holds no record"))
            yield from values
    else:
        yield from _values_from(_joined(text), 1)


def _numbered_lines(chunks: Iterable[str]) -> Iterator[tuple[int, str | None]]:
    """The lines that are not blank, with None for one that is too long to hold."""
    number, is_too_long = 1, False
    unfinished = io.StringIO()
    for chunk in chain(chunks, ["\n"]):
        finished, line_end, rest = chunk.rpartition("\n")
        if line_end:
            finished = unfinished.getvalue() + finished
            if finished.strip():
                lines = islice(enumerate(finished.split("\n"), number), is_too_long, None)
                yield from (pair for pair in lines if pair[1].strip())
            number += chunk.count("\n")
            unfinished, is_too_long = io.StringIO(), False
        if not is_too_long:
            unfinished.write(rest)
        if unfinished.tell() > MAX_LINE_CHARACTERS:
            unfinished, is_too_long = io.StringIO(), True
            yield number, None


def _joined(chunks: Iterable[str]) -> str:
    parts, size = [], 0
    for chunk in chunks:
        parts.append(chunk)
        size += len(chunk)
        if size > MAX_WHOLE_CHARACTERS:
            raise InputError(
                f"larger than {MAX_WHOLE_CHARACTERS // 10**6} MB; save it as JSON Lines, which may"
                " have any size"
            )
    return "".join(parts)


def _values_from(text: str, first_line: int) -> Iterator[Value | Broken]:
    """Array items are decoded one by one, so that a broken one costs only itself."""
    position, line, counted, depth = 0, first_line, 0, 0
    while between := _BETWEEN_VALUES.match(text, position):
        if depth + between[0].partition("]")[0].count("[") > MAX_ARRAYS_AROUND_RECORDS:
            yield Broken(line, _TOO_DEEP)
            return
        depth += between[0].count("[") - between[0].count("]")
        start = between.end()
        if start == len(text):
            break
        line, counted = line + text.count("\n", counted, start), start
        try:
            content, position = _DECODER.raw_decode(text, start)
            yield Value(line, content)
        except (ValueError, RecursionError) as error:
            at = first_line + error.lineno - 1 if isinstance(error, json.JSONDecodeError) else line
            yield Broken(at, _json_error(error))
            position = _next_sibling(text, start)
            if position < 0:
                return
    if depth > 0:
        yield Broken(line, "not valid JSON: an array is cut short")


def _next_sibling(text: str, start: int) -> int:
    """Where the next value starts that is indented like the one at `start`, or -1."""
    margin = text[text.rfind("\n", 0, start) + 1 : start].strip("[")
    if margin.strip():
        return -1
    sibling = re.compile(rf"\n{margin}[{{\[]").search(text, start)
    return sibling.start() if sibling else -1


def _json_error(error: Exception) -> str:
    if isinstance(error, json.JSONDecodeError):
        return f"not valid JSON: {error.msg.removesuffix(' at').lower()} at column {error.colno}"
    if isinstance(error, RecursionError):
        return _TOO_DEEP
    return "the JSON holds a number that is too long"
