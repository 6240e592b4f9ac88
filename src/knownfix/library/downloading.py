"""Getting a file from a static host or a site, within a limit of size and time."""

import gzip
import shutil
import time
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path

import httpx

from knownfix.exceptions import FetchError
from knownfix.http.transport import USER_AGENT, check_rate
from knownfix.http.urls import fit_to_show
from knownfix.model.progress import Progress

_MOST_REDIRECTS = 5
_CHUNK_BYTES = 1 << 20
_SPARE_DISK_BYTES = 50_000_000
_GZIP_MAGIC = b"\x1f\x8b"
# A host may compress a compressed file again on its way.
_MOST_LAYERS = 2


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
