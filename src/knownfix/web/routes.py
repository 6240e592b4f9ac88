"""The site's routes, and what they share: methods, failures, middleware and templates."""

import logging
import re
import traceback
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

from datasette import Forbidden, NotFound, Request, Response
from jinja2 import ChoiceLoader, Environment, FileSystemLoader

from knownfix.exceptions import DatabaseError, InputError, InternalError
from knownfix.model.answer import Json
from knownfix.share.download import ARCHIVE, MANIFEST
from knownfix.share.faq import TEMPLATE_NAMES
from knownfix.share.library import DATABASE
from knownfix.store.derived import signature_id
from knownfix.web import compat
from knownfix.web.compat import App, Send
from knownfix.web.lookup import MOST_MEGABYTES, lookup_json, lookup_page, openapi_json
from knownfix.web.pages import browse_page, error_page, note_page, thread_json, thread_page
from knownfix.web.reports import problem_page, reports_page, triage_page
from knownfix.web.site import (
    RefusedRequestError,
    Site,
    ensure_downloadable,
    ensure_visible,
    failure,
    status_of,
    wants_json,
)
from knownfix.web.tables import FLAGS, may_open, tables_route, with_labels

View = Callable[[Site, Request], Awaitable[Response]]

_READ = ("GET", "HEAD")
_ASK = (*_READ, "POST")
_ID = "(?P<id>[^/]+)"
_log = logging.getLogger("knownfix")

_DOWNLOAD_TYPES = {ARCHIVE: "application/gzip", MANIFEST: "application/json"}

_ASKED_COOKIE = "knownfix_asked"
_LOGIN_SECONDS = 900
_CACHEABLE = (b"cache-control", b"private, no-cache")

# Not at the top of `templates`, where they would also restyle a Datasette that is not ours.
_OVERRIDES = Path(__file__).parent / "templates" / "overrides"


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
        (f"^/-/problem/{_ID}$", _guarded(site, problem_page, _READ)),
        ("^/-/triage$", _guarded(site, triage_page, _READ)),
        (r"^/-/metadata(?:\.json)?$", _guarded(site, _metadata_page, _READ)),
        _with_refusals(site, *_listings_route(site)),
        _with_refusals(site, *_downloads_route(site)),
        _with_refusals(site, *tables_route(site)),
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


def _with_refusals(site: Site, pattern: str, view: Any) -> tuple[str, Any]:
    """For a route that leaves its methods and other failures to Datasette."""

    async def respond(request: Request, send: Send) -> Any:
        try:
            return await view(request, send)
        except RefusedRequestError as refusal:
            return await failure(site, request, refusal.status, str(refusal))

    return pattern, respond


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


def _downloads_route(site: Site) -> tuple[str, Any]:
    """The files of a published folder that `knownfix pull` asks for."""

    async def respond(request: Request, send: Send) -> None:
        await ensure_downloadable(site, request)
        file = site.path.with_name(request.url_vars["name"])
        is_live = site.datasette.get_database(site.database).is_mutable
        if is_live or site.path.name != DATABASE or not file.is_file():
            raise NotFound("Only a published site has this file.")
        await compat.send_file(send, file, _DOWNLOAD_TYPES[file.name])

    return f"^/(?P<name>{'|'.join(map(re.escape, _DOWNLOAD_TYPES))})$", respond


def _listings_route(site: Site) -> tuple[str, Any]:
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


async def _metadata_page(site: Site, request: Request) -> Response:
    """Datasette's own would show the settings of plugins, and so the members' password hashes."""
    metadata = site.metadata
    return Response.json({key: metadata[key] for key in metadata if key != "plugins"}, default=str)


def wrapped(site: Site, app: App) -> App:
    """Add what every request and response needs, outside Datasette's router."""
    base_url, database = site.datasette.setting("base_url"), site.links.database_name()

    async def outer(scope: Json, receive: Any, send: Send) -> None:
        async def send_cacheable(message: Json) -> None:
            await send(_cacheable(message))

        path = scope.get("path", "")
        if _needs_base_url(base_url, database, path):
            scope = _with_prefix(base_url.rstrip("/"), scope)
        if scope["type"] == "http":
            send = _returning_after_login(site, Request(scope, receive), send)
        await app(scope, receive, send_cacheable if path.endswith("/-/similar") else send)
        if scope["type"] == "lifespan":  # the server has stopped
            site.public_copy.close()

    return outer


def _returning_after_login(site: Site, request: Request, send: Send) -> Send:
    """Login plugins redirect to the home page, so a cookie remembers the page that was refused."""
    home, asked = site.datasette.urls.instance(), request.cookies.get(_ASKED_COOKIE)

    def remembering(page: str, seconds: int) -> tuple[bytes, bytes]:
        cookie = f"{_ASKED_COOKIE}={quote(page, safe='')}; Max-Age={seconds}; Path={home}"
        return b"set-cookie", f"{cookie}; HttpOnly; SameSite=Lax".encode()

    def changed(status: int, headers: list[Any]) -> list[Any]:
        is_page = request.method == "GET" and "text/html" in request.headers.get("accept", "")
        if status == 403 and is_page and compat.can_sign_in():
            return [*headers, remembering(request.full_path.removeprefix(home), _LOGIN_SECONDS)]
        cookies = (value for name, value in headers if name.lower() == b"set-cookie")
        if asked and status == 302 and any(value.startswith(b"ds_actor=") for value in cookies):
            page = home + quote(unquote(asked), safe="/?&=%+~").lstrip("/")
            others = [header for header in headers if header[0].lower() != b"location"]
            return [*others, (b"location", page.encode()), remembering("", 0)]
        return headers

    async def send_changed(message: Json) -> None:
        if message["type"] == "http.response.start":
            message = message | {"headers": changed(message["status"], message["headers"])}
        await send(message)

    return send_changed


def _needs_base_url(base_url: str, database: str, path: str) -> bool:
    """Whether a proxy has stripped `base_url` from a path for which Datasette needs it."""
    if not path.startswith(base_url):
        return path.endswith("/")  # it will redirect to this path, less the slash
    # Under /knownfix/, a stripped /knownfix/threads would be stripped again.
    own_start = rf"$|-/|static/|favicon\.ico|{re.escape(database)}\b"
    return base_url == f"/{database}/" and not re.match(own_start, path.removeprefix(base_url))


def _with_prefix(prefix: str, scope: Json) -> Json:
    raw_path = scope.get("raw_path") or scope["path"].encode()
    return scope | {"path": prefix + scope["path"], "raw_path": prefix.encode() + raw_path}


def _cacheable(message: Json) -> Json:
    """Datasette says `no-store` to whoever has a cookie, and Back would ask to post again."""
    if message["type"] != "http.response.start":
        return message
    others = [header for header in message["headers"] if header[0].lower() != _CACHEABLE[0]]
    return message | {"headers": [*others, _CACHEABLE]}


def prepare_templates(env: Environment, site: Site) -> None:
    """Put our templates before Datasette's, and name what they may use."""
    assert env.loader is not None
    # The owner's `--template-dir` still comes first.
    folders = [folder for folder in (site.datasette.template_dir, _OVERRIDES) if folder]
    env.loader = ChoiceLoader([FileSystemLoader(folders), env.loader])
    env.globals["knownfix"] = TEMPLATE_NAMES | {
        "site": site,
        "links": site.links,
        "signature_id": signature_id,
        "flags": FLAGS,
        "with_labels": partial(with_labels, site),
        "may_open": partial(may_open, site),
        "link_with": partial(compat.link_with, site.datasette),
        "most_megabytes": MOST_MEGABYTES,
    }
