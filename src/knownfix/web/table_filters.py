"""A table's filters, from values as its cells show them to values as they are stored."""

import re
import sqlite3
from collections.abc import Iterator

from knownfix.store.table_queries import LABELS, rows_labelled
from knownfix.web.cells import ADDRESSES, FLAGS, LISTS, TIMES

Argument = tuple[str, str]

_FLAG_VALUES = {"yes": "1", "true": "1", "no": "0", "false": "0"}
_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_END_OF_DAY = "T23:59:59Z"


def as_stored(conn: sqlite3.Connection, arguments: list[Argument]) -> list[Argument]:
    return [stored for name, value in arguments for stored in _stored(conn, name, value)]


def _stored(conn: sqlite3.Connection, name: str, value: str) -> Iterator[Argument]:
    column, _, test = name.partition("__")
    test, shown = test or "exact", value.strip()
    if name.startswith("_search") and not shown.strip('"'):
        return  # no words are no valid search
    if column in FLAGS:
        yield name, _FLAG_VALUES.get(shown.lower(), value)
    elif column in TIMES and _DAY.fullmatch(shown):
        yield _on_day(column, test, shown)
    elif column in LABELS and test in ("exact", "not") and shown and not shown.isdecimal():
        yield _among(column, test, rows_labelled(conn, column, shown)) or (name, value)
    elif column in LISTS and test == "exact" and shown and not shown.startswith("["):
        yield from ((f"{column}__arraycontains", item) for item in shown.split(", "))
    elif column in ADDRESSES and test == "exact" and re.fullmatch(r"[\w-]+(\.[\w-]+)+", shown):
        yield f"{column}__contains", f"://{shown}"
    else:
        yield name, value


def _on_day(column: str, test: str, day: str) -> Argument:
    test, value = {
        "exact": ("startswith", day),
        "not": ("notlike", f"{day}%"),
        "gt": ("gt", day + _END_OF_DAY),
        "lte": ("lte", day + _END_OF_DAY),
    }.get(test, (test, day))
    return f"{column}__{test}", value


def _among(column: str, test: str, ids: list[int]) -> Argument | None:
    if len(ids) > 1:
        return f"{column}__{'in' if test == 'exact' else 'notin'}", ",".join(map(str, ids))
    # A facet knows that it is chosen only by the bare name of its column.
    return (column if test == "exact" else f"{column}__not", str(ids[0])) if ids else None
