"""The values of a JSON file, however it is laid out, each with the line that it starts on."""

import io
import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import NamedTuple

from knownfix.exceptions import InputError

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
            yield Broken(at, _reason(error))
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


def _reason(error: Exception) -> str:
    if isinstance(error, json.JSONDecodeError):
        return f"not valid JSON: {error.msg.removesuffix(' at').lower()} at column {error.colno}"
    if isinstance(error, RecursionError):
        return _TOO_DEEP
    return "the JSON holds a number that is too long"
