"""The last line of a Python traceback is an error, whatever its exception is called."""

from collections.abc import Sequence

from knownfix.extract.errors.cleaning import straighten
from knownfix.extract.errors.context import indent_of
from knownfix.extract.errors.matching import LONGEST_LINE, RuleMatch
from knownfix.extract.errors.pattern import Pattern
from knownfix.extract.errors.rule import Rule

_RAISED = Rule("python", "", r"^(?:\w+\.)*(?:[A-Z]\w+: |(?<=\.)\w+: |[A-Z][a-z]+[A-Z]\w+$)")
_FRAME = Pattern(r"[\s|]*+File [\"“].*, line \d")
_FRAME_HEIGHT = 3  # its source line and the carets under that


def with_traceback_ends(matches: list[RuleMatch], lines: Sequence[str]) -> list[RuleMatch]:
    """The matches, and the exceptions that no rule knew by name."""
    frames = [row for row, line in enumerate(lines) if ", line " in line and _FRAME.match(line)]
    if not frames:
        return matches
    by_row = {match.row: match for match in matches}
    for frame, following in zip(frames, [*frames[1:], len(lines) + _FRAME_HEIGHT], strict=True):
        if following - frame > _FRAME_HEIGHT and (match := _raised_below(frame, lines, by_row)):
            by_row[match.row] = match
    return [by_row[row] for row in sorted(by_row)]


def _raised_below(
    frame: int, lines: Sequence[str], by_row: dict[int, RuleMatch]
) -> RuleMatch | None:
    for row in range(frame + 1, min(frame + 1 + _FRAME_HEIGHT, len(lines))):
        known = by_row.get(row)
        if not lines[row].strip() or (known and not known.rule.is_guess):
            return None
        is_source = indent_of(lines[row]) > indent_of(lines[frame])
        line = lines[row][:LONGEST_LINE].strip(" |")
        if not is_source and (found := _RAISED.pattern.match(straighten(line))):
            return RuleMatch(row, _RAISED, found, line)
    return None
