"""Find the errors in a paste, a log or a post, most telling first.

A text is cleaned line for line; cue words pick the lines worth matching; the first rule that
fits a line spots an error; describing gives it a context, frames and a signature; and the
ranking orders the lot.
"""

from collections.abc import Iterable, Sequence

from knownfix.extract.errors.cleaning import clean_lines, clean_text
from knownfix.extract.errors.masking import mask
from knownfix.extract.errors.ranking import Ranking
from knownfix.extract.errors.scanning import sight_errors
from knownfix.extract.errors.steps import command_rows
from knownfix.extract.errors.windows import cut_windows
from knownfix.model.error import Error
from knownfix.model.thread import Block

__all__ = ["clean_text", "errors_in_blocks", "find_errors", "mask", "scan_log"]


def find_errors(text: str) -> list[Error]:
    """The errors of a paste or a log."""
    return scan_log([text])


def scan_log(chunks: Iterable[str]) -> list[Error]:
    """The errors of a log of any length, read piece by piece in bounded memory."""
    ranking = Ranking()
    for lines, offset, own in cut_windows(chunks):
        sightings = sight_errors(lines, offset=offset)
        ranking.add(
            [sighting for sighting in sightings if sighting.error.line_number - 1 in own],
            [offset + row for row in command_rows(lines) if offset + row in own],
            own.stop,
        )
    return ranking.errors()


def errors_in_blocks(blocks: Sequence[Block]) -> list[Error]:
    """The errors of a post. Lines are counted as if a blank one stood between its blocks."""
    lines = clean_lines("\n\n".join([block.text for block in blocks]))
    sightings = sight_errors(lines, _prose_rows(blocks))
    if not sightings:
        return []
    ranking = Ranking()
    ranking.add(sightings, command_rows(lines), len(lines))
    return ranking.errors()


def _prose_rows(blocks: Sequence[Block]) -> set[int]:
    rows: set[int] = set()
    start = 0
    for block in blocks:
        stop = start + block.text.count("\n") + 2
        if block.kind != "code":
            rows.update(range(start, stop))
        start = stop
    return rows
