"""Where Datasette's table pages need a hand: hidden posts, tags, and links under `base_url`."""

import re
from typing import Any

from datasette import Request, Response
from datasette.filters import FilterArguments
from datasette.utils import tilde_decode, tilde_encode

from knownfix.web.site import Site

_HIDDEN = (
    "SELECT posts.id FROM marks CROSS JOIN posts"
    " ON posts.thread_id = marks.thread_id AND posts.key = marks.post_key WHERE mark = 'hide'"
)
# Datasette's own condition unpacks each thread's list, and makes the facets run out of time.
# This one says the same, and the index answers it.
_TAGGED = (
    "tags IN (SELECT list FROM (SELECT DISTINCT tags AS list FROM threads)"
    " WHERE :tag IN (SELECT value FROM json_each(list)))"
)


async def table_filter(site: Site, request: Request, table: str) -> FilterArguments | None:
    """What we add to the visitor's own conditions."""
    if table == "threads" and (tag := request.args.get("tags__arraycontains")):
        return FilterArguments([_TAGGED], {"tag": tag})
    return await _without_hidden_posts(site) if table == "posts" else None


async def _without_hidden_posts(site: Site) -> FilterArguments | None:
    # Only if there are any: with a condition, counting the posts has to visit each.
    hidden = await site.datasette.get_database(site.database).execute(f"{_HIDDEN} LIMIT 1")
    return FilterArguments([f"id NOT IN ({_HIDDEN})"]) if hidden.rows else None


def table_routes(site: Site) -> list[tuple[str, Any]]:
    database = re.escape(tilde_encode(site.database))
    row = rf"^/{database}/(?i:posts)/(?P<id>[^/]+?)(?P<format>\.\w+)?$"
    routes = [(row, lambda request: _post_row(site, request))]
    if (base_url := site.datasette.setting("base_url")) != "/":
        doubled = f"^{re.escape(base_url)}(?P<path>{database}(?:[/.].*)?)$"
        routes.append((doubled, lambda request: _undoubled(site, request)))
    return routes


def _undoubled(site: Site, request: Request) -> Response:
    """Unless a proxy strips `base_url`, Datasette 0.65 puts it twice in facet and sort links."""
    path = site.datasette.urls.path(request.url_vars["path"])
    return Response.redirect(f"{path}?{request.query_string}".removesuffix("?"))


def _post_row(site: Site, request: Request) -> Response:
    """Datasette's row page takes no filter, so the table stands in for it."""
    table = site.links.table("posts", id=tilde_decode(request.url_vars["id"]))
    address = table.replace("?", f"{request.url_vars['format'] or ''}?", 1)
    return Response.redirect(f"{address}&{request.query_string}".removesuffix("&"))
