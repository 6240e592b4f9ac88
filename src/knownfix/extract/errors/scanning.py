"""The way from lines to sightings."""

from collections.abc import Container, Sequence

from knownfix.extract.errors.describing import Sighting, describe
from knownfix.extract.errors.rule import LABELLED
from knownfix.extract.errors.spotting import spot_errors


def sight_errors(
    lines: Sequence[str], prose: Container[int] = (), offset: int = 0
) -> list[Sighting]:
    spots = list(spot_errors(lines, prose))
    sightings: list[Sighting] = []
    bounds = [spot.row for spot in spots if spot.rule.weight >= LABELLED] + [len(lines)]
    floor = position = 0
    owned = -1
    for spot in spots:
        while bounds[position] <= spot.row:
            position += 1
        if spot.row <= owned and 0 < spot.rule.weight < LABELLED - 1:
            continue
        if sighting := describe(spot, lines, range(floor, bounds[position]), offset):
            sightings.append(sighting)
            if spot.rule.weight >= LABELLED:
                floor, owned = spot.row + 1, sighting.last_row - offset
    return sightings
