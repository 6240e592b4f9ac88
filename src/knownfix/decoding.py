"""Bytes to text."""

from collections.abc import Iterator
from functools import partial
from typing import IO

_CHUNK_BYTES = 1 << 20


def decode(data: bytes) -> str:
    """A whole file's text: by its byte order mark, else as UTF-8, else as Windows saves it."""
    from bs4 import UnicodeDammit  # slow to import, and a lookup never needs it

    return UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""


def decode_stream(stream: IO[bytes]) -> Iterator[str]:
    """A log's text, in chunks: by its byte order mark, else as UTF-8, whatever strays in."""
    from webencodings import iter_decode

    chunks: Iterator[str]
    chunks, _ = iter_decode(iter(partial(stream.read, _CHUNK_BYTES), b""), "utf-8", "replace")
    return chunks
