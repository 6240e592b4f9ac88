"""What `knownfix serve` does for a site with members. A Datasette plugin signs them in."""

import hashlib
import json
import os
import secrets
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from platformdirs import user_state_path

from knownfix.model.answer import Json
from knownfix.web import compat

_VARIABLE = "DATASETTE_SECRET"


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
