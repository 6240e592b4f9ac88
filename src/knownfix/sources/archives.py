"""Unpack compressed files and archives as streams, within size limits and with no disk use."""

import bz2
import gzip
import io
import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import closing
from typing import IO, Any, NamedTuple

from knownfix.exceptions import InputError
from knownfix.sources.document import Problem

MAX_LAYERS = 6  # a .txt.gz in a .tar.xz has three
# A file may expand to this allowance plus this many times its own size.
EXPANSION_ALLOWANCE = 256_000_000
MAX_EXPANSION = 200

_MEMBER_COST = 4096  # so that endless empty members run out too
_DECOMPRESSORS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"\xfd7zXZ\0": lzma.open,
    b"BZh": bz2.open,
}
_ZIP_MAGIC = b"PK\x03\x04"
_7Z_MAGIC = b"7z\xbc\xaf\x27\x1c"

# What reading damaged or unreadable data can raise.
DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError, tarfile.TarError, zipfile.BadZipFile)
# tarfile and zipfile let plain errors through when an archive's own records are wrong.
_BAD_HEADERS = (*DAMAGE, ValueError, RuntimeError, OverflowError)

MAX_WHOLE_BYTES = 512_000_000
_BUFFER_BYTES = 1 << 16


class ExpansionError(InputError):
    """The file expands beyond any real archive, so the rest of it is left unread."""


class Member(NamedTuple):
    """Plain content. It can be read only until the next member is asked for."""

    name: str
    stream: io.BufferedReader
    in_archive: bool


def members_of(file: io.BufferedReader, name: str, size: int) -> Iterator[Member | Problem]:
    try:
        yield from _Unpacker(size).unpack(file, name, layers=0, in_archive=False)
    except _BAD_HEADERS as error:
        yield Problem(name, describe_damage(error))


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
        elif magic.startswith(_7Z_MAGIC):
            yield from self._7z_members(stream, name, layers + 1)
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
        with zipfile.ZipFile(_seekable(stream)) as archive:
            for entry in archive.infolist():
                if entry.filename.endswith("/"):  # `is_dir` fails on an empty name
                    continue
                try:
                    content = archive.open(entry)
                except _BAD_HEADERS:
                    yield Problem(
                        f"{name}/{entry.filename}", "encrypted, damaged or packed in an unknown way"
                    )
                    continue
                with content:
                    yield from self._entry(content, f"{name}/{entry.filename}", layers)

    def _7z_members(self, stream: IO[bytes], name: str, layers: int) -> Iterator[Member | Problem]:
        from knownfix.sources.sevenzip import files_in  # py7zr is slow to import

        with closing(files_in(_seekable(stream))) as files:
            for file_name, content in files:
                yield from self._entry(content, f"{name}/{file_name}", layers)
                while skipped := content.read(_BUFFER_BYTES):  # the next file lies behind it
                    self._spend(len(skipped))

    def _entry(self, content: IO[bytes], name: str, layers: int) -> Iterator[Member | Problem]:
        try:
            yield from self.unpack(self._metered(content), name, layers, in_archive=True)
        except _BAD_HEADERS as error:
            yield Problem(name, describe_damage(error))

    def _metered(self, stream: Any) -> io.BufferedReader:
        return io.BufferedReader(_Metered(stream, self._spend), _BUFFER_BYTES)

    def _spend(self, size: int) -> None:
        self._bytes_left -= size
        if self._bytes_left < 0:
            raise ExpansionError(
                f"expands to more than {MAX_EXPANSION} times its size;"
                " unpack it yourself if you trust it"
            )


def _seekable(stream: IO[bytes]) -> IO[bytes]:
    return stream if stream.seekable() else io.BytesIO(read_whole(stream))


def describe_damage(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"cannot be read: {error.strerror.lower()}"
    if isinstance(error, EOFError):
        return "the compressed data is cut short; fetch the file again"
    return f"the compressed data or archive is damaged ({error})"


def read_whole(stream: IO[bytes]) -> bytes:
    content = io.BytesIO()
    while chunk := stream.read(_BUFFER_BYTES):
        content.write(chunk)
        if content.tell() > MAX_WHOLE_BYTES:
            raise InputError(f"larger than {MAX_WHOLE_BYTES // 10**6} MB; split it into parts")
    return content.getvalue()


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


class Previewed(io.RawIOBase):
    """A stream whose `start` can be looked at first. Damage shows only when it is read up to."""

    def __init__(self, stream: io.BufferedIOBase, size: int) -> None:
        self._rest = stream
        self._start = io.BytesIO()
        self.damage: Exception | None = None
        try:
            while self._start.tell() < size and (chunk := stream.read1(_BUFFER_BYTES)):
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
