"""JSON exports. Each record is told by its own fields, so one file may mix the services."""

import re
from collections.abc import Iterable

from knownfix.decoding import decode
from knownfix.problems import InputError
from knownfix.sources.discourse import reader as discourse
from knownfix.sources.document import Document, Findings, PassedOver, Problem
from knownfix.sources.github import reader as github
from knownfix.sources.json_values import Broken, values_in
from knownfix.thread import Record

MAX_PROBLEMS_IN_A_ROW = 1000

# The last choice is JSON Lines whose first line is broken.
_START = re.compile(
    r'\s*+(?:[\[\s]*+\{\s*+["}]|\[[\[\s]*+(?:\]|$)|[^\n<]*+\n\s*+\{ ?"[^\n]*+(?:\n\s*+\{ ?"|\s*+$))'
)


class _UnknownRecordError(InputError):
    """Valid JSON of some other kind."""


def recognises(head: str) -> bool:
    return bool(_START.match(head))


def read(document: Document) -> Findings:
    return read_stream([decode(document.content)], document.name, document.site)


def read_stream(chunks: Iterable[str], name: str, site: str | None) -> Findings:
    """Unknown records are problems only in a file that has known ones: a site has other JSON."""
    unknown: list[Problem] = []
    is_export = lacks_site = False
    failures = 0
    for value in values_in(chunks):
        where = f"{name}:{value.line}"
        failures += 1
        try:
            if isinstance(value, Broken):
                raise InputError(value.reason)
            yield from _records(value.content, site)
            is_export, failures = True, 0
        except _UnknownRecordError as error:
            unknown.append(Problem(where, str(error)))
        except discourse.SiteMissingError as error:
            if not lacks_site:
                yield Problem(name, str(error))
            is_export, lacks_site, failures = True, True, 0
        except InputError as error:
            is_export = True
            yield Problem(where, str(error))
        if is_export:
            yield from unknown
            unknown.clear()
        if failures == MAX_PROBLEMS_IN_A_ROW:
            if is_export:
                yield Problem(where, f"gave up after {failures} unreadable records in a row")
            break
    if not is_export:
        yield PassedOver(name)


def _records(value: object, site: str | None) -> list[Record]:
    if isinstance(value, dict):
        if discourse.is_topic(value):
            return [discourse.read_topic(value, site)]
        if found := [value] if github.is_record(value) else github.records_in(value):
            return [record for each in found for record in github.read_record(each)]
    raise _UnknownRecordError("not a Discourse topic, nor a GitHub issue or discussion")
