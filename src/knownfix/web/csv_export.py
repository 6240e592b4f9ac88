"""Datasette's CSV export, with no cell that a spreadsheet would run as a formula."""

import re
from collections.abc import Awaitable, Callable
from typing import Any

from knownfix.web.site import Site

Message = dict[str, Any]
Send = Callable[[Message], Awaitable[None]]
App = Callable[[Message, Any, Send], Awaitable[None]]

_CELL = re.compile(rb'(?P<quote>")(?:[^"]++|"")*+"|[^,\r\n]++')
_FORMULA = re.compile(rb'"?\s*+[=+@-]')
_NUMBER = re.compile(rb"-\d+(?:\.\d+)?(?:e[+-]\d+)?")


def without_formulas(site: Site, app: App) -> App:
    """Datasette has no hook for a CSV cell, so its response is changed on the way out."""
    tables = re.escape(site.links.tables().rpartition("/")[2])
    export = re.compile(rf"/{tables}(?:/.+)?\.csv$")

    async def guarded(scope: Message, receive: Any, send: Send) -> None:
        async def send_as_text(message: Message) -> None:
            if message.get("more_body"):  # Datasette sends whole rows, one in each message
                message = message | {"body": _CELL.sub(_as_text, message["body"])}
            await send(message)

        await app(scope, receive, send_as_text if export.search(scope.get("path", "")) else send)

    return guarded


def _as_text(cell: re.Match[bytes]) -> bytes:
    if not _FORMULA.match(cell[0]) or _NUMBER.fullmatch(cell[0]):
        return cell[0]
    quote = cell["quote"] or b""
    return quote + b"'" + cell[0].removeprefix(quote)
