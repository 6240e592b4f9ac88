"""Datasette's exports and pages of rows: each row once, or else a failure that shows."""

import re
from contextvars import ContextVar
from typing import Any

from datasette import Request, Response

from knownfix.model.answer import Json
from knownfix.store.queries.table_queries import with_ties_ordered
from knownfix.web.compat import Send
from knownfix.web.refusal import RefusedRequestError

# The request that one of Datasette's own views is answering. Its hooks are not told.
table_request: ContextVar[Request | None] = ContextVar("table_request", default=None)

_CELL = re.compile(rb'(?P<quote>")(?>(?:[^"]++|"")*)"|[^,\r\n]++')
_FORMULA = re.compile(rb'"?\s*+[=+@-]')
_NUMBER = re.compile(rb"-\d+(?:\.\d+)?(?:e[+-]\d+)?")


async def checked_query(
    database: Any, execute: Any, sql: str, *arguments: Any, **options: Any
) -> Any:
    """Run a query of Datasette's, and mend two ways in which it loses rows without a word."""
    request = table_request.get()
    if not (request and options.get("truncate")):  # only a page's own rows may be truncated
        return await execute(sql, *arguments, **options)
    table = request.url_vars.get("table")
    if table and f" from {table} " in sql:
        # Its later pages order tied values by key, but its first leaves them to the index.
        sql = with_ties_ordered(sql, await database.primary_keys(table))
    results = await execute(sql, *arguments, **options)
    if results.truncated and _cannot_say_so(request):
        raise RefusedRequestError(
            400,
            f"That query has more than {len(results):,} rows, which is all that can be exported."
            " Take it in parts with LIMIT and OFFSET, or export a filtered table.",
        )
    return results


async def send_csv(response: Response, send: Send) -> None:
    """Send a CSV with no cell that a spreadsheet would run as a formula.

    Datasette ends a stream that fails as if it were whole. Here the connection breaks instead.
    """
    has_failed = False

    async def send_checked(message: Json) -> None:
        nonlocal has_failed
        if message.get("body"):  # a whole row, or else the reason for a failure
            has_failed = not message["body"].endswith(b"\r\n")
            await send(message | {"body": _CELL.sub(_as_text, message["body"])})
        elif not has_failed:
            await send(message)

    await response.asgi_send(send_checked)


def _cannot_say_so(request: Request) -> bool:
    """Whether the format has no place to say that rows were left out."""
    shape = request.args.get("_shape")
    return request.path.endswith(".csv") or shape in ("array", "arrayfirst", "object")


def _as_text(cell: re.Match[bytes]) -> bytes:
    if not _FORMULA.match(cell[0]) or _NUMBER.fullmatch(cell[0]):
        return cell[0]
    quote = cell["quote"] or b""
    return quote + b"'" + cell[0].removeprefix(quote)
