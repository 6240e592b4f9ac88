"""Output for a terminal or a pipe: lines, widths, tables and progress.

Other people's text stays text. Rich is imported only once a table or a progress bar is drawn.
"""

import json
import math
import os
import re
import shutil
import sys
import textwrap
import time
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal, TextIO

from knownfix.markup.output import plain
from knownfix.model.progress import Progress

# Exit codes, as grep has them.
NOTHING_FOUND = 1
TROUBLE = 2
Style = Literal["bold", "dim", "red", "green", "yellow", "blue", "cyan"]
Cell = str | int | float

_CLOSED_PIPE = 141  # as a shell reports death by SIGPIPE
_STYLES: dict[Style, int] = {
    "bold": 1, "dim": 2, "red": 31, "green": 32, "yellow": 33, "blue": 34, "cyan": 36,
}  # fmt: skip
_WIDEST = 100
_NARROWEST = 26
_ROWS_FOR_PROMPTS = 2
_BAR_WIDTH = 24
_PROGRESS_SECONDS_IN_TERMINAL = 0.2
_PROGRESS_SECONDS_IN_LOG = 5.0
_COUNTDOWN_SECONDS_IN_LOG = 300


class Styled(str):
    """Text that is already safe to print, and may hold our own colours."""

    __slots__ = ()


def say(text: str = "", *, to: TextIO | None = None) -> None:
    """Print a line of the result."""
    stream = to or sys.stdout
    line = _safe(text) if _wants_colour(stream) else _uncoloured(_safe(text))
    with _while_read(stream):
        stream.write(line.encode(stream.encoding, "replace").decode(stream.encoding) + "\n")


def say_json(value: dict[str, Any]) -> None:
    """Print one object on one line, in ASCII, so that no terminal or locale can alter it."""
    with _while_read(sys.stdout):
        sys.stdout.write(json.dumps(value) + "\n")


def warn(text: str) -> None:
    """Print a note or a problem on standard error, over any progress line."""
    clear_line()
    say(text, to=sys.stderr)


def flush() -> None:
    with _while_read(sys.stdout):
        sys.stdout.flush()


def replace_closed_streams() -> None:
    """After `>&-`, Python has None for a stream."""
    sys.stdout = sys.stdout or Path(os.devnull).open("w")  # noqa: SIM115
    sys.stderr = sys.stderr or Path(os.devnull).open("w")  # noqa: SIM115


def styled(text: str, *styles: Style) -> Styled:
    codes = ";".join(str(_STYLES[style]) for style in styles)
    return Styled(f"\x1b[{codes}m{plain(text)}\x1b[0m" if codes and text else plain(text))


def joined(*parts: str, between: str = "") -> Styled:
    """Styled and unstyled parts as one text, leaving out the empty ones."""
    return Styled(between.join(_safe(part) for part in parts if part))


def _uncoloured(text: str) -> str:
    return re.sub("\x1b\\[[0-9;]*m", "", text)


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
    """How many columns of the terminal the text takes."""
    text = _uncoloured(text).expandtabs()
    if text.isascii():
        return len(text)
    return sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in text)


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


def say_table(headings: Sequence[str], rows: Sequence[Iterable[Cell]]) -> None:
    """Print a table with its numbers set to the right or, in a narrow window, a list."""
    from rich.console import Console
    from rich.table import Table

    table = Table(box=None, pad_edge=False)
    for heading, cell in zip(headings, rows[0], strict=True):
        table.add_column(heading, justify="left" if isinstance(cell, str) else "right")
    for row in rows:
        table.add_row(*map(_written, row))
    # Without a limit to its width, Rich neither folds nor cuts a cell.
    console = Console(width=sys.maxsize, force_terminal=False, markup=False, emoji=False)
    header, *body = (
        "".join(segment.text for segment in line).rstrip()
        for line in console.render_lines(table, pad=False)
    )
    if sys.stdout.isatty() and rows_of([header, *body]) > 1 + len(body):
        _say_list(headings, rows)
        return
    say(styled(header, "dim"))
    for line in body:
        say(line)


def _say_list(headings: Sequence[str], rows: Sequence[Iterable[Cell]]) -> None:
    for name, *cells in rows:
        say(styled(_written(name), "bold"))
        for heading, cell in zip(headings[1:], cells, strict=True):
            say(f"   {heading}: {_written(cell)}")


def _written(cell: Cell) -> str:
    if isinstance(cell, str):
        return " ".join(plain(cell).split())
    return f"{cell:,}" if isinstance(cell, int) else f"{cell:.2f}"


@contextmanager
def progress_shown() -> Iterator[Progress]:
    """Show the progress of work that lasts: a bar in a terminal, a line now and then in a log."""
    in_terminal = sys.stderr.isatty()
    pause = _PROGRESS_SECONDS_IN_TERMINAL if in_terminal else _PROGRESS_SECONDS_IN_LOG
    due = time.monotonic() + pause

    def show(task: str, done: int, total: int | None) -> None:
        nonlocal due
        if time.monotonic() < due:
            return
        due = time.monotonic() + pause
        amount = f"{done:,} of {total:,}" if total else f"{done:,}"
        if in_terminal:
            _draw_bar(task, done, total, amount)
        else:
            warn(f"{task}: {amount}")

    try:
        yield show
    finally:
        clear_line()


def _draw_bar(task: str, done: int, total: int | None, amount: str) -> None:
    """Draw over the current line. Rich's live display would hide the cursor and hold the line."""
    from rich.console import Console
    from rich.progress_bar import ProgressBar
    from rich.segment import Segments
    from rich.table import Table

    console = Console(stderr=True, markup=False, emoji=False, highlight=False)
    bar = [ProgressBar(total, done, width=_BAR_WIDTH)] if total else []
    row = Table.grid(padding=(0, 1))
    row.add_row(clipped(task, console.width - _BAR_WIDTH - len(amount) - 3), *bar, amount)
    line = console.render_lines(row, console.options.update_width(console.width - 1), pad=False)[0]
    clear_line()
    console.print(Segments(line), end="")


def count_down(seconds: float, reason: str) -> None:
    """Wait, and show the time left: each second in a terminal, now and then in a log."""
    in_terminal = sys.stderr.isatty()
    deadline = time.monotonic() + seconds
    while (left := deadline - time.monotonic()) > 0:
        minutes, rest = divmod(math.ceil(left), 60)
        line = f"Waiting {f'{minutes} min ' if minutes else ''}{rest} s ({reason})"
        if in_terminal:
            clear_line()
            print(clipped(line, width() - 1), end="", file=sys.stderr, flush=True)
        else:
            warn(line)
        time.sleep(min(left, 1 if in_terminal else _COUNTDOWN_SECONDS_IN_LOG))
    clear_line()


def clear_line() -> None:
    """Erase the progress bar or the countdown."""
    if sys.stderr.isatty():
        print("\r\x1b[K", end="", file=sys.stderr, flush=True)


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
