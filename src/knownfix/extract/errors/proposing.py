"""From the cleaned lines of a text, or of one window on a long log, to its candidate errors."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence, Set

from knownfix.extract.errors.cues import cues_by_row
from knownfix.extract.errors.describing import Candidate, Output, describe
from knownfix.extract.errors.fatal_warnings import with_fatal_warnings
from knownfix.extract.errors.headings import under_headings
from knownfix.extract.errors.hints import with_hints
from knownfix.extract.errors.loggers import NO_DIGITS, without_loggers
from knownfix.extract.errors.matching import RuleMatch, match_rules
from knownfix.extract.errors.nesting import with_nested_reasons
from knownfix.extract.errors.reports import is_in_report
from knownfix.extract.errors.steps import with_last_words
from knownfix.extract.errors.tracebacks import with_traceback_ends

_MOST_DESCRIBED = 1000
_MOST_GUESSES = 12


def propose(
    cleaned: Sequence[str], prose: Set[int] = frozenset(), offset: int = 0
) -> list[Candidate]:
    """`prose` holds the rows that a person wrote; `offset` counts the rows before `cleaned`."""
    cues = cues_by_row(cleaned, prose)
    if not cues and len(prose) >= len(cleaned):
        return []
    lines, records = without_loggers(cleaned, cues)
    matches = with_traceback_ends(list(match_rules(lines, cues, records, prose)), lines)
    matches = with_hints(_without_stray_guesses(matches), lines, prose)
    if not matches:
        return []
    matches = [m for m in matches if not (m.rule.is_guess and is_in_report(lines, m.row))]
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
            candidates.append(candidate)
            if match.rule.is_sure or match.rule.crash:
                floor = match.row + 1
                if not (candidate.is_wrapper or match.rule.heading):
                    claimed = candidate.last_row - output.offset
    return candidates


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
