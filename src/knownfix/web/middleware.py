"""What every request and response needs, outside Datasette's router."""

import re
from typing import Any

from knownfix.web.compat import App, Json, Send
from knownfix.web.site import Site

_KEPT_FOR_BACK = (b"cache-control", b"private, no-cache")


def wrapped(site: Site, app: App) -> App:
    base_url = site.datasette.setting("base_url")
    database = re.escape(site.links.database_name())
    # Under /knownfix/, a proxy that strips that leaves /knownfix/threads, and Datasette would
    # strip it again. What follows a real prefix is never the name of a table.
    table_page = re.compile(rf"/{database}/(?!$|-/|static/|favicon\.ico|{database}\b)")
    is_ambiguous = base_url == f"/{site.links.database_name()}/"

    async def outer(scope: Json, receive: Any, send: Send) -> None:
        async def send_to_keep(message: Json) -> None:
            await send(_kept_for_back(message))

        path = scope.get("path", "")
        if is_ambiguous and table_page.match(path):
            scope = _under(base_url.rstrip("/"), scope)
        await app(scope, receive, send_to_keep if path.endswith("/-/similar") else send)

    return outer


def _under(prefix: str, scope: Json) -> Json:
    raw_path = scope.get("raw_path") or scope["path"].encode()
    return scope | {"path": prefix + scope["path"], "raw_path": prefix.encode() + raw_path}


def _kept_for_back(message: Json) -> Json:
    """Datasette says `no-store` to whoever has a cookie, and Back would ask to post again."""
    if message["type"] != "http.response.start":
        return message
    others = [header for header in message["headers"] if header[0].lower() != _KEPT_FOR_BACK[0]]
    return message | {"headers": [*others, _KEPT_FOR_BACK]}
