"""The way in to Datasette's own pages over our database: its tables, SQL and download."""

from typing import Any
from urllib.parse import parse_qsl, urlencode

from datasette import Forbidden, NotFound, Request, Response

from knownfix.store.moderation.withheld import is_guarded
from knownfix.store.threads.loading import current_thread_id
from knownfix.web import compat
from knownfix.web.access import ensure_all_visible, ensure_downloadable, ensure_visible
from knownfix.web.compat import Send
from knownfix.web.exports import send_csv, table_request
from knownfix.web.refusal import ROW_ID, RefusedRequestError, failure
from knownfix.web.site import Site
from knownfix.web.table_filters import as_stored


def tables_route(site: Site) -> tuple[str, Any]:
    pattern = f"^/{compat.database_pattern(site.datasette, site.database)}(?:[./].*)?$"
    other_views = compat.OtherViews(site.datasette, pattern)

    async def respond(request: Request, send: Send) -> Response | None:
        if not (found := other_views.resolve(request)):
            raise NotFound("There is no such page.")
        view, request = found
        await _check_access(site, request)
        if merged := await _merged_thread(site, request):
            return merged
        asked = table_request.set(request)
        try:
            if "table" in request.url_vars and "pks" not in request.url_vars:
                request = await _with_stored_values(site, request)
            return await _mended(await view(request, send), request, send)
        except RefusedRequestError as refusal:
            return await failure(site, request, refusal.status, str(refusal))
        finally:
            table_request.reset(asked)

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
    arguments = await site.readers.run(lambda reader: as_stored(reader.conn, given))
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


async def _mended(response: Response | None, request: Request, send: Send) -> Response | None:
    """The response to send, unless it has been."""
    if response and request.path.endswith(".csv") and "_trace" not in request.args:
        await send_csv(response, send)
        return None
    if response and _is_download(request):
        compat.mend_download(response)
    return response
