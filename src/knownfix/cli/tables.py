"""Rows and columns for the terminal."""

import shutil
import sys
from collections.abc import Iterable, Sequence

from knownfix.cli.terminal import plain, say, styled

Cell = str | int | float


def say_table(headings: Sequence[str], rows: Sequence[Iterable[Cell]]) -> None:
    """Print a table with its numbers set to the right or, in a narrow window, a list."""
    columns = [
        _aligned(heading, cells)
        for heading, cells in zip(headings, zip(*rows, strict=True), strict=True)
    ]
    header, *body = ("  ".join(cells).rstrip() for cells in zip(*columns, strict=True))
    if sys.stdout.isatty() and max(map(len, [header, *body])) > shutil.get_terminal_size().columns:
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


def _aligned(heading: str, cells: Sequence[Cell]) -> list[str]:
    texts = [heading, *map(_written, cells)]
    align = str.ljust if isinstance(cells[0], str) else str.rjust
    width = max(map(len, texts))
    return [align(text, width) for text in texts]


def _written(cell: Cell) -> str:
    if isinstance(cell, str):
        return plain(cell)
    return f"{cell:,}" if isinstance(cell, int) else f"{cell:.2f}"
