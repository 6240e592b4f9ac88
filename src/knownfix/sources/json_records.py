"""JSON exports. Each record is told by its own fields, so one file may mix the services."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from knownfix.exceptions import InputError
from knownfix.sources import own_export
from knownfix.sources.discourse import exports as discourse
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
from knownfix.sources.json_values import Broken, Value, values_in

_START = re.compile(
    r"""[\[\s]*+\{\s*+(?:["'}\w]|$)"""  # an object, perhaps in arrays
    r"|\s*+\[[\[\s]*+(?:\]|$)"  # an empty array
    # A broken first line, which is then named as such: a comment, a fence, a cut JSON line.
    r'|(?://|#|```)[^\n]*+[\[\s]*+\{\s*+"'
    r'|\s*+[^\n<]*+\n\s*+\{ ?"[^\n]*+(?:\n\s*+\{ ?"|\s*+$)'
)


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
