"""A table's filters, from values as its cells show them to values as they are stored."""

import re
import sqlite3
from collections.abc import Iterator

from knownfix.store.queries.table_queries import LABELS, rows_labelled
from knownfix.store.schema import JSON_LIST_COLUMNS
from knownfix.web.cells import ADDRESSES, FLAGS, TIMES
from knownfix.web.refusal import RefusedRequestError

Argument = tuple[str, str]

_FLAG_VALUES = {"yes": "1", "true": "1", "no": "0", "false": "0"}
_PERIOD = re.compile(r"\d{4}(?:-\d\d){0,2}")  # a year, a month or a day
_PERIOD_END = "~"  # after a period, it sorts past all of that period's times
_LABEL_PATTERNS = {
    "exact": "{}",
    "not": "{}",
    "contains": "%{}%",
    "startswith": "{}%",
    "endswith": "%{}",
}
_LONGEST_LABEL = 5000  # SQLite refuses a much longer pattern
_MOST_NAMED_ROWS = 500  # their ids must fit in the next page's address


def as_stored(conn: sqlite3.Connection, arguments: list[Argument]) -> list[Argument]:
    return [stored for name, value in arguments for stored in _stored(conn, name, value)]


def _stored(conn: sqlite3.Connection, name: str, value: str) -> Iterator[Argument]:
    column, _, test = name.partition("__")
    test, shown = test or "exact", value.strip()
    if name.startswith("_search") and not shown.strip('"'):
        return  # no words are no valid search
    if column in FLAGS:
        yield name, _FLAG_VALUES.get(shown.lower(), value)
    elif column in TIMES and _PERIOD.fullmatch(shown):
        yield _in_period(column, test, shown)
    elif column in LABELS and test in _LABEL_PATTERNS and shown and not shown.isdecimal():
        yield _labelled(conn, column, test, shown) or (name, value)
    elif column in JSON_LIST_COLUMNS and test == "exact" and shown and not shown.startswith("["):
        yield from ((f"{column}__arraycontains", item) for item in shown.split(", "))
    elif column in ADDRESSES and test == "exact" and re.fullmatch(r"[\w-]+(\.[\w-]+)+", shown):
        yield f"{column}__contains", f"://{shown}"
    else:
        yield name, value


def _in_period(column: str, test: str, period: str) -> Argument:
    test, value = {
        "exact": ("startswith", period),
        "not": ("notlike", f"{period}%"),
        "gt": ("gt", period + _PERIOD_END),
        "lte": ("lte", period + _PERIOD_END),
    }.get(test, (test, period))
    return f"{column}__{test}", value


def _labelled(conn: sqlite3.Connection, column: str, test: str, shown: str) -> Argument | None:
    """A cell ends a long label with an ellipsis, which stands for the rest."""
    label = re.sub(r"[\\%_]", r"\\\g<0>", shown[:_LONGEST_LABEL])
    pattern = _LABEL_PATTERNS[test].format(re.sub("…$", "%", label))
    ids = rows_labelled(conn, column, pattern, _MOST_NAMED_ROWS + 1)
    if len(ids) > _MOST_NAMED_ROWS:
        advice = "give more of its words"
        raise RefusedRequestError(400, f"Over {_MOST_NAMED_ROWS} values of {column} fit: {advice}.")
    if len(ids) > 1:
        return f"{column}__{'notin' if test == 'not' else 'in'}", ",".join(map(str, ids))
    # A facet knows that it is chosen only by the bare name of its column.
    return (f"{column}__not" if test == "not" else column, str(ids[0])) if ids else None
