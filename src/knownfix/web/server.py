"""Running Datasette over one knownfix database."""

import os
import socket
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import uvicorn
from datasette.app import Datasette
from datasette.plugins import pm
from datasette.utils import BadMetadataError, parse_metadata

from knownfix.exceptions import InputError
from knownfix.markup.decoding import decode


def make_datasette(database: Path, metadata: Path, *, immutable: bool, base_url: str) -> Datasette:
    if any(mark in str(database) for mark in "?#%"):
        # Datasette puts the path into a URI as it is, and would open some other file.
        raise InputError(f"Datasette cannot open {database}: its path has a ?, # or % in it.")
    # SQLite keeps a live database's locks in files beside it.
    immutable = immutable or not os.access(database.parent, os.W_OK)
    return Datasette(
        files=[] if immutable else [str(database)],
        immutables=[str(database)] if immutable else [],
        metadata=_read_metadata(metadata),
        settings={"base_url": f"/{base_url.strip('/')}/".replace("//", "/")},
    )


def run_server(datasette: Datasette, host: str, port: int, announce: Callable[[str], None]) -> None:
    """Serve until interrupted. `announce` is given the site's address once it listens."""
    with _listen(host, port) as listener:
        place = f"[{host}]" if ":" in host else host
        announce(f"http://{place}:{listener.getsockname()[1]}{datasette.urls.instance()}")
        # With Rich, Datasette typesets a page of traceback for each 404, while every visitor waits.
        # Real faults still go to stderr.
        pm.get_plugin("datasette.handle_exception").rich = None
        # A short lookup takes turns with a long one at each query, so make the turns short.
        sys.setswitchinterval(0.0005)
        config = uvicorn.Config(datasette.app(), log_level="warning", lifespan="on")
        uvicorn.Server(config).run([listener])


def _read_metadata(path: Path) -> dict[str, Any]:
    try:
        metadata = parse_metadata(decode(path.read_bytes())) or {}
    except BadMetadataError:
        metadata = None
    if not isinstance(metadata, dict):
        raise InputError(f"{path} is not Datasette metadata: it must be a mapping in valid YAML.")
    return metadata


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
