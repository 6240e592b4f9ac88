"""The site's addresses, and what all of them share: permissions, methods and failures."""

import logging
import traceback
from collections.abc import Awaitable, Callable
from typing import Any

from datasette import Forbidden, Request, Response
from datasette.utils import add_cors_headers

from knownfix.exceptions import DatabaseError, InputError
from knownfix.web.error_page import error_page
from knownfix.web.lookup_page import lookup_json, lookup_page
from knownfix.web.refusal import status_of
from knownfix.web.reports_page import reports_page
from knownfix.web.site import Site
from knownfix.web.tables import table_routes
from knownfix.web.thread_page import thread_page

View = Callable[[Site, Request], Awaitable[Response]]

_READ = ("GET", "HEAD")
_ASK = (*_READ, "POST")
_ID = "(?P<id>[0-9]{1,18})"  # no longer than SQLite's integers
_log = logging.getLogger("knownfix")


def routes(site: Site) -> list[tuple[str, Any]]:
    return [
        ("^/$", _guarded(site, lookup_page, _READ)),
        ("^/-/similar$", _guarded(site, lookup_page, _ASK)),
        (r"^/-/similar\.json$", _guarded(site, lookup_json, _ASK)),
        (f"^/-/error/{_ID}$", _guarded(site, error_page, _READ)),
        (f"^/-/thread/{_ID}$", _guarded(site, thread_page, _READ)),
        ("^/-/reports$", _guarded(site, reports_page, _READ)),
        *table_routes(site),
    ]


def _guarded(site: Site, view: View, methods: tuple[str, ...]) -> Any:
    async def respond(request: Request) -> Response:
        if request.method in methods:
            response = await _attempt(site, view, request)
        else:
            is_preflight = request.method == "OPTIONS"
            refusal = f"Use {' or '.join(methods)} here."
            response = Response("") if is_preflight else await _failure(site, request, 405, refusal)
            response.headers["Allow"] = ", ".join(methods)
        if site.datasette.cors and _wants_json(request):
            add_cors_headers(response.headers)
            response.headers["Access-Control-Allow-Headers"] = "Authorization, Content-Type"
        return response

    return respond


async def _attempt(site: Site, view: View, request: Request) -> Response:
    try:
        await site.ensure_visible(request)
        return await view(site, request)
    except Forbidden:
        if not _wants_json(request):
            raise  # for Datasette, where another plugin may turn it into a login page
        return await _failure(site, request, 403, "You do not have permission to view this.")
    except InputError as problem:
        return await _failure(site, request, status_of(problem), str(problem))
    except DatabaseError as problem:
        return await _failure(site, request, 503, str(problem).replace(str(site.path), "The file"))
    except Exception as bug:
        # Datasette would log the message and every local variable, and so the paste.
        frames = "".join(traceback.format_tb(bug.__traceback__))
        _log.error("%s in %s\n%s", type(bug).__name__, view.__name__, frames)
        return await _failure(site, request, 500, "Something went wrong on our side.")


async def _failure(site: Site, request: Request, status: int, sentence: str) -> Response:
    if _wants_json(request):
        return Response.json({"ok": False, "error": sentence, "status": status}, status=status)
    return await site.page(request, "failure", status, sentence=sentence)


def _wants_json(request: Request) -> bool:
    return bool(request.path.endswith(".json"))
