"""What every request and response needs, outside Datasette's router."""

import re
from typing import Any

from knownfix.model.answer import Json
from knownfix.web.compat import App, Send
from knownfix.web.site import Site

_KEPT_FOR_BACK = (b"cache-control", b"private, no-cache")


def wrapped(site: Site, app: App) -> App:
    base_url, database = site.datasette.setting("base_url"), site.links.database_name()

    async def outer(scope: Json, receive: Any, send: Send) -> None:
        async def send_to_keep(message: Json) -> None:
            await send(_kept_for_back(message))

        path = scope.get("path", "")
        if _misleads_without(base_url, database, path):
            scope = _under(base_url.rstrip("/"), scope)
        await app(scope, receive, send_to_keep if path.endswith("/-/similar") else send)
        if scope["type"] == "lifespan":  # the server has stopped
            site.public_copy.close()

    return outer


def _misleads_without(base_url: str, database: str, path: str) -> bool:
    """Whether a proxy has stripped `base_url` from a path for which Datasette needs it."""
    if not path.startswith(base_url):
        return path.endswith("/")  # it will redirect to this path, less the slash
    # Under /knownfix/, a stripped /knownfix/threads would be stripped again.
    own_start = rf"$|-/|static/|favicon\.ico|{re.escape(database)}\b"
    return base_url == f"/{database}/" and not re.match(own_start, path.removeprefix(base_url))


def _under(prefix: str, scope: Json) -> Json:
    raw_path = scope.get("raw_path") or scope["path"].encode()
    return scope | {"path": prefix + scope["path"], "raw_path": prefix.encode() + raw_path}


def _kept_for_back(message: Json) -> Json:
    """Datasette says `no-store` to whoever has a cookie, and Back would ask to post again."""
    if message["type"] != "http.response.start":
        return message
    others = [header for header in message["headers"] if header[0].lower() != _KEPT_FOR_BACK[0]]
    return message | {"headers": [*others, _KEPT_FOR_BACK]}
