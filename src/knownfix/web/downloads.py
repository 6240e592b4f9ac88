"""The files of a published folder that `knownfix pull` asks for."""

import re
from typing import Any

from datasette import NotFound, Request

from knownfix.publishing.download import ARCHIVE, DATABASE, MANIFEST
from knownfix.web import compat
from knownfix.web.access import ensure_downloadable
from knownfix.web.compat import Send
from knownfix.web.site import Site

_TYPES = {ARCHIVE: "application/gzip", MANIFEST: "application/json"}


def downloads_route(site: Site) -> tuple[str, Any]:
    async def respond(request: Request, send: Send) -> None:
        await ensure_downloadable(site, request)
        file = site.path.with_name(request.url_vars["name"])
        is_live = site.datasette.get_database(site.database).is_mutable
        if is_live or site.path.name != DATABASE or not file.is_file():
            raise NotFound("Only a published site has this file.")
        await compat.send_file(send, file, _TYPES[file.name])

    return f"^/(?P<name>{'|'.join(map(re.escape, _TYPES))})$", respond
