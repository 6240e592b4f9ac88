"""The files of a 7z archive as streams.

py7zr can only push content into a writer, so it runs in a thread that waits for whoever reads.
"""

import io
from collections.abc import Generator
from contextlib import suppress
from queue import Queue
from threading import Thread
from typing import IO, Any, BinaryIO, cast

from py7zr import PasswordRequired, SevenZipFile
from py7zr.io import NullIO, Py7zIO, WriterFactory

_PIECE_BYTES = 1 << 20
_PIECES_AHEAD = 4

# A name starts a file, bytes continue it, and an error or None ends the archive.
_Message = str | bytes | OSError | None


def files_in(archive: IO[bytes]) -> Generator[tuple[str, io.BufferedReader], None, None]:
    """Each file's name and content, which can be read until the next is asked for."""
    extraction = _Extraction(archive)
    try:
        while name := extraction.next_name():
            yield name, io.BufferedReader(_Content(extraction))
    finally:
        extraction.stop()


class _StoppedError(Exception):
    """Nobody reads any more."""


class _Extraction(WriterFactory):
    def __init__(self, archive: IO[bytes]) -> None:
        self._messages: Queue[_Message] = Queue(_PIECES_AHEAD)
        self._current: _Message = b""
        self._is_stopped = False
        Thread(target=self._run, args=[archive], daemon=True).start()

    def read(self, size: int) -> bytes:
        """More of the current file. Damage is raised once, and ends the archive."""
        while self._current == b"":
            self._current = self._messages.get()
        if isinstance(error := self._current, OSError):
            self._current = None
            raise error
        if not isinstance(self._current, bytes):
            return b""
        piece, self._current = self._current[:size], self._current[size:]
        return piece

    def next_name(self) -> str | None:
        while self.read(_PIECE_BYTES):
            pass
        if not isinstance(name := self._current, str):
            return None
        self._current = b""
        return name

    def stop(self) -> None:
        self._is_stopped = True
        while not self._messages.empty():  # so that the thread wakes, and sees it
            self._messages.get()

    def create(self, filename: str) -> Py7zIO:
        self.send(filename or "-")
        return _Writer(self)

    def send(self, message: _Message) -> None:
        if self._is_stopped:
            raise _StoppedError
        self._messages.put(message)

    def _run(self, archive: IO[bytes]) -> None:
        ending = None
        try:
            with SevenZipFile(cast(BinaryIO, archive)) as opened:
                opened.extractall(factory=self)
        except PasswordRequired:
            ending = OSError(0, "It needs a password")
        except Exception as error:  # each of its codecs fails in its own way
            ending = OSError(str(error)[:80] or type(error).__name__)
        with suppress(_StoppedError):
            self.send(ending)


class _Writer(NullIO):
    def __init__(self, extraction: _Extraction) -> None:
        self._extraction = extraction

    def write(self, data: bytes | bytearray) -> int:
        for start in range(0, len(data), _PIECE_BYTES):
            self._extraction.send(bytes(data[start : start + _PIECE_BYTES]))
        return len(data)


class _Content(io.RawIOBase):
    def __init__(self, extraction: _Extraction) -> None:
        self._extraction = extraction

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        piece = self._extraction.read(len(buffer))
        buffer[: len(piece)] = piece
        return len(piece)
