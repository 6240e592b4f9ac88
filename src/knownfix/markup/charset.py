"""Bytes to text, the way Firefox does it: a byte order mark, else a stated or detected charset."""

import codecs
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain
from typing import IO

import webencodings
from chardetng_py import detect

_CHUNK_BYTES = 1 << 20
# Programs write these whatever the bytes are, so they state nothing.
_DEFAULT_CHARSETS = ("us-ascii", "ascii", "utf-8")
_REGION = b"fr"  # a domain of Western Europe, so that Windows-1252 wins where it is close


def decode(data: bytes, charset: str | None = None) -> str:
    """A file, page or mail part. `charset` is what its headers or `<meta>` say, if anything."""
    stated = "" if (charset or "").lower() in _DEFAULT_CHARSETS else charset
    encoding = webencodings.lookup(stated or "") or _detected(data)
    text: str = webencodings.decode(data, encoding)[0]
    return text


def decode_page(data: bytes) -> str:
    """A web page or a note, with Unix line ends."""
    return decode(data).replace("\r\n", "\n").replace("\r", "\n")


def decode_stream(stream: IO[bytes]) -> Iterator[str]:
    """A log or JSON Lines, in chunks. Many programs wrote it, so each line has its own charset."""
    start = stream.read(_CHUNK_BYTES)
    chunks = chain([start], iter(partial(stream.read, _CHUNK_BYTES), b""))
    if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):  # lines do not end in b"\n"
        yield from webencodings.iter_decode(chunks, "utf-16")[0]
        return
    for chunk in _cut_between_lines(chunks):
        yield "".join(map(_decode_line, chunk.splitlines(keepends=True)))


def _decode_line(line: bytes) -> str:
    try:  # the detector would say the same of valid UTF-8, a hundred times more slowly
        return line.decode().removeprefix("\ufeff")
    except UnicodeDecodeError:
        return decode(line)


def _detected(data: bytes) -> str:
    name: str = detect(data, allow_utf8=True, tld=_REGION)
    return name.replace("cp874", "windows-874")  # the one that the two libraries spell differently


def _cut_between_lines(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """The same bytes, with no character split. A line longer than a chunk is cut at a space."""
    rest = b""
    for chunk in chunks:
        rest += chunk
        end = rest.rfind(b"\n") + 1
        if not end and len(rest) > _CHUNK_BYTES:
            end = rest.rfind(b" ") + 1 or len(rest)
        if end:
            yield rest[:end]
            rest = rest[end:]
    if rest:
        yield rest
