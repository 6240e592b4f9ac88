"""Reading a log from a file or from standard input, as a stream."""

import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import BinaryIO

from knownfix.cli.terminal import warn
from knownfix.decoding import decode_stream
from knownfix.problems import InputError

STANDARD_INPUT = Path("-")


@contextmanager
def open_log(file: Path) -> Iterator[Iterator[str]]:
    """The text of a log, in chunks."""
    opened: AbstractContextManager[BinaryIO]
    if file != STANDARD_INPUT:
        try:
            opened = file.open("rb")
        except OSError as error:
            raise InputError(f"Cannot read {file}: {error.strerror}.") from error
    elif sys.stdin is None:
        raise InputError("Standard input is closed: name a file instead.")
    else:
        if sys.stdin.isatty():
            warn("Paste the error, then press Ctrl-D on a line of its own.")
        opened = nullcontext(sys.stdin.buffer)
    with opened as stream:
        yield decode_stream(stream)
