"""A heading such as "Failures:" is no error, but the line below it is one, whatever it says."""

from collections.abc import Sequence

from knownfix.extract.errors.cleaning import straighten
from knownfix.extract.errors.message import line_below
from knownfix.extract.errors.pattern import Pattern
from knownfix.extract.errors.rule import LABELLED
from knownfix.extract.errors.spotting import LONGEST_LINE, RuleMatch

_BULLET = Pattern(r"(?:\d+[.)] +|[-*] (?:\[ \] )?)?")


def under_headings(spots: list[RuleMatch], lines: Sequence[str]) -> list[RuleMatch]:
    """The spots, with each heading replaced by the line that it introduces."""
    headings = [spot for spot in spots if spot.rule.heading]
    if not headings:
        return spots
    by_row = {spot.row: spot for spot in spots}
    for heading in headings:
        row = line_below(lines, heading.row, len(lines))
        if row == heading.row or _speaks_for_itself(by_row.get(row)):
            continue
        line = lines[row][:LONGEST_LINE].strip()
        if found := _BULLET.match(straighten(line)):
            by_row[row] = RuleMatch(row, heading.rule, found, line)
    rows = by_row.keys() - {heading.row for heading in headings}
    return [by_row[row] for row in sorted(rows)]


def _speaks_for_itself(spot: RuleMatch | None) -> bool:
    return spot is not None and (spot.rule.weight >= LABELLED or spot.rule.is_summary)
