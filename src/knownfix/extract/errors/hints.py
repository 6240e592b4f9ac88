"""Lines that no rule fits, but that speak of trouble where a reason is to be expected."""

from collections.abc import Iterator, Sequence, Set

from knownfix.extract.errors.matching import RuleMatch, match_line
from knownfix.extract.errors.rules.fallback import HINTED
from knownfix.extract.errors.trouble import has_trouble

_REACH = 8  # lines from a summary, or from the end of the output
_REACH_FROM_ERROR = 2
_MOST_MATCHES = 40  # the last ones, around which hints are looked for


def with_hints(matches: list[RuleMatch], lines: Sequence[str], prose: Set[int]) -> list[RuleMatch]:
    if len(prose) >= len(lines):  # a person wrote all of it
        return matches
    by_row = {match.row: match for match in matches}
    for row in (
        set[int]().union(*_rows_to_read(matches, len(lines), prose)).difference(prose, by_row)
    ):
        if (
            0 <= row < len(lines)
            and has_trouble(lines[row][:300])
            and (hint := match_line(lines, row, [HINTED]))
        ):
            by_row[row] = hint
    return [by_row[row] for row in sorted(by_row)]


def _rows_to_read(matches: Sequence[RuleMatch], rows: int, prose: Set[int]) -> Iterator[range]:
    for match in matches[-_MOST_MATCHES:]:
        reach = _REACH if match.rule.is_summary else _REACH_FROM_ERROR
        yield range(match.row - reach, match.row + reach + 1)
    for end in (rows, *(row for row in prose if row and row - 1 not in prose)):
        yield range(end - _REACH, end)
