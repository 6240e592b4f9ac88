"""The lines that belong to an error: its traceback above, its notes and backtrace below."""

from collections.abc import Sequence

from knownfix.extract.errors.cleaning import straighten
from knownfix.extract.errors.frames import is_frame
from knownfix.extract.errors.pattern import Pattern
from knownfix.extract.errors.trouble import has_trouble

MOST_LINES = 60  # on either side
_WIDEST = 300
_GAP, _GAP_AFTER_CRASH = 1, 12

_TRACEBACK = Pattern(r"[\s|+]*+(?:File [\"“].*, line \d|.*Traceback \(most recent call last)")
_NOTE = Pattern(
    r"\s|\d* *\||l\.\d+ |\S+:\d+[: ]",  # indented, or a source line
    r"(?:note|help|hint|Calls|Caused by|created by|\[signal)\b",
    r"(?:stack backtrace|Stack dump|Call Trace|query stack|runtime stack)\b",
    r"goroutine \d|(?:Current t|T)hread \w",
)
_PASSED = Pattern(r"\s*(?:[✓✔√] |ok \d|--- PASS|PASS(?:ED)?\b|\[ +OK \]|\[\+\] |test .* ok$)")
_SUCCESS = Pattern(
    r"(?i)\b(?:success\w*|succeeded|finished|completed?|done|started in|listening on|running on)\b"
)


def first_row(lines: Sequence[str], row: int, floor: int) -> int:
    """Where the Python traceback that ends at `row` begins; no higher than `floor`."""
    first = row
    for above in range(row - 1, max(floor, row - MOST_LINES) - 1, -1):
        if first - above > 5:
            break
        if _TRACEBACK.match(lines[above][:_WIDEST]):
            first = above
            if "Traceback" in lines[above]:
                break
    return first


def last_row(lines: Sequence[str], row: int, ceiling: int, *, crash: bool) -> int:
    """Where the notes and frames below `row` end; before `ceiling`."""
    last, gap = row, _GAP_AFTER_CRASH if crash else _GAP
    for below in range(row + 1, min(ceiling, row + MOST_LINES)):
        line = straighten(lines[below][:_WIDEST])
        if "Traceback (most" in line or _PASSED.match(line):
            break
        if line.strip() and (_NOTE.match(line) or is_frame(line)):
            last = below
        elif below - last > gap:
            break
    return last


def indent_of(line: str) -> int:
    return len(line) - len(line.lstrip(" \t|"))


def line_above(lines: Sequence[str], row: int) -> str:
    """The line before the row, or before the blank line before it."""
    above = (line[:_WIDEST].strip() for line in reversed(lines[max(row - 2, 0) : row]))
    return next(filter(None, above), "")


def ends_in_a_pass(lines: Sequence[str], last: int) -> bool:
    """Whether a test passes right after the row: it provoked the error, and coped with it."""
    return any(_PASSED.match(line[:_WIDEST]) for line in lines[last + 1 : last + 3])


def ends_well(closing_lines: Sequence[str]) -> bool:
    said = [line[:_WIDEST] for line in closing_lines if any(map(str.isalpha, line))]
    return any(_SUCCESS.search(line) and not has_trouble(line) for line in said[-2:])


def excerpt(lines: Sequence[str]) -> str:
    return "\n".join([line[:_WIDEST].rstrip() for line in lines])
