"""The values of a JSON file, however it is laid out, each with the line that it starts on."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

from knownfix.problems import InputError

MAX_LINE_CHARACTERS = 64_000_000
MAX_WHOLE_CHARACTERS = 256_000_000

# A line that starts an object and is not its only brace, then one that starts another. Either
# of the first two may be cut short.
_JSON_LINES = re.compile(r"\s*(?:\{[ \t]*+\S[^\n]*+\n\s*+(?:[^\n]*+\n\s*+)??(?<=\n)\{|[^\s\[{])")
_BETWEEN_VALUES = re.compile(r"[\s,\[\]]*")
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
    return _line_values(text) if _JSON_LINES.match(start) else _whole_values(_joined(text))


def _line_values(chunks: Iterable[str]) -> Iterator[Value | Broken]:
    for number, line in _numbered_lines(chunks):
        try:
            yield Value(number, _DECODER.decode(line.strip(" \t\r,\ufeff")))
        except (ValueError, RecursionError) as error:
            yield Broken(number, _reason(error))


def _numbered_lines(chunks: Iterable[str]) -> Iterator[tuple[int, str]]:
    """The lines that are not blank."""
    number, unfinished = 1, ""
    for chunk in chain(chunks, ["\n"]):
        finished, line_end, unfinished = (unfinished + chunk).rpartition("\n")
        if len(unfinished) > MAX_LINE_CHARACTERS:
            raise InputError(f"line {number} is longer than {MAX_LINE_CHARACTERS // 10**6} MB")
        if finished.strip():
            lines = enumerate(finished.split("\n"), number)
            yield from (pair for pair in lines if pair[1].strip())
        number += finished.count("\n") + len(line_end)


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


def _whole_values(text: str) -> Iterator[Value | Broken]:
    """Array items are decoded one by one, so that a broken one costs only itself."""
    position, line, counted, depth = 0, 1, 0, 0
    while between := _BETWEEN_VALUES.match(text, position):
        depth += between[0].count("[") - between[0].count("]")
        start = between.end()
        line, counted = line + text.count("\n", counted, start), start
        if start == len(text):
            break
        try:
            content, position = _DECODER.raw_decode(text, start)
            yield Value(line, content)
        except (ValueError, RecursionError) as error:
            yield Broken(getattr(error, "lineno", line), _reason(error))
            position = _next_sibling(text, start)
            if position < 0:
                return
    if depth > 0:
        yield Broken(line, "not valid JSON: the file ends inside an array")


def _next_sibling(text: str, start: int) -> int:
    """Where the next object starts that is indented like the one at `start`, or -1."""
    margin = text[text.rfind("\n", 0, start) + 1 : start]
    return text.find(f"\n{margin.strip('[')}{{", start)


def _reason(error: Exception) -> str:
    if isinstance(error, json.JSONDecodeError):
        return f"not valid JSON: {error.msg.removesuffix(' at').lower()} at column {error.colno}"
    if isinstance(error, RecursionError):
        return "the JSON is nested too deeply"
    return "the JSON holds a number that is too long"
