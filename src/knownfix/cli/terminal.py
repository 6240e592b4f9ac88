"""Writing to a terminal or a pipe, so that other people's text stays text."""

import json
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal, TextIO

from knownfix.markup.output import plain as plain

# Exit codes, as grep has them.
NOTHING_FOUND = 1
TROUBLE = 2
_CLOSED_PIPE = 141  # as a shell reports death by SIGPIPE

Style = Literal["bold", "dim", "red", "green", "yellow", "blue", "cyan"]

_STYLES: dict[Style, int] = {
    "bold": 1, "dim": 2, "red": 31, "green": 32, "yellow": 33, "blue": 34, "cyan": 36,
}  # fmt: skip


class Styled(str):
    """Text that is already safe to print, and may hold our own colours."""

    __slots__ = ()


def replace_closed_streams() -> None:
    """After `>&-`, Python has None for a stream."""
    sys.stdout = sys.stdout or Path(os.devnull).open("w")  # noqa: SIM115
    sys.stderr = sys.stderr or Path(os.devnull).open("w")  # noqa: SIM115


def uncoloured(text: str) -> str:
    return re.sub("\x1b\\[[0-9;]*m", "", text)


def styled(text: str, *styles: Style) -> Styled:
    codes = ";".join(str(_STYLES[style]) for style in styles)
    return Styled(f"\x1b[{codes}m{plain(text)}\x1b[0m" if codes and text else plain(text))


def joined(*parts: str, between: str = "") -> Styled:
    """Styled and unstyled parts as one text, leaving out the empty ones."""
    return Styled(between.join(_safe(part) for part in parts if part))


def say(text: str = "", *, to: TextIO | None = None) -> None:
    """Print a line of the result."""
    stream = to or sys.stdout
    line = _safe(text) if _wants_colour(stream) else uncoloured(_safe(text))
    with _while_read(stream):
        stream.write(line.encode(stream.encoding, "replace").decode(stream.encoding) + "\n")


def say_json(value: dict[str, Any]) -> None:
    """Print one object on one line, in ASCII, so that no terminal or locale can alter it."""
    with _while_read(sys.stdout):
        sys.stdout.write(json.dumps(value) + "\n")


def flush() -> None:
    with _while_read(sys.stdout):
        sys.stdout.flush()


def warn(text: str) -> None:
    """Print a note or a problem on standard error, over any progress line."""
    if sys.stderr.isatty():
        sys.stderr.write("\r\x1b[K")
    say(text, to=sys.stderr)


@contextmanager
def _while_read(stream: TextIO) -> Iterator[None]:
    """End quietly once the reader has gone, as after `| head`."""
    try:
        yield
    except BrokenPipeError:
        # Or Python would complain when it flushes the stream on its way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        sys.exit(_CLOSED_PIPE)


def _safe(text: str) -> str:
    return text if isinstance(text, Styled) else plain(text)


def _wants_colour(stream: TextIO) -> bool:
    return stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
