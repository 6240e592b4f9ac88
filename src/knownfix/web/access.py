"""Who may see what. Datasette checks each table alone, but ours quote one another."""

import re
from collections.abc import Sequence
from typing import Any

from datasette import Forbidden, NotFound, Request, Response

from knownfix.store.moderation.withheld import has_withheld
from knownfix.web import compat
from knownfix.web.site import SHOWN_TABLES, Site

_SQLITES_OWN = re.compile("^sqlite_|_fts_")  # Datasette's alpha shows these to nobody


async def ensure_visible(site: Site, request: Request) -> None:
    """Raise `Forbidden` unless this visitor may see each table that the pages draw on."""
    await _ensure_tables(site, request, SHOWN_TABLES)


async def ensure_all_visible(site: Site, request: Request) -> None:
    """For SQL and the download, which reach every table."""
    tables = await site.datasette.get_database(site.database).table_names()
    await _ensure_tables(site, request, [name for name in tables if not _SQLITES_OWN.search(name)])


async def ensure_downloadable(site: Site, request: Request) -> None:
    await ensure_all_visible(site, request)
    action = "view-database-download"
    has_hidden_posts = await site.readers.run(lambda reader: has_withheld(reader.conn))
    if has_hidden_posts or not (
        site.datasette.setting("allow_download")
        and await compat.is_allowed(site.datasette, request.actor, action, site.database)
    ):
        raise Forbidden("The database cannot be downloaded.")


def listings_route(site: Site) -> tuple[str, Any]:
    """Datasette's own lists of databases, which name our tables and count their rows."""
    pattern = r"^/(?:\.jsono?|-/databases(?:\.json)?)$"
    other_views = compat.OtherViews(site.datasette, pattern)

    async def respond(request: Request, send: compat.Send) -> Response | None:
        if not (found := other_views.resolve(request)):
            raise NotFound("There is no such page.")
        await ensure_visible(site, request)
        view, request = found
        return await view(request, send)

    return pattern, respond


async def metadata_page(site: Site, request: Request) -> Response:
    """Datasette's own would show the settings of plugins, and so the members' password hashes."""
    metadata = compat.metadata_of(site.datasette)
    return Response.json({key: metadata[key] for key in metadata if key != "plugins"}, default=str)


async def _ensure_tables(site: Site, request: Request, tables: Sequence[str]) -> None:
    """Every way to the data passes here, and so finds the file that it may be given."""
    if not await site.may_see(request.actor, tables):
        raise Forbidden("You do not have permission to view this.")
    await site.public_copy.keep_current()
