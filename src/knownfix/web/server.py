"""Run Datasette over one knownfix database, and keep its members signed in."""

import asyncio
import hashlib
import json
import os
import secrets
import socket
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from functools import partial
from ipaddress import ip_address
from pathlib import Path
from typing import Any

import uvicorn
from datasette import Request, Response
from datasette.app import Datasette
from platformdirs import user_state_path

from knownfix.exceptions import InputError, KnownfixError
from knownfix.model.answer import Json
from knownfix.model.progress import Progress
from knownfix.web import compat
from knownfix.web.compat import App, Send
from knownfix.web.site import Site, site_of

_VARIABLE = "DATASETTE_SECRET"
_PAGE_WAIT = 8  # seconds
_NOT_READY = """This site is being prepared for visitors. The page will load when it is ready.

If you started it, you need not wait: open the link with a key that `knownfix serve` printed.
"""


def make_datasette(
    database: Path,
    metadata: Json,
    *,
    folder: Path | None = None,
    base_url: str = "/",
    secret: str | None = None,
) -> Datasette:
    """`folder` is a published one: it may hold the owner's `static/` and `templates/`."""
    if any(mark in str(database) for mark in "?#%"):
        # Datasette puts the path into a URI as it is, and would open some other file.
        raise InputError(f"Datasette cannot open {database}: its path has a ?, # or % in it.")
    # SQLite keeps a live database's locks in files beside it.
    immutable = bool(folder) or not os.access(database.parent, os.W_OK)
    return Datasette(
        files=[] if immutable else [str(database)],
        immutables=[str(database)] if immutable else [],
        metadata=metadata,
        settings={
            "base_url": f"/{base_url.strip('/')}/".replace("//", "/"),
            "allow_download": bool(folder),
        },
        static_mounts=[("static", str(folder / "static"))] if folder else [],
        template_dir=str(folder / "templates") if folder else None,
        secret=secret,
    )


def run_server(
    datasette: Datasette,
    host: str,
    port: int,
    announce: Callable[[str, bool, str], None],
    *,
    is_published: bool,
    uncleaned: bool,
    showing: Callable[[], AbstractContextManager[Progress]],
) -> None:
    """Serve until interrupted.

    `announce` is given the address, whether a copy is served, and the user's own link, if any.
    """
    with _listen(host, port) as listener:
        address, port = listener.getsockname()[:2]
        site, path = site_of(datasette), datasette.urls.instance()
        assert site
        is_local = ip_address(address).is_loopback and path == "/"
        if uncleaned and not is_local:
            raise InputError("--uncleaned is for this machine alone: drop --host and --base-url.")
        needs_copy = not (is_published or uncleaned)
        site.public_copy.always = needs_copy and not is_local
        with showing() as progress:
            asyncio.run(site.public_copy.keep_current(progress))
        name = f"[{host}]" if ":" in host else host
        url, app, own_link = f"http://{name}:{port}{path}", datasette.app(), ""
        if needs_copy and not site.public_copy.made and asyncio.run(site.is_open()):
            key = secrets.token_urlsafe(16)
            app, own_link = _copy_on_demand(app, site, key, port), f"{url}?key={key}"
        announce(url, site.public_copy.made > 0, own_link)
        # A short lookup takes turns with a long one at each query, so make the turns short.
        sys.setswitchinterval(0.0005)
        # A container's proxy has no fixed address. Its word decides only the scheme of links.
        config = uvicorn.Config(app, log_level="warning", lifespan="on", forwarded_allow_ips="*")
        uvicorn.Server(config).run([listener])


def _copy_on_demand(app: App, site: Site, key: str, port: int) -> App:
    """Show the database itself to whoever has the key. Anybody else waits for the cleaned copy.

    It takes a key, since a proxy's requests come from loopback too, and need not say so.
    """
    cookie = f"knownfix_key_{port}"  # all ports of a host share their cookies

    def is_key(text: str | None) -> bool:
        return secrets.compare_digest(ascii(text), ascii(key))

    async def instead(request: Request) -> Response | None:
        if is_key(request.args.get("key")):
            response = Response.redirect("/")
            response.set_cookie(cookie, key, httponly=True)
            return response
        if site.public_copy.made or is_key(request.cookies.get(cookie)):
            return None
        is_page = request.method == "GET" and "text/html" in request.headers.get("accept", "")
        try:
            await asyncio.wait_for(site.public_copy.ensure_made(), _PAGE_WAIT if is_page else None)
        except TimeoutError:
            return Response.text(_NOT_READY, 503, {"Refresh": "5", "Retry-After": "5"})
        except KnownfixError as problem:
            return Response.text(str(problem).replace(str(site.path), "The file"), 503)
        return None

    async def outer(scope: Json, receive: Any, send: Send) -> None:
        if scope["type"] == "http" and (response := await instead(Request(scope, receive))):
            await response.asgi_send(send)
        else:
            await app(scope, receive, send)

    return outer


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        reason = (error.strerror or "").partition(" (while")[0].lower()
        advice = "choose another --port or --host"
        raise InputError(f"Cannot serve on {host}, port {port} ({reason}): {advice}.") from None
    # Without this, each small response on a kept connection would wait 40 ms for an ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def signing_secret(metadata: Json, warn: Callable[[str], None]) -> str | None:
    """The secret that signs members' cookies: the same after a restart, until accounts change."""
    if not (compat.can_sign_in() and metadata.get("plugins")):
        if _names_members(metadata):
            warn("The metadata names members, but no plugin is set up to sign them in.")
            warn("Install datasette-auth-passwords, and list the accounts under `plugins`.")
        return os.environ.get(_VARIABLE)
    if not (secret := os.environ.get(_VARIABLE) or _stored_secret()):
        warn(f"Set {_VARIABLE} to a long random text, or each restart signs everybody out.")
        return None
    return hashlib.sha256(
        json.dumps([secret, metadata["plugins"]], default=str).encode()
    ).hexdigest()


def _names_members(section: object) -> bool:
    return isinstance(section, dict) and (
        isinstance(section.get("allow"), dict) or any(map(_names_members, section.values()))
    )


def _stored_secret() -> str:
    """Not in the published folder, which may be copied to a public place."""
    try:
        path = user_state_path("knownfix", ensure_exists=True) / "secret"
        for_owner_only = partial(os.open, mode=0o600)
        with suppress(FileExistsError), open(path, "x", opener=for_owner_only) as file:
            file.write(secrets.token_hex(32))
        return path.read_text()
    except OSError:
        return ""
