"""Reading a log as a stream, and `knownfix extract`, which lists its errors."""

import re
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from io import BytesIO
from itertools import chain
from pathlib import Path
from typing import Annotated, BinaryIO

import typer

from knownfix.cli.options import JsonOption
from knownfix.cli.terminal import NOTHING_FOUND, TROUBLE, joined, say, say_json, styled, warn
from knownfix.exceptions import InputError
from knownfix.extract.errors import scan_log
from knownfix.markup.charset import decode_stream
from knownfix.model.answer import error_json
from knownfix.model.error import Error
from knownfix.sources import STANDARD_INPUT

# The control characters that no terminal program prints. Compressed data is a tenth these.
_UNPRINTED = re.compile("[\x01-\x06\x0e-\x1a\x1c-\x1f]")
_MOST_UNPRINTED = 0.03
_SAMPLED_CHARACTERS = 4096


def extract(
    files: Annotated[
        list[Path] | None,
        typer.Argument(metavar="FILE", help="Logs. Without any, standard input is read."),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """List the errors in logs, the main one first, with their signatures.

    knownfix extract build.log
    """
    found = failed = False
    for file in files or [STANDARD_INPUT]:
        try:
            with open_log(file) as log:
                errors = scan_log(log)
            if not errors:
                log.refuse_if_binary()
        except InputError as problem:
            warn(str(problem))
            failed = True
            continue
        found = found or bool(errors)
        if as_json:
            say_json({"file": str(file), "errors": [error_json(error) for error in errors]})
        else:
            _show_errors(log.name, errors)
    if failed or not (found or as_json):
        raise typer.Exit(TROUBLE if failed else NOTHING_FOUND)


def _show_errors(name: str, errors: list[Error]) -> None:
    if not errors:
        say(f"{name}: no errors found")
    for error in errors:
        notes = [error.kind, "generic" * error.generic, "a consequence" * error.consequence]
        say(joined(styled(f"{name}:{error.line_number}: ", "dim"), styled(error.line, "bold")))
        remark = styled(f"({', '.join(filter(None, notes))})", "dim")
        say(joined("    signature:", styled(error.signature, "cyan"), remark, between=" "))


class Log:
    """The text of a log, in chunks, to be read once."""

    def __init__(self, file: Path, stream: BinaryIO) -> None:
        self.name = "(standard input)" if file == STANDARD_INPUT else str(file)
        self._rest = decode_stream(stream)
        self._start = next(self._rest, "")

    def __iter__(self) -> Iterator[str]:
        return chain([self._start], self._rest)

    def refuse_if_binary(self) -> None:
        """Call this only if no error was found, since a real log may hold binary output too."""
        start = self._start[:_SAMPLED_CHARACTERS]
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
        warn("Paste the error, then press Ctrl-D on a line of its own (Windows: Ctrl-Z, Enter).")
        # In one go: a terminal says only once that it has ended, and a second read would wait.
        opened = BytesIO(sys.stdin.buffer.read())
    else:
        opened = nullcontext(sys.stdin.buffer)
    with opened as stream:
        yield Log(file, stream)
