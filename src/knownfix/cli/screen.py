"""How much fits in the terminal's window."""

import os
import shutil
import sys
import textwrap
import unicodedata
from collections.abc import Iterable

from knownfix.cli.terminal import plain, uncoloured

_WIDEST = 100
_NARROWEST = 26
_ROWS_FOR_PROMPTS = 2


def width() -> int:
    """How wide our own lines may be."""
    return max(min(shutil.get_terminal_size().columns, _WIDEST), _NARROWEST)


def free_rows() -> int | None:
    """The rows that stay in view after a command, or None if nobody is looking at a window."""
    if sys.stdout.isatty() or os.environ.get("LINES", "").isdecimal():
        return shutil.get_terminal_size().lines - _ROWS_FOR_PROMPTS
    return None


def rows_of(lines: Iterable[str]) -> int:
    """The rows that these lines take once the terminal has folded the long ones."""
    columns = shutil.get_terminal_size().columns
    return sum(max(-(-cells(line) // columns), 1) for line in lines)


def cells(text: str) -> int:
    text = uncoloured(text).expandtabs()
    return len(text) if text.isascii() else sum(map(_cells_of, text))


def clipped(text: str, room: int) -> str:
    """The text on one line of at most this many cells."""
    text = " ".join(plain(text).split())
    if cells(text[: room + 1]) <= room:
        return text
    text = text[: max(room - 1, 0)]
    while text and cells(text) >= room:
        text = text[:-1]
    return f"{text.rstrip()}…"


def elided(line: str, room: int) -> str:
    """As `clipped`, but cut in the middle: an error's message often follows a long path."""
    line = " ".join(plain(line).split())
    if cells(line[: room + 1]) <= room:
        return line
    start = clipped(line, room // 3)
    return start + clipped(line[::-1], room - cells(start) + 1)[::-1].removeprefix("…")


def wrapped(line: str, margin: int = 6) -> list[str]:
    room = width() - margin
    return textwrap.wrap(plain(line), room, break_long_words=False, break_on_hyphens=False)


def _cells_of(character: str) -> int:
    return 2 if unicodedata.east_asian_width(character) in "WF" else 1
