"""Build tools print a failure's reason indented below it, and that one's reason further in."""

from collections.abc import Sequence

from knownfix.extract.errors.commonplace import is_verdict
from knownfix.extract.errors.context import indent_of
from knownfix.extract.errors.matching import RuleMatch, match_line
from knownfix.extract.errors.rule import SYMPTOM, Rule
from knownfix.extract.errors.trouble import has_trouble

_NESTED = Rule(
    "other", "", r"^(?:[-*•] +|(?=[A-Z]))(?=\S+ \S+ .*[^:]$)", strength=SYMPTOM, signature="{rest}"
)
_DEEPEST = 8


def with_nested_reasons(matches: list[RuleMatch], lines: Sequence[str]) -> list[RuleMatch]:
    by_row = {match.row: match for match in matches}
    for match in matches:
        if match.rule.heading or match.rule.is_guess:
            for row in range(match.row + 1, min(match.row + _DEEPEST, len(lines))):
                if not (reason := _reason_at(lines, row)):
                    break
                if row not in by_row or by_row[row].rule.is_guess:
                    by_row[row] = reason
    return [by_row[row] for row in sorted(by_row)]


def _reason_at(lines: Sequence[str], row: int) -> RuleMatch | None:
    outer, inner = lines[row - 1][:300], lines[row][:300]
    if indent_of(inner) <= indent_of(outer) or outer.endswith(":"):
        return None
    is_expected = has_trouble(inner) or is_verdict(outer.strip())
    return match_line(lines, row, [_NESTED]) if is_expected else None
