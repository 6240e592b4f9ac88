"""Cut a log of any length into overlapping windows of cleaned lines."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from knownfix.extract.errors.cleaning import clean_lines
from knownfix.extract.errors.context import MOST_LINES
from knownfix.extract.errors.matching import LONGEST_LINE, excerpts

WINDOW_CHARACTERS = 1 << 20


class Window(NamedTuple):
    """Each row of the log is among the `own` rows of one window, with its context around it."""

    lines: list[str]
    offset: int  # the rows of the log before `lines`
    own: range


def cut_windows(chunks: Iterable[str]) -> Iterator[Window]:
    lines: list[str] = []
    offset = done = 0
    for text in _whole_lines(chunks):
        if len(lines) > 2 * MOST_LINES:
            stop = offset + len(lines) - MOST_LINES
            yield Window(lines, offset, range(done, stop))
            lines, offset, done = lines[-2 * MOST_LINES :], stop - MOST_LINES, stop
        lines = [*map(_condense, lines), *clean_lines(text)]
    yield Window(lines, offset, range(done, offset + len(lines)))


def _whole_lines(chunks: Iterable[str]) -> Iterator[str]:
    """The text in pieces of about a window, cut at line ends, which are left out."""
    pieces: list[str] = []
    size = 0
    for chunk in chunks:
        for start in range(0, len(chunk), WINDOW_CHARACTERS):
            pieces.append(chunk[start : start + WINDOW_CHARACTERS])
            size += len(pieces[-1])
            if size >= WINDOW_CHARACTERS:
                text = "".join(pieces)
                whole, line_end, rest = text.rpartition("\n" if "\n" in text else "\r")
                if line_end:
                    yield whole
                pieces, size = [_condense(rest)], 0
    yield "".join(pieces)


def _condense(line: str) -> str:
    """Of an endless line, only the parts that will be read."""
    if len(line) < 20 * LONGEST_LINE:
        return line
    return " ".join([*excerpts(line[:-LONGEST_LINE]), line[-LONGEST_LINE:]])
