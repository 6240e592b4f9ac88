"""Bytes to text."""

from collections.abc import Iterator
from functools import partial
from typing import IO, Any

_CHUNK_BYTES = 1 << 20


def decode(data: bytes, charset: str | None = None) -> str:
    """A whole file or mail part: by its byte order mark, its charset, UTF-8 or Windows-1252."""
    return _unicode(data, user_encodings=[charset or "utf-8", "utf-8", "windows-1252", "latin-1"])


def decode_page(data: bytes) -> str:
    """A web page, which may name its own charset, with Unix line ends."""
    page = _unicode(data, user_encodings=["utf-8"], is_html=True)
    return page.replace("\r\n", "\n").replace("\r", "\n")


def decode_stream(stream: IO[bytes]) -> Iterator[str]:
    """A log's text, in chunks: by its byte order mark, else as UTF-8, whatever strays in."""
    from webencodings import iter_decode

    chunks: Iterator[str]
    chunks, _ = iter_decode(iter(partial(stream.read, _CHUNK_BYTES), b""), "utf-8", "replace")
    return chunks


def _unicode(data: bytes, **options: Any) -> str:
    # Slow to import, and a lookup never needs them.
    import logging

    from bs4 import UnicodeDammit

    logging.getLogger("bs4.dammit").disabled = True  # or it warns of every binary file
    return (UnicodeDammit(data, **options).unicode_markup or "") if data else ""
