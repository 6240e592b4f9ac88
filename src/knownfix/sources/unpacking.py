"""What a file holds, through any compression and archives, with nothing written to disk."""

import bz2
import gzip
import io
import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from typing import IO, Any, NamedTuple

from knownfix.problems import InputError
from knownfix.sources.document import Problem

MAX_LAYERS = 6  # a .txt.gz in a .tar.xz has three
MAX_WHOLE_BYTES = 512_000_000
# A file may expand to this allowance plus this many times its own size.
EXPANSION_ALLOWANCE = 256_000_000
MAX_EXPANSION = 200

_MEMBER_COST = 4096  # so that endless empty members run out too
_BUFFER_BYTES = 1 << 16
_DECOMPRESSORS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"\xfd7zXZ\0": lzma.open,
    b"BZh91AY": bz2.open,
}
_ZIP_MAGIC = b"PK\x03\x04"

# What reading damaged or unreadable data can raise.
DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError, tarfile.TarError, zipfile.BadZipFile)


class ExpansionError(InputError):
    """The file expands beyond any real archive, so the rest of it is left unread."""


class Member(NamedTuple):
    """Plain content. It can be read only until the next member is asked for."""

    name: str
    stream: IO[bytes]
    in_archive: bool


def members_of(file: io.BufferedReader, name: str, size: int) -> Iterator[Member | Problem]:
    return _Unpacker(size).unpack(file, name, layers=0, in_archive=False)


def describe_damage(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"cannot be read: {error.strerror.lower()}"
    if isinstance(error, EOFError):
        return "the compressed data is cut short; fetch the file again"
    return f"damaged: {error}"


def read_whole(stream: IO[bytes], start: bytes = b"") -> bytes:
    content = io.BytesIO()
    content.write(start)
    while chunk := stream.read(_BUFFER_BYTES):
        content.write(chunk)
        if content.tell() > MAX_WHOLE_BYTES:
            raise InputError(f"larger than {MAX_WHOLE_BYTES // 10**6} MB; split it into parts")
    return content.getvalue()


def resumed(start: bytes, rest: IO[bytes]) -> IO[bytes]:
    """The whole of a stream whose `start` was already read."""
    return io.BufferedReader(_Resumed(start, rest))


class _Unpacker:
    def __init__(self, size: int) -> None:
        self._bytes_left = EXPANSION_ALLOWANCE + MAX_EXPANSION * size

    def unpack(
        self, stream: io.BufferedReader, name: str, layers: int, in_archive: bool
    ) -> Iterator[Member | Problem]:
        if layers > MAX_LAYERS:
            raise ExpansionError(f"archives are nested more than {MAX_LAYERS} deep")
        self._spend(_MEMBER_COST)
        magic = stream.peek(512)
        for signature, decompress in _DECOMPRESSORS.items():
            if magic.startswith(signature):
                content = self._metered(decompress(stream))
                yield from self.unpack(content, name, layers + 1, in_archive)
                return
        if magic.startswith(_ZIP_MAGIC):
            yield from self._zip_members(stream, name, layers + 1)
        elif magic[257:263] in (b"ustar\0", b"ustar "):
            yield from self._tar_members(stream, name, layers + 1)
        else:
            yield Member(name, stream, in_archive)

    def _tar_members(self, stream: IO[bytes], name: str, layers: int) -> Iterator[Member | Problem]:
        with tarfile.open(fileobj=stream, mode="r|", errors="replace") as archive:
            for entry in archive:
                if entry.isfile() and (content := archive.extractfile(entry)):
                    yield from self._entry(
                        content, f"{name}/{entry.name.removeprefix('./')}", layers
                    )

    def _zip_members(self, stream: IO[bytes], name: str, layers: int) -> Iterator[Member | Problem]:
        with zipfile.ZipFile(
            stream if stream.seekable() else io.BytesIO(read_whole(stream))
        ) as archive:
            for entry in archive.infolist():
                if entry.is_dir():
                    continue
                try:
                    content = archive.open(entry)
                except (RuntimeError, zipfile.BadZipFile):
                    yield Problem(
                        f"{name}/{entry.filename}", "encrypted, damaged or packed in an unknown way"
                    )
                    continue
                with content:
                    yield from self._entry(content, f"{name}/{entry.filename}", layers)

    def _entry(self, content: IO[bytes], name: str, layers: int) -> Iterator[Member | Problem]:
        try:
            yield from self.unpack(self._metered(content), name, layers, in_archive=True)
        except DAMAGE as error:
            yield Problem(name, describe_damage(error))

    def _metered(self, stream: Any) -> io.BufferedReader:
        return io.BufferedReader(_Metered(stream, self._spend), _BUFFER_BYTES)

    def _spend(self, size: int) -> None:
        self._bytes_left -= size
        if self._bytes_left < 0:
            raise ExpansionError(
                f"expands to more than {MAX_EXPANSION} times its size; unpack it yourself if you trust it"
            )


class _Metered(io.RawIOBase):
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


class _Resumed(io.RawIOBase):
    def __init__(self, start: bytes, rest: Any) -> None:
        self._start = io.BytesIO(start)
        self._rest = rest

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        return self._start.readinto(buffer) or int(self._rest.readinto(buffer))
