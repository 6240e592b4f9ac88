"""The site's addresses, and what all of them share: permissions, methods and failures."""

import logging
import traceback
from collections.abc import Awaitable, Callable
from typing import Any

from datasette import Forbidden, Request, Response

from knownfix.exceptions import DatabaseError, InputError, InternalError
from knownfix.web import compat
from knownfix.web.access import ensure_visible, listings_route, metadata_page
from knownfix.web.browse_page import browse_page
from knownfix.web.downloads import downloads_route
from knownfix.web.error_page import error_page
from knownfix.web.lookup_page import lookup_json, lookup_page
from knownfix.web.note_page import note_page
from knownfix.web.openapi import openapi_json
from knownfix.web.refusal import failure, status_of, wants_json
from knownfix.web.reports_page import reports_page
from knownfix.web.site import Site
from knownfix.web.tables import tables_route
from knownfix.web.thread_page import thread_json, thread_page
from knownfix.web.triage_page import triage_page

View = Callable[[Site, Request], Awaitable[Response]]

_READ = ("GET", "HEAD")
_ASK = (*_READ, "POST")
_ID = "(?P<id>[^/]+)"
_log = logging.getLogger("knownfix")


def routes(site: Site) -> list[tuple[str, Any]]:
    return [
        ("^/$", _guarded(site, lookup_page, _READ)),
        ("^/-/similar$", _guarded(site, lookup_page, _ASK)),
        (r"^/-/similar\.json$", _guarded(site, lookup_json, _ASK)),
        (f"^/-/error/{_ID}$", _guarded(site, error_page, _READ)),
        (f"^/-/note/{_ID}$", _guarded(site, note_page, _READ)),
        (f"^/-/thread/{_ID}$", _guarded(site, thread_page, _READ)),
        (r"^/-/thread\.json$", _guarded(site, thread_json, _READ)),
        ("^/-/browse$", _guarded(site, browse_page, _READ)),
        (r"^/-/openapi\.json$", _guarded(site, openapi_json, _READ)),
        ("^/-/reports$", _guarded(site, reports_page, _READ)),
        ("^/-/triage$", _guarded(site, triage_page, _READ)),
        (r"^/-/metadata(?:\.json)?$", _guarded(site, metadata_page, _READ)),
        listings_route(site),
        downloads_route(site),
        tables_route(site),
    ]


def _guarded(site: Site, view: View, methods: tuple[str, ...]) -> Any:
    async def respond(request: Request) -> Response:
        if request.method in methods:
            response = await _attempt(site, view, request)
        else:
            is_preflight = request.method == "OPTIONS"
            refusal = f"Use {' or '.join(methods)} here."
            response = Response("") if is_preflight else await failure(site, request, 405, refusal)
            response.headers["Allow"] = ", ".join(methods)
        if site.datasette.cors and wants_json(request):
            compat.allow_other_origins(response)
        return response

    return respond


async def _attempt(site: Site, view: View, request: Request) -> Response:
    try:
        await ensure_visible(site, request)
        return await view(site, request)
    except Forbidden:
        if not wants_json(request):
            raise  # for Datasette, where another plugin may turn it into a login page
        return await failure(site, request, 403, "You do not have permission to view this.")
    except InputError as problem:
        return await failure(site, request, status_of(problem), str(problem))
    except DatabaseError as problem:
        _log.error("%s", problem)
        return await failure(site, request, 503, str(problem).replace(str(site.path), "The file"))
    except Exception as bug:
        _log_without_message(bug, view)
        return await failure(site, request, 500, "Something went wrong on our side.")


def _log_without_message(failed: BaseException, view: View) -> None:
    """Datasette would log the message and every local variable, and so the paste."""
    if isinstance(failed, InternalError):
        failed = failed.__cause__ or failed
    frames = "".join(traceback.format_tb(failed.__traceback__))
    _log.error("%s in %s\n%s", type(failed).__name__, view.__name__, frames)
