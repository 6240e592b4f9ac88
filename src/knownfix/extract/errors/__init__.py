"""Find the errors in a paste, a log or a post, most telling first."""

from collections.abc import Iterable, Sequence

from knownfix.extract.error import Error
from knownfix.extract.errors.cleaning import clean_lines, clean_text
from knownfix.extract.errors.masking import mask
from knownfix.extract.errors.ranking import rank
from knownfix.extract.errors.scanning import sight_errors
from knownfix.thread import Block

__all__ = ["clean_text", "errors_in_blocks", "find_errors", "mask", "scan_log"]


def find_errors(text: str) -> list[Error]:
    """The errors of a paste or a log."""
    lines = clean_lines(text)
    return rank(sight_errors(lines), len(lines))


def scan_log(chunks: Iterable[str]) -> list[Error]:
    return find_errors("".join(chunks))


def errors_in_blocks(blocks: Sequence[Block]) -> list[Error]:
    lines = clean_lines("\n\n".join(block.text for block in blocks))
    prose: set[int] = set()
    row = 0
    for block in blocks:
        height = block.text.count("\n") + 2
        if block.kind != "code":
            prose.update(range(row, row + height))
        row += height
    return rank(sight_errors(lines, prose), len(lines))
