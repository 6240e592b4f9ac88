"""Find the errors in a paste, a log or a post, most telling first.

A text is cleaned line for line; rules, and words of trouble, propose candidates; describing
gives each a context, frames and a signature; and a fitted model screens the guesses and orders
what is left.
"""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import NamedTuple

from knownfix.extract.errors.cleaning import clean_lines, clean_text, undo_typography
from knownfix.extract.errors.locales import locale_advice
from knownfix.extract.errors.masking import mask
from knownfix.extract.errors.proposing import propose
from knownfix.extract.errors.ranking import Ranking
from knownfix.extract.errors.steps import command_rows
from knownfix.extract.errors.windows import Window, cut_windows
from knownfix.model.error import Error
from knownfix.model.thread import Block

__all__ = [
    "candidates_in_blocks",
    "candidates_in_log",
    "clean_text",
    "errors_in_blocks",
    "find_errors",
    "locale_advice",
    "mask",
    "scan_log",
    "scan_with_opening",
]


class ScannedLog(NamedTuple):
    errors: list[Error]
    opening: str  # as `clean_text` gives it
    is_whole: bool  # whether the opening is all of the log


def find_errors(text: str) -> list[Error]:
    """The errors of a paste or a log."""
    return scan_log([text])


def scan_log(chunks: Iterable[str]) -> list[Error]:
    """The errors of a log of any length, read piece by piece in bounded memory."""
    return candidates_in_log(chunks).errors()


def scan_with_opening(chunks: Iterable[str], characters: int) -> ScannedLog:
    """As `scan_log`, keeping at most so many characters of the log's start."""
    windows = cut_windows(chunks)
    first = next(windows)
    text = "\n".join(first.lines)
    return ScannedLog(
        errors=_candidates_in_windows(chain([first], windows)).errors(),
        opening=undo_typography(text[:characters]),
        is_whole=first.own.stop == len(first.lines) and len(text) <= characters,
    )


def errors_in_blocks(blocks: Sequence[Block]) -> list[Error]:
    """The errors of a post. Lines are counted as if a blank one stood between its blocks."""
    return candidates_in_blocks(blocks).errors()


def candidates_in_log(chunks: Iterable[str]) -> Ranking:
    return _candidates_in_windows(cut_windows(chunks))


def _candidates_in_windows(windows: Iterable[Window]) -> Ranking:
    ranking = Ranking()
    for lines, offset, own in windows:
        ranking.add(
            [candidate for candidate in propose(lines, offset=offset) if candidate.row in own],
            [offset + row for row in command_rows(lines) if offset + row in own],
            own.stop,
        )
    return ranking


def candidates_in_blocks(blocks: Sequence[Block]) -> Ranking:
    ranking = Ranking()
    lines = clean_lines("\n\n".join([block.text for block in blocks]))
    if candidates := propose(lines, _prose_rows(blocks)):
        ranking.add(candidates, command_rows(lines), len(lines))
    return ranking


def _prose_rows(blocks: Sequence[Block]) -> set[int]:
    rows: set[int] = set()
    start = 0
    for block in blocks:
        stop = start + block.text.count("\n") + 2
        if block.kind != "code":
            rows.update(range(start, stop))
        start = stop
    return rows
