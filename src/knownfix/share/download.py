"""The compressed database and its manifest: writing them, and downloading them within limits."""

import gzip
import hashlib
import json
import shutil
import sqlite3
import time
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path

import httpx
from zlib_ng import gzip_ng_threaded

from knownfix.exceptions import FetchError
from knownfix.http.transport import USER_AGENT, check_rate
from knownfix.http.urls import fit_to_show
from knownfix.model.progress import Progress
from knownfix.share.library import DATABASE
from knownfix.store.queries.reports import count_rows

ARCHIVE = f"{DATABASE}.gz"
MANIFEST = "knownfix-download.json"  # Datasette has its own knownfix.json
MOST_BYTES = 50_000_000_000
MOST_MANIFEST_BYTES = 1 << 20

_COMPRESSION = 6  # higher levels take much longer and save little

_MOST_REDIRECTS = 5
_CHUNK_BYTES = 1 << 20
_SPARE_DISK_BYTES = 50_000_000
_GZIP_MAGIC = b"\x1f\x8b"
# A host may compress a compressed file again on its way.
_MOST_LAYERS = 2


def write_download(database: Path, folder: Path, withdrawn: int = 0) -> list[str]:
    """Write both files. Returns their names, in the order in which to move them into place.

    `withdrawn` counts the threads that were left out on purpose.
    """
    with (
        database.open("rb") as plain,
        gzip_ng_threaded.open(folder / ARCHIVE, "wb", _COMPRESSION, threads=-1) as packed,
    ):
        shutil.copyfileobj(plain, packed)
    manifest = {
        "sha256": checksum(database),
        "bytes": database.stat().st_size,
        "threads": count_threads(database),
        "withdrawn": withdrawn,
    }
    (folder / MANIFEST).write_text(json.dumps(manifest) + "\n", encoding="utf-8")
    return [ARCHIVE, MANIFEST]


def checksum(database: Path) -> str:
    with database.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def count_threads(database: Path) -> int:
    """Of a file in any format, which nobody is writing. One that is no database has none."""
    try:
        uri = f"{database.absolute().as_uri()}?immutable=1"
        with closing(sqlite3.connect(uri, uri=True)) as conn:
            return count_rows(conn, "threads")
    except sqlite3.DatabaseError:
        return 0


def lost_most(before: int, after: int, explained: int = 0) -> bool:
    """Whether over half of the threads went, besides those that were withdrawn meanwhile."""
    return before - after - max(explained, 0) > before / 2


@contextmanager
def requested(
    client: httpx.Client, url: str, headers: Mapping[str, str] | None = None
) -> Iterator[httpx.Response]:
    """The response, with its body unread. Hosts of large files often redirect to another."""
    sent = {"User-Agent": USER_AGENT, "Accept-Encoding": "gzip", **(headers or {})}
    try:
        request = httpx.Request("GET", url, headers=sent)
        for _ in range(_MOST_REDIRECTS + 1):
            with closing(client.send(request, stream=True)) as response:
                if not response.next_request:
                    yield response
                    return
            if request.url.scheme == "https" and response.next_request.url.scheme != "https":
                raise FetchError(f"{fit_to_show(url)} redirects to an address that is not secure.")
            request = response.next_request
    except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
        reason = " ".join(str(error).split()).rstrip(".")[:200] or type(error).__name__
        raise FetchError(f"{fit_to_show(url)} could not be downloaded ({reason}).") from None
    raise FetchError(f"{fit_to_show(url)} redirects too often.")


def save(response: httpx.Response, path: Path, most_bytes: int, progress: Progress) -> None:
    """Write the body to a file, unpacked if it is compressed. Hosts label that in any way."""
    name = fit_to_show(str(response.url))
    _write(_body(response, progress), path, most_bytes + _CHUNK_BYTES, name)
    for _ in range(_MOST_LAYERS):
        with path.open("rb") as file:
            if file.read(len(_GZIP_MAGIC)) != _GZIP_MAGIC:
                return
        packed = path.replace(path.with_name(f"{path.name}.gz"))
        try:
            with gzip.open(packed) as plain:
                _write(iter(partial(plain.read, _CHUNK_BYTES), b""), path, most_bytes, name)
        except (gzip.BadGzipFile, EOFError, zlib.error):
            raise FetchError(f"{name} is damaged or cut short.") from None
        packed.unlink()


def _body(response: httpx.Response, progress: Progress) -> Iterator[bytes]:
    length = response.headers.get("content-length", "")
    total = int(length) // 1000 if length.isdecimal() else None
    started = time.monotonic()
    for chunk in response.iter_raw():
        done = response.num_bytes_downloaded
        check_rate(started, done)
        progress("Downloading kB", done // 1000, total)
        yield chunk


def _write(chunks: Iterable[bytes], path: Path, most_bytes: int, name: str) -> None:
    room = shutil.disk_usage(path.parent).free - _SPARE_DISK_BYTES
    with path.open("wb") as file:
        for chunk in chunks:
            size = file.tell() + len(chunk)
            if size > most_bytes:
                raise FetchError(f"{name} is larger than it may be.")
            if size > room:
                raise FetchError(f"The disk has no room for {name}: free some space.")
            file.write(chunk)
