"""A heading is completed by what stands below it, or is no more than a pointer to that."""

from collections.abc import Sequence

from knownfix.extract.errors.cleaning import straighten
from knownfix.extract.errors.context import indent_of
from knownfix.extract.errors.matching import LONGEST_LINE, RuleMatch
from knownfix.extract.errors.message import line_below
from knownfix.extract.errors.pattern import Pattern

_BULLET = Pattern(r"(?:\d+[.):] +|[-*•!×✖] +(?:\[ \] )?|[╰├└│─▶>]+ *)?")
_PLACE_ALONE = Pattern(r"\S+[:(]\d[\d.:,)-]*:$")
_MOST_HEADINGS = 3  # one below the other


def under_headings(matches: list[RuleMatch], lines: Sequence[str]) -> list[RuleMatch]:
    """The matches, with a heading such as "Failures:" replaced by the line below it."""
    headings = [match for match in matches if match.rule.heading]
    if not headings:
        return matches
    by_row = {match.row: match for match in matches}
    # What a checker only notes is the problem if nothing worse stands in the text.
    has_error = any(match.rule.is_sure for match in matches)
    for heading in [match for match in headings if match.rule.is_sure or not has_error]:
        row = line_below(lines, heading.row, len(lines))
        if _PLACE_ALONE.match(lines[row].strip()) and not _speaks_for_itself(by_row.get(row)):
            row = line_below(lines, row, len(lines))
        if row == heading.row or _speaks_for_itself(by_row.get(row)):
            continue
        line = lines[row][:LONGEST_LINE].strip()
        if found := _BULLET.match(straighten(line)):
            by_row[row] = RuleMatch(row, heading.rule, found, line)
    rows = by_row.keys() - {heading.row for heading in headings}
    return [by_row[row] for row in sorted(rows)]


def completion(lines: Sequence[str], row: int, ceiling: int) -> tuple[str, int]:
    """What completes a message that ends in a colon, less its bullets, and the row it ends at."""
    parts = []
    for _ in range(_MOST_HEADINGS):
        if (below := line_below(lines, row, ceiling)) == row:
            break
        row, line = below, lines[below][:LONGEST_LINE].strip()
        if not _PLACE_ALONE.match(line):
            parts.append(_BULLET.compiled.sub("", line, count=1))
        if not (line.endswith(":") or _has_item_below(lines, row)):
            break
    return " ".join(parts), row


def _has_item_below(lines: Sequence[str], row: int) -> bool:
    return any(
        indent_of(below) > indent_of(lines[row]) and below.lstrip().startswith("- ")
        for below in lines[row + 1 : row + 2]
    )


def _speaks_for_itself(match: RuleMatch | None) -> bool:
    return match is not None and (match.rule.is_sure or match.rule.is_summary)
