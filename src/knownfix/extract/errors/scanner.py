"""Scan a paste, a post or a log of any length for errors."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence, Set
from itertools import chain
from typing import NamedTuple

from knownfix.extract.errors.candidates import (
    Candidate,
    Output,
    describe,
    is_failed_test,
    names_a_cause,
)
from knownfix.extract.errors.cleanup import (
    NO_DIGITS,
    clean_lines,
    undo_typography,
    without_loggers,
)
from knownfix.extract.errors.context import MOST_LINES
from knownfix.extract.errors.lookalikes import is_in_report
from knownfix.extract.errors.matcher import (
    LONGEST_LINE,
    RuleMatch,
    cues_by_row,
    excerpts,
    match_rules,
)
from knownfix.extract.errors.ranking import Ranking
from knownfix.extract.errors.steps import command_rows, with_last_words
from knownfix.extract.errors.structure import (
    under_headings,
    with_exception_messages,
    with_fatal_warnings,
    with_hints,
    with_nested_reasons,
    with_traceback_ends,
)
from knownfix.model.error import Error
from knownfix.model.thread import Block

WINDOW_CHARACTERS = 1 << 20

_MOST_DESCRIBED = 1000
_MOST_GUESSES = 12


class Window(NamedTuple):
    """Each row of the log is among the `own` rows of one window, with its context around it."""

    lines: list[str]
    offset: int  # the rows of the log before `lines`
    own: range


class ScannedLog(NamedTuple):
    errors: list[Error]
    opening: str  # as `clean_text` gives it
    is_whole: bool  # whether the opening is all of the log


def find_errors(text: str) -> list[Error]:
    """The errors of a paste or a log."""
    return scan_log([text])


def scan_log(chunks: Iterable[str]) -> list[Error]:
    """The errors of a log of any length, read piece by piece in bounded memory."""
    return candidates_in_log(chunks).errors()


def scan_with_opening(chunks: Iterable[str], characters: int) -> ScannedLog:
    """As `scan_log`, keeping at most so many characters of the log's start."""
    windows = _cut_windows(chunks)
    first = next(windows)
    text = "\n".join(first.lines)
    return ScannedLog(
        errors=_candidates_in_windows(chain([first], windows)).errors(),
        opening=undo_typography(text[:characters]),
        is_whole=first.own.stop == len(first.lines) and len(text) <= characters,
    )


def errors_in_blocks(blocks: Sequence[Block]) -> list[Error]:
    """The errors of a post. Lines are counted as if a blank one stood between its blocks."""
    return candidates_in_blocks(blocks).errors()


def candidates_in_log(chunks: Iterable[str]) -> Ranking:
    return _candidates_in_windows(_cut_windows(chunks))


def _candidates_in_windows(windows: Iterable[Window]) -> Ranking:
    ranking = Ranking()
    for lines, offset, own in windows:
        ranking.add(
            [candidate for candidate in _propose(lines, offset=offset) if candidate.row in own],
            [offset + row for row in command_rows(lines) if offset + row in own],
            own.stop,
        )
    return ranking


def candidates_in_blocks(blocks: Sequence[Block]) -> Ranking:
    ranking = Ranking()
    lines = clean_lines("\n\n".join([block.text for block in blocks]))
    if candidates := _propose(lines, _prose_rows(blocks)):
        ranking.add(candidates, command_rows(lines), len(lines))
    return ranking


def _prose_rows(blocks: Sequence[Block]) -> set[int]:
    rows: set[int] = set()
    start = 0
    for block in blocks:
        stop = start + block.text.count("\n") + 2
        if block.kind != "code":
            rows.update(range(start, stop))
        start = stop
    return rows


def _cut_windows(chunks: Iterable[str]) -> Iterator[Window]:
    lines: list[str] = []
    offset = done = 0
    for text in _whole_lines(chunks):
        if len(lines) > 2 * MOST_LINES:
            stop = offset + len(lines) - MOST_LINES
            yield Window(lines, offset, range(done, stop))
            lines, offset, done = lines[-2 * MOST_LINES :], stop - MOST_LINES, stop
        lines = [*map(_condense, lines), *clean_lines(text)]
    yield Window(lines, offset, range(done, offset + len(lines)))


def _whole_lines(chunks: Iterable[str]) -> Iterator[str]:
    """The text in pieces of about a window, cut at line ends, which are left out."""
    pieces: list[str] = []
    size = 0
    for chunk in chunks:
        for start in range(0, len(chunk), WINDOW_CHARACTERS):
            pieces.append(chunk[start : start + WINDOW_CHARACTERS])
            size += len(pieces[-1])
            if size >= WINDOW_CHARACTERS:
                text = "".join(pieces)
                whole, line_end, rest = text.rpartition("\n" if "\n" in text else "\r")
                if line_end:
                    yield whole
                pieces, size = [_condense(rest)], 0
    yield "".join(pieces)


def _condense(line: str) -> str:
    """Of an endless line, only the parts that will be read."""
    if len(line) < 20 * LONGEST_LINE:
        return line
    return " ".join([*excerpts(line[:-LONGEST_LINE]), line[-LONGEST_LINE:]])


def _propose(
    cleaned: Sequence[str], prose: Set[int] = frozenset(), offset: int = 0
) -> list[Candidate]:
    """`prose` holds the rows that a person wrote; `offset` counts the rows before `cleaned`."""
    cues = cues_by_row(cleaned, prose)
    if not cues and len(prose) >= len(cleaned):
        return []
    lines, records = without_loggers(cleaned, cues)
    matches = with_exception_messages(match_rules(lines, cues, records, prose), lines)
    matches = with_traceback_ends(matches, lines)
    matches = with_hints(_without_stray_guesses(matches), lines, prose)
    if not matches:
        return []
    matches = [m for m in matches if not is_in_report(lines, m.row, m.rule)]
    matches = under_headings(with_fatal_warnings(matches, lines), lines)
    matches = with_last_words(with_nested_reasons(matches, lines), lines)
    return _describe_all(matches, Output(lines, records, prose, offset))


def _without_stray_guesses(matches: list[RuleMatch]) -> list[RuleMatch]:
    """A long log is full of grave words. Only the last few before each summary can matter."""
    kept, room = [], _MOST_GUESSES
    for match in reversed(matches):
        room = _MOST_GUESSES if match.rule.is_summary else room - match.rule.is_guess
        if room >= 0 or not match.rule.is_guess:
            kept.append(match)
    return kept[::-1]


def _describe_all(matches: list[RuleMatch], output: Output) -> list[Candidate]:
    # A sure error ends the message and the context of the one before it.
    bounds = [match.row for match in matches if match.rule.is_sure or match.rule.is_summary]
    bounds.append(len(output.lines))
    candidates: list[Candidate] = []
    floor, claimed = 0, -1  # where the last sure error leaves off, and where its context ends
    for match in _worth_describing(matches):
        if candidates and output.offset + match.row <= candidates[-1].message_end:
            continue  # the rest of the message above
        if match.rule.is_guess and match.row <= claimed:
            continue  # a note or a source line of the error above
        neighbours = range(floor, bounds[bisect_right(bounds, match.row)])
        if candidate := describe(match, output, neighbours):
            candidates.append(_in_chain(candidates[-1], candidate) if candidates else candidate)
            if match.rule.is_sure or match.rule.crash:
                floor = match.row + 1
                if not (candidate.is_wrapper or match.rule.heading):
                    claimed = candidate.last_row - output.offset
    return candidates


def _in_chain(above: Candidate, candidate: Candidate) -> Candidate:
    """What is said of an exception holds for its causes, and a failed test survived nothing."""
    is_inside = candidate.indent > above.indent and candidate.row <= above.message_end + 2
    if names_a_cause(candidate) or (is_inside and above.is_logged):
        return candidate._replace(
            is_logged=above.is_logged, is_ignored=above.is_ignored, is_survived=above.is_survived
        )
    if is_failed_test(above) and candidate.first_row - above.last_row <= 2:
        return candidate._replace(is_logged=False, is_survived=False)
    return candidate


def _worth_describing(matches: list[RuleMatch]) -> list[RuleMatch]:
    """Of a flood of errors: the unusual ones, then the sure, then the first and the last."""
    if len(matches) <= _MOST_DESCRIBED:
        return matches
    shapes = [match.printed.translate(NO_DIGITS) for match in matches]
    counts = Counter(shapes)
    seen: Counter[str] = Counter()
    priorities = []
    for index, (match, shape) in enumerate(zip(matches, shapes, strict=True)):
        repeats = min(seen[shape], counts[shape] - 1 - seen[shape])
        seen[shape] += 1
        priorities.append((repeats, match.rule.is_guess, min(index, len(matches) - index), index))
    chosen = sorted(index for *_, index in sorted(priorities)[:_MOST_DESCRIBED])
    return [matches[index] for index in chosen]
