"""From the cleaned lines of a text, or of one window on a long log, to its errors in order."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Container, Sequence

from knownfix.extract.errors.describing import Sighting, describe
from knownfix.extract.errors.headings import under_headings
from knownfix.extract.errors.rule import LABELLED
from knownfix.extract.errors.spotting import RuleMatch, spot_errors
from knownfix.extract.errors.steps import with_last_words
from knownfix.extract.errors.tracebacks import with_traceback_ends

_MOST_DESCRIBED = 1000
_NO_DIGITS = str.maketrans("", "", "0123456789")


def sight_errors(
    lines: Sequence[str], prose: Container[int] = (), offset: int = 0
) -> list[Sighting]:
    """`prose` holds the rows that a person wrote; `offset` counts the rows before `lines`."""
    spots = with_traceback_ends(list(spot_errors(lines, prose)), lines)
    if not spots:
        return []
    spots = with_last_words(under_headings(spots, lines), lines)
    # A sure error ends the message and the context of the one before it.
    bounds = [spot.row for spot in spots if spot.rule.weight >= LABELLED or spot.rule.is_summary]
    bounds.append(len(lines))
    sightings: list[Sighting] = []
    floor, claimed = 0, -1  # where the last sure error leaves off, and where its context ends
    for spot in _worth_describing(spots):
        if sightings and offset + spot.row <= sightings[-1].message_end:
            continue  # the rest of the message above
        if spot.rule.is_guess and spot.row <= claimed:
            continue  # a note or a source line of the error above
        neighbours = range(floor, bounds[bisect_right(bounds, spot.row)])
        if sighting := describe(spot, lines, neighbours, offset):
            sightings.append(sighting)
            if spot.rule.weight >= LABELLED or spot.rule.crash:
                floor, claimed = spot.row + 1, sighting.last_row - offset
    return sightings


def _worth_describing(spots: list[RuleMatch]) -> list[RuleMatch]:
    """Of a flood of errors: the unusual ones, then the weighty, then the first and the last."""
    if len(spots) <= _MOST_DESCRIBED:
        return spots
    shapes = [spot.printed.translate(_NO_DIGITS) for spot in spots]
    counts = Counter(shapes)
    seen: Counter[str] = Counter()
    priorities = []
    for index, (spot, shape) in enumerate(zip(spots, shapes, strict=True)):
        repeats = min(seen[shape], counts[shape] - 1 - seen[shape])
        seen[shape] += 1
        priorities.append((repeats, -spot.rule.weight, min(index, len(spots) - index), index))
    chosen = sorted(index for *_, index in sorted(priorities)[:_MOST_DESCRIBED])
    return [spots[index] for index in chosen]
