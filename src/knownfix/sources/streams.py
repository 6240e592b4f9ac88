"""Reading bytes that may be endless, or break off."""

import io
import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Callable
from typing import IO, Any

from knownfix.exceptions import InputError

MAX_WHOLE_BYTES = 512_000_000
BUFFER_BYTES = 1 << 16

# What reading damaged or unreadable data can raise.
DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError, tarfile.TarError, zipfile.BadZipFile)


def describe_damage(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"cannot be read: {error.strerror.lower()}"
    if isinstance(error, EOFError):
        return "the compressed data is cut short; fetch the file again"
    return f"the compressed data or archive is damaged ({error})"


def read_whole(stream: IO[bytes]) -> bytes:
    content = io.BytesIO()
    while chunk := stream.read(BUFFER_BYTES):
        content.write(chunk)
        if content.tell() > MAX_WHOLE_BYTES:
            raise InputError(f"larger than {MAX_WHOLE_BYTES // 10**6} MB; split it into parts")
    return content.getvalue()


class Metered(io.RawIOBase):
    """A stream that reports how much is read from it."""

    def __init__(self, stream: io.BufferedIOBase, report: Callable[[int], None]) -> None:
        self._stream = stream
        self._report = report

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        size = self._stream.readinto1(buffer)
        self._report(size)
        return size


class Previewed(io.RawIOBase):
    """A stream whose `start` can be looked at first. Damage shows only when it is read up to."""

    def __init__(self, stream: io.BufferedIOBase, size: int) -> None:
        self._rest = stream
        self._start = io.BytesIO()
        self.damage: Exception | None = None
        try:
            while self._start.tell() < size and (chunk := stream.read1(BUFFER_BYTES)):
                self._start.write(chunk)
        except DAMAGE as error:
            self.damage = error
        self.start = self._start.getvalue()
        self.is_all = len(self.start) < size and not self.damage
        self._start.seek(0)

    def readable(self) -> bool:
        return True

    def read(self, size: int = -1) -> bytes:
        if chunk := self._start.read(size):
            return chunk
        if self.damage:
            raise self.damage
        return self._rest.read1(size)
