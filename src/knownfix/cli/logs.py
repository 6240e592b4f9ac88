"""Reading a log from a file or from standard input, as a stream."""

import re
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from io import BytesIO
from itertools import chain
from pathlib import Path
from typing import BinaryIO

from knownfix.cli.terminal import warn
from knownfix.exceptions import InputError
from knownfix.markup.charset import decode_stream

STANDARD_INPUT = Path("-")

# The control characters that no terminal program prints. Compressed data is a tenth these.
_UNPRINTED = re.compile("[\x01-\x06\x0e-\x1a\x1c-\x1f]")
_MOST_UNPRINTED = 0.03
_JUDGED_CHARACTERS = 4096


class Log:
    """The text of a log, in chunks, to be read once."""

    def __init__(self, file: Path, stream: BinaryIO) -> None:
        self.name = "(standard input)" if file == STANDARD_INPUT else str(file)
        self._rest = decode_stream(stream)
        self._start = next(self._rest, "")

    def __iter__(self) -> Iterator[str]:
        return chain([self._start], self._rest)

    def refuse_if_binary(self) -> None:
        """Ask only once no error was found, since a real log may hold binary output too."""
        start = self._start[:_JUDGED_CHARACTERS]
        if len(_UNPRINTED.findall(start)) > _MOST_UNPRINTED * len(start):
            raise InputError(f"{self.name} is not text. If it is compressed, unpack it first.")


@contextmanager
def open_log(file: Path) -> Iterator[Log]:
    opened: AbstractContextManager[BinaryIO]
    if file != STANDARD_INPUT:
        try:
            opened = file.open("rb")
        except OSError as error:
            raise InputError(f"Cannot read {file}: {error.strerror}.") from error
    elif sys.stdin is None:
        raise InputError("Standard input is closed: name a file instead.")
    elif sys.stdin.isatty():
        warn("Paste the error, then press Ctrl-D on a line of its own.")
        # In one go: a terminal says only once that it has ended, and a second read would wait.
        opened = BytesIO(sys.stdin.buffer.read())
    else:
        opened = nullcontext(sys.stdin.buffer)
    with opened as stream:
        yield Log(file, stream)
