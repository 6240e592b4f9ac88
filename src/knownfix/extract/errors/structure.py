"""Find errors by their place: at the end of a traceback, below a heading, or near a failure."""

from collections.abc import Iterable, Iterator, Sequence, Set

from knownfix.extract.errors.cleanup import straighten
from knownfix.extract.errors.context import indent_of, line_below
from knownfix.extract.errors.matcher import LONGEST_LINE, RuleMatch, match_line
from knownfix.extract.errors.pattern import Pattern
from knownfix.extract.errors.rules import RULES
from knownfix.extract.errors.rules.general import HINTED
from knownfix.extract.errors.rules.rule import SYMPTOM, Rule
from knownfix.extract.errors.rules.summaries import FAILED_FOR_WARNINGS
from knownfix.extract.errors.rules.vocabulary import has_trouble, is_signed
from knownfix.extract.errors.signatures import is_verdict

_RAISED = Rule(
    "python", "", r"^(?:\w+\.)*(?:[A-Z]\w+: |(?<=\.)(?<!self\.)\w+(?:: |$)|[A-Z][a-z]+[A-Z]\w+$)"
)
_FRAME = Pattern(r"[\s|]*+File [\"“].*, line \d")
_FRAME_HEIGHT = 3  # its source line and the carets under that

_WHAT_REACH = 5  # lines; other threads may print in between

_HINT_REACH = 8  # lines from a summary, or from the end of the output
_REACH_FROM_ERROR = 2
_MOST_MATCHES = 40  # the last ones, around which hints are looked for

_WARNING = Rule(
    "compiler", "", r"^(?:\S+:\d+(?::\d+)?: )?[Ww]arning:(?: |$)", signature="{rest}", below=True
)
_WARNING_REACH = 100  # lines

_BULLET = Pattern(r"(?:\d+[.):] +|[-*•!×✖] +(?:\[ \] )?|[╰├└│─▶>]+ *)?")
_PLACE_ALONE = Pattern(r"\S+[:(]\d[\d.:,)-]*:$")
_MOST_HEADINGS = 3  # one below the other

_NESTED = Rule(
    "other", "", r"^(?:[-*•] +|(?=[A-Z]))(?=\S+ \S+ .*[^:]$)", strength=SYMPTOM, signature="{rest}"
)
_DEEPEST = 8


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


def with_exception_messages(matches: Iterable[RuleMatch], lines: Sequence[str]) -> list[RuleMatch]:
    """C++ names an uncaught exception on one line, and prints its `what()` on another."""
    joined = []
    for match in matches:
        if match.found[0].startswith("terminate called after") and "what():" not in match.printed:
            below = enumerate(lines[match.row + 1 : match.row + _WHAT_REACH], 2)
            height, what = next((pair for pair in below if "what():" in pair[1]), (1, ""))
            line = f"{match.printed} {what[what.find('what():') :]}"
            if what and (whole := match_line([line], 0, RULES)):
                joined.append(whole._replace(row=match.row, height=height))
                continue
        joined.append(match)
    return joined


def with_hints(matches: list[RuleMatch], lines: Sequence[str], prose: Set[int]) -> list[RuleMatch]:
    if len(prose) >= len(lines):  # a person wrote all of it
        return matches
    by_row = {match.row: match for match in matches}
    above_summaries = {match.row - 1 for match in matches if match.rule.is_summary}
    for row in (
        set[int]().union(*_rows_to_read(matches, len(lines), prose)).difference(prose, by_row)
    ):
        if (
            0 <= row < len(lines)
            and (
                has_trouble(lines[row][:300]) or (row in above_summaries and is_signed(lines[row]))
            )
            and (hint := match_line(lines, row, [HINTED]))
        ):
            by_row[row] = hint
    return [by_row[row] for row in sorted(by_row)]


def _rows_to_read(matches: Sequence[RuleMatch], rows: int, prose: Set[int]) -> Iterator[range]:
    for match in matches[-_MOST_MATCHES:]:
        reach = _HINT_REACH if match.rule.is_summary else _REACH_FROM_ERROR
        yield range(match.row - reach, match.row + reach + 1)
    for end in (rows, *(row for row in prose if row and row - 1 not in prose)):
        yield range(end - _HINT_REACH, end)


def with_fatal_warnings(matches: list[RuleMatch], lines: Sequence[str]) -> list[RuleMatch]:
    verdicts = [match.row for match in matches if match.rule is FAILED_FOR_WARNINGS]
    if not verdicts:
        return matches
    by_row = {match.row: match for match in matches}
    for earlier, verdict in zip([0, *verdicts], verdicts, strict=False):
        for row in range(max(earlier, verdict - _WARNING_REACH), verdict):
            if "arning:" in lines[row] and (warning := match_line(lines, row, [_WARNING])):
                by_row.setdefault(row, warning)
    return [by_row[row] for row in sorted(by_row)]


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
