"""A warning is an error after all, if its tool goes on to say that it fails for warnings."""

from collections.abc import Sequence

from knownfix.extract.errors.matching import RuleMatch, match_line
from knownfix.extract.errors.rule import Rule
from knownfix.extract.errors.rules.summaries import FAILED_FOR_WARNINGS

_WARNING = Rule(
    "compiler", "", r"^(?:\S+:\d+(?::\d+)?: )?[Ww]arning:(?: |$)", signature="{rest}", below=True
)
_REACH = 100  # lines


def with_fatal_warnings(matches: list[RuleMatch], lines: Sequence[str]) -> list[RuleMatch]:
    verdicts = [match.row for match in matches if match.rule is FAILED_FOR_WARNINGS]
    if not verdicts:
        return matches
    by_row = {match.row: match for match in matches}
    for earlier, verdict in zip([0, *verdicts], verdicts, strict=False):
        for row in range(max(earlier, verdict - _REACH), verdict):
            if "arning:" in lines[row] and (warning := match_line(lines, row, [_WARNING])):
                by_row.setdefault(row, warning)
    return [by_row[row] for row in sorted(by_row)]
