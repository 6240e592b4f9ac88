"""Rows and columns for the terminal."""

from collections.abc import Iterable, Sequence

from knownfix.cli.terminal import plain, say, styled

Cell = str | int | float


def say_table(headings: Sequence[str], rows: Sequence[Iterable[Cell]]) -> None:
    """Print a table with its numbers set to the right."""
    columns = [
        _aligned(heading, cells)
        for heading, cells in zip(headings, zip(*rows, strict=True), strict=True)
    ]
    header, *body = ("  ".join(cells).rstrip() for cells in zip(*columns, strict=True))
    say(styled(header, "dim"))
    for line in body:
        say(line)


def _aligned(heading: str, cells: Sequence[Cell]) -> list[str]:
    texts = [heading, *map(_written, cells)]
    align = str.ljust if isinstance(cells[0], str) else str.rjust
    width = max(map(len, texts))
    return [align(text, width) for text in texts]


def _written(cell: Cell) -> str:
    if isinstance(cell, str):
        return plain(cell)
    return f"{cell:,}" if isinstance(cell, int) else f"{cell:.2f}"
