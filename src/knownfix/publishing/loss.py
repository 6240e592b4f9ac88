"""Refusing to replace a publication with one that has lost most of its threads."""

import json
import sqlite3
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from knownfix.exceptions import FetchError, InputError
from knownfix.model.progress import quietly
from knownfix.model.wording import counted
from knownfix.publishing.download import ARCHIVE, DATABASE, MANIFEST, count_threads, lost_most
from knownfix.store import public_copy
from knownfix.store.sync.subscriptions import subscriptions

_MOST_MANIFEST_BYTES = 1 << 20
_ADVICE = "`knownfix status` shows each source's last failure. To publish anyway, add --force."


class _Size(NamedTuple):
    threads: int
    withdrawn: int = 0


def refuse_loss(
    conn: sqlite3.Connection, folder: Path, site: str, warn: Callable[[str], None]
) -> None:
    """Compare with the publication in the folder, or if there is none, with the live site's."""
    now = _Size(len(public_copy.public_thread_ids(conn)), public_copy.count_left_out(conn))
    if not (now.threads or now.withdrawn):
        raise InputError(f"The database has no threads, so nothing was published. {_ADVICE}")
    try:
        has_copy = (folder / DATABASE).is_file()
        earlier = _in_folder(folder) if has_copy else _on_site(site) if site else _Size(0)
    except FetchError as problem:
        if any(s.failed_at or not s.last_sync for s in subscriptions(conn)):
            cause = "A source has failed, so threads may be missing, and nothing was published."
            raise FetchError(f"{problem} {cause} {_ADVICE}") from None
        warn(f"{problem} So the new publication was not compared with it.")
        return
    if lost_most(earlier.threads, now.threads, now.withdrawn - earlier.withdrawn):
        raise InputError(
            f"The last publication had {counted(earlier.threads, 'thread')}, and this one would"
            f" have {now.threads:,}, so nothing was published. {_ADVICE}"
        )


def _in_folder(folder: Path) -> _Size:
    return _in_manifest(folder / MANIFEST) or _Size(count_threads(folder / DATABASE))


def _on_site(site: str) -> _Size:
    """The manifest of 0.2.0 has no counts, so there the database itself is fetched."""
    from knownfix.library.pulling import MOST_BYTES

    with TemporaryDirectory() as scratch:
        file = Path(scratch, DATABASE)
        if not _download(f"{site}/{MANIFEST}", file, _MOST_MANIFEST_BYTES):
            return _Size(0)
        if size := _in_manifest(file):
            return size
        return _Size(count_threads(file) if _download(f"{site}/{ARCHIVE}", file, MOST_BYTES) else 0)


def _download(url: str, file: Path, most_bytes: int) -> bool:
    """Whether there is such a file."""
    from knownfix.http.transport import open_connections
    from knownfix.http.urls import fit_to_show
    from knownfix.library.downloading import requested, save

    with open_connections(None) as client, requested(client, url) as response:
        if response.status_code == 404:
            return False
        if response.status_code != 200:
            raise FetchError(f"{fit_to_show(url)} answered HTTP {response.status_code}.")
        save(response, file, most_bytes, quietly)
        return True


def _in_manifest(file: Path) -> _Size | None:
    with suppress(OSError, ValueError, RecursionError):
        match json.loads(file.read_bytes()):
            case {"threads": int(threads), "withdrawn": int(withdrawn)}:
                return _Size(threads, withdrawn)
    return None
