"""Running Datasette over one knownfix database."""

import os
import socket
import sys
from collections.abc import Callable
from ipaddress import ip_address
from pathlib import Path

import uvicorn
from datasette.app import Datasette

from knownfix.exceptions import InputError
from knownfix.model.answer import Json
from knownfix.web.compat import App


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
        settings={"base_url": path_of(base_url), "allow_download": bool(folder)},
        static_mounts=[("static", str(folder / "static"))] if folder else [],
        template_dir=str(folder / "templates") if folder else None,
        secret=secret,
    )


def path_of(base_url: str) -> str:
    return f"/{base_url.strip('/')}/".replace("//", "/")


def run_server(
    make_app: Callable[[bool], App], host: str, port: int, announce: Callable[[str], None]
) -> None:
    """Serve until interrupted. `make_app` is told whether other machines can connect."""
    with _listen(host, port) as listener:
        address, port = listener.getsockname()[:2]
        app = make_app(not ip_address(address).is_loopback)
        announce(f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}")
        # A short lookup takes turns with a long one at each query, so make the turns short.
        sys.setswitchinterval(0.0005)
        # A container's proxy has no fixed address. Its word decides only the scheme of links.
        config = uvicorn.Config(
            app, interface="asgi3", log_level="warning", lifespan="on", forwarded_allow_ips="*"
        )
        uvicorn.Server(config).run([listener])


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
