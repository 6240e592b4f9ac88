"""Datasette's own pages over our tables: access, filters, exports and cells."""

import json
import re
import sqlite3
from collections.abc import Iterator
from contextvars import ContextVar
from typing import Any
from urllib.parse import parse_qsl, urlencode

from datasette import Forbidden, NotFound, Request, Response
from markupsafe import Markup

from knownfix.extract.quotation import as_blocks
from knownfix.markup.blocks import blocks_of
from knownfix.markup.typeset import outward_link, shortened, verbatim
from knownfix.model.answer import Json
from knownfix.model.thread import Post
from knownfix.store.hidden import is_guarded
from knownfix.store.queries.pages import LABELS, rows_labelled, with_ties_ordered
from knownfix.store.schema import JSON_LIST_COLUMNS
from knownfix.store.threads import current_thread_id
from knownfix.web import compat
from knownfix.web.compat import Send
from knownfix.web.site import (
    ROW_ID,
    Links,
    RefusedRequestError,
    Site,
    ensure_all_visible,
    ensure_downloadable,
    ensure_visible,
)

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
_ID_FILTER = re.compile(rf'\b({"|".join(LABELS)})( (?:=|!=|in|not in) )(\d+|\["[\d", ]+"\])')
_LONGEST_LABEL = 5000  # SQLite refuses a much longer pattern
_MOST_NAMED_ROWS = 500  # their ids must fit in the next page's address

# The request that one of Datasette's own views is answering. Its hooks are not told.
_table_request: ContextVar[Request | None] = ContextVar("table_request", default=None)

_CSV_CELL = re.compile(rb'(?P<quote>")(?>(?:[^"]++|"")*)"|[^,\r\n]++')
_FORMULA = re.compile(rb'"?\s*+[=+@-]')
_NUMBER = re.compile(rb"-\d+(?:\.\d+)?(?:e[+-]\d+)?")

FLAGS = ("private", "partial", "accepted", "generic", "boilerplate", "consequence", "known", "weak")
_ADDRESSES = ("url", "via", "confirmation_url", "objection_url")
_TIMES = ("created_at", "updated_at")

_LONGEST_CELL = 240
_OPENING = 5000  # enough markup to hold that many characters of text
_LONG_TEXTS = ("body", "text", "line", "confirmation", "objection")


def tables_route(site: Site) -> tuple[str, Any]:
    pattern = f"^/{compat.database_pattern(site.datasette, site.database)}(?:[./].*)?$"
    other_views = compat.OtherViews(site.datasette, pattern)
    compat.intercept_queries(site.datasette.get_database(site.database), _checked_query)

    async def respond(request: Request, send: Send) -> Response | None:
        if not (found := other_views.resolve(request)):
            raise NotFound("There is no such page.")
        view, request = found
        await _check_access(site, request)
        if merged := await _merged_thread(site, request):
            return merged
        asked = _table_request.set(request)
        try:
            if "table" in request.url_vars and "pks" not in request.url_vars:
                request = await _with_stored_values(site, request)
            return await _finished(await view(request, send), request, send)
        finally:
            _table_request.reset(asked)

    return pattern, respond


async def _check_access(site: Site, request: Request) -> None:
    if is_guarded(request.url_vars.get("table", "")):
        raise Forbidden("This table holds what moderators hid.")
    if _is_download(request):
        await ensure_downloadable(site, request)
    elif "sql" in request.args or "_where" in request.args:
        await ensure_all_visible(site, request)
    else:
        await ensure_visible(site, request)


async def _merged_thread(site: Site, request: Request) -> Response | None:
    """The way on from the row of a thread that became part of another."""
    key = request.url_vars.get("pks", "") if request.url_vars.get("table") == "threads" else ""
    if not ROW_ID.fullmatch(key):
        return None
    thread_id = await site.readers.run(lambda reader: current_thread_id(reader.conn, int(key)))
    if thread_id in (None, int(key)):
        return None
    ending = request.path.rpartition(key)[2]
    return Response.redirect(f"{site.links.table('threads')}/{thread_id}{ending}", status=301)


async def _with_stored_values(site: Site, request: Request) -> Request:
    given = parse_qsl(request.query_string, keep_blank_values=True)
    arguments = await site.readers.run(lambda reader: _as_stored(reader.conn, given))
    if _wants_every_row(request) and site.datasette.setting("allow_csv_stream"):
        arguments = [pair for pair in arguments if pair[0] not in ("_next", "_size", "_stream")]
        arguments += [("_size", "max"), ("_stream", "on")]
    return compat.changed(request, query_string=urlencode(arguments).encode())


def _wants_every_row(request: Request) -> bool:
    """A CSV cannot say that it is one page, so it is whole unless a page was asked for."""
    is_page = "_size" in request.args or "_next" in request.args
    return request.path.endswith(".csv") and ("max" in request.args.getlist("_size") or not is_page)


def _is_download(request: Request) -> bool:
    return request.path.endswith(".db") and "table" not in request.url_vars


async def _finished(response: Response | None, request: Request, send: Send) -> Response | None:
    """The response to send, unless it has been."""
    if response and request.path.endswith(".csv") and "_trace" not in request.args:
        await _send_csv(response, send)
        return None
    if response and _is_download(request):
        compat.mend_download(response)
    return response


def _as_stored(conn: sqlite3.Connection, arguments: list[Argument]) -> list[Argument]:
    """Turn filters on values as the cells show them into filters on the stored values."""
    return [stored for name, value in arguments for stored in _stored(conn, name, value)]


def _stored(conn: sqlite3.Connection, name: str, value: str) -> Iterator[Argument]:
    column, _, test = name.partition("__")
    test, shown = test or "exact", value.strip()
    if name.startswith("_search") and not shown.strip('"'):
        return  # no words are no valid search
    if column and not name.startswith("_") and test == "exact":
        # A facet knows that it is chosen only by the bare name of its column.
        name = column
        if not value:  # Datasette's links drop an argument that is blank
            yield f"{column}__isblank", "1"
            return
    if column in FLAGS:
        yield name, _FLAG_VALUES.get(shown.lower(), value)
    elif column in _TIMES and _PERIOD.fullmatch(shown):
        yield _in_period(column, test, shown)
    elif column in LABELS and test in _LABEL_PATTERNS and shown and not shown.isdecimal():
        yield _labelled(conn, column, test, shown) or (name, value)
    elif column in LABELS and test in ("in", "notin") and not shown.startswith("["):
        yield name, ",".join(_id_of(conn, column, item.strip()) for item in shown.split(","))
    elif column in JSON_LIST_COLUMNS and test == "exact" and shown and not shown.startswith("["):
        yield from ((f"{column}__arraycontains", item) for item in shown.split(", "))
    elif column in _ADDRESSES and test == "exact" and re.fullmatch(r"[\w-]+(\.[\w-]+)+", shown):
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


def _id_of(conn: sqlite3.Connection, column: str, shown: str) -> str:
    found = None if shown.isdecimal() else _labelled(conn, column, "exact", shown)
    return found[1] if found else shown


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
    return (f"{column}__not" if test == "not" else column, str(ids[0])) if ids else None


async def _checked_query(
    database: Any, execute: Any, sql: str, *arguments: Any, **options: Any
) -> Any:
    """Run a query of Datasette's, and mend two ways in which it loses rows without a word."""
    request = _table_request.get()
    if request and arguments and isinstance(arguments[0], dict):
        # To page by a hidden column, Datasette looks a row up by keys that it has labelled.
        keys = {name: _key(v) for name, v in arguments[0].items() if isinstance(v, dict)}
        arguments = (arguments[0] | keys, *arguments[1:])
    if not (request and options.get("truncate")):  # only a page's own rows may be truncated
        return await execute(sql, *arguments, **options)
    table = request.url_vars.get("table")
    if table and f" from {table} " in sql:
        # Its later pages order tied values by key, but its first leaves them to the index.
        sql = with_ties_ordered(sql, await database.primary_keys(table))
    results = await execute(sql, *arguments, **options)
    if results.truncated and _hides_truncation(request):
        raise RefusedRequestError(
            400,
            f"That query has more than {len(results):,} rows, which is all that can be exported."
            " Take it in parts with LIMIT and OFFSET, or export a filtered table.",
        )
    return results


async def _send_csv(response: Response, send: Send) -> None:
    """Send a CSV with no cell that a spreadsheet would run as a formula.

    Datasette ends a stream that fails as if it were whole. Here the connection breaks instead.
    """
    has_failed = False

    async def send_checked(message: Json) -> None:
        nonlocal has_failed
        if message.get("body"):  # a whole row, or else the reason for a failure
            has_failed = not message["body"].endswith(b"\r\n")
            await send(message | {"body": _CSV_CELL.sub(_as_text, message["body"])})
        elif not has_failed:
            await send(message)

    await response.asgi_send(send_checked)


def _hides_truncation(request: Request) -> bool:
    """Whether the format has no place to say that rows were left out."""
    shape = request.args.get("_shape")
    return request.path.endswith(".csv") or shape in ("array", "arrayfirst", "object")


def _as_text(cell: re.Match[bytes]) -> bytes:
    if not _FORMULA.match(cell[0]) or _NUMBER.fullmatch(cell[0]):
        return cell[0]
    quote = cell["quote"] or b""
    return quote + b"'" + cell[0].removeprefix(quote)


async def with_labels(site: Site, table: str, description: str) -> str:
    """Datasette's description of a table's filters, with names in place of ids."""
    pieces = _ID_FILTER.split(description)
    for place in range(1, len(pieces), 4):
        column, test, given = pieces[place : place + 3]
        ids = [int(digits) for digits in ROW_ID.findall(given)]
        labels = await site.datasette.expand_foreign_keys(site.database, table, column, ids)
        names = (f'"{shortened(str(labels.get((column, id_), id_)), 80)}"' for id_ in ids)
        pieces[place : place + 3] = column.removesuffix("_id"), test, ", ".join(names)
    return "".join(pieces)


async def may_open(site: Site, actor: Any, table: str) -> bool:
    """Whether a link to this table would lead anywhere."""
    return not is_guarded(table) and await site.may_see(actor, [table])


def cell(links: Links, table: str, row: Any, column: str, value: Any) -> str | None:
    """What a cell shows, or `None` to leave it to Datasette."""
    if value in ("", None) or isinstance(value, bytes):
        return None
    request = _table_request.get()
    is_own_page = request is not None and "pks" in request.url_vars
    if is_own_page and column in (*_LONG_TEXTS, *JSON_LIST_COLUMNS):
        text = "\n".join(json.loads(value)) if column in JSON_LIST_COLUMNS else value
        return Markup("<pre>{}</pre>").format(verbatim(text))
    if address := _page_for(links, table, row, column, value):
        label = value["label"] if isinstance(value, dict) else value
        return Markup('<a href="{}">{}</a>').format(address, shortened(str(label), _LONGEST_CELL))
    return _formatted(row, column, value)


def _formatted(row: Any, column: str, value: Any) -> str | None:
    if column in _ADDRESSES:
        return outward_link(value, _host(value))
    if column == "evidence" and _value_of(row, "known") == 0:
        return Markup('{} <span class="badge maybe">not a known fix</span>').format(value)
    if column in JSON_LIST_COLUMNS:
        return shortened(", ".join(json.loads(value)), _LONGEST_CELL) or Markup("&nbsp;")
    if column in FLAGS:
        return "yes" if value else "no"
    if column in _TIMES:
        return Markup('<time title="{}">{}</time>').format(value, value[:10])
    return shortened(_words(row, column, value), _LONGEST_CELL) if column in _LONG_TEXTS else None


def _host(url: str) -> str:
    """An address by its host, since the starts of their paths are all alike."""
    return shortened(url.partition("://")[2].partition("/")[0] or url, 36)


def _words(row: Any, column: str, value: str) -> str:
    """A text without its markup."""
    if column == "text":
        blocks = as_blocks(value)
    elif column == "body" and (markup := _value_of(row, "markup")):
        blocks = blocks_of(Post(key="", number=0, url="", body=value[:_OPENING], markup=markup))
    else:
        return value
    return " ".join(block.text for block in blocks if block.kind != "quote") or value


def _page_for(links: Links, table: str, row: Any, column: str, value: Any) -> str | None:
    match table, column:
        case "threads", "title":
            return links.thread(row["id"])
        case "signatures", "signature":
            return links.error(row["id"])
        case _, "thread_id" | "original_id" | "target_id":
            return links.thread(_key(value))
        case _, "signature_id":
            return links.error(_key(value))
        case ("posts", "number") | ("errors", "post") if thread := _value_of(row, "thread_id"):
            return links.post(_key(thread), value)
    return None


def _value_of(row: Any, column: str) -> Any:
    """Another cell of the row, unless the visitor has left its column out."""
    return dict(row).get(column)


def _key(value: Any) -> int:
    """A foreign key's own value, which Datasette may have paired with its label."""
    return int(value["value"] if isinstance(value, dict) else value)
