"""Find the lines that are error messages."""

import re
from collections.abc import Container, Iterator, Sequence
from typing import NamedTuple

from knownfix.extract.errors import message
from knownfix.extract.errors.cleaning import straighten
from knownfix.extract.errors.cues import candidates
from knownfix.extract.errors.lookalikes import is_lookalike
from knownfix.extract.errors.pattern import Pattern
from knownfix.extract.errors.rule import Rule

LONGEST_LINE = 1000
_MOST_EXCERPTS = 8
_LABEL = Pattern(
    r"(?:rror|RROR|xception)(?:\[\w+\])?: |panicked at|undefined (?:symbol|reference)|Assertion "
)


class RuleMatch(NamedTuple):
    """A line that fits a rule."""

    row: int
    rule: Rule
    found: re.Match[str]  # in the line with its quotes straightened
    printed: str
    height: int = 1  # the lines that were joined to make it fit


def spot_errors(lines: Sequence[str], prose: Container[int] = ()) -> Iterator[RuleMatch]:
    """The lines that fit a rule, in order. In `prose`, sounding like an error is not enough."""
    for row, rules in candidates(lines, prose):
        spot = _match_line(row, lines[row].strip(), rules)
        if spot is None or spot.rule.is_guess:
            spot = _match_across_wrap(row, lines, rules) or spot
        if spot:
            yield spot


def excerpts(line: str) -> Iterator[str]:
    """Of a very long line, its start and then what surrounds its labels."""
    position = LONGEST_LINE - 200
    yield line[:LONGEST_LINE]
    for _ in range(_MOST_EXCERPTS):
        if not (label := _LABEL.compiled.search(line, position)):
            return
        position = label.start() + LONGEST_LINE // 2
        before = line[label.start() - 100 : label.start()]
        yield before[before.find(" ") + 1 :] + line[label.start() : position]


def _match_line(row: int, line: str, rules: Sequence[Rule]) -> RuleMatch | None:
    if len(line) <= LONGEST_LINE:
        return _match(row, message.unflatten(line), rules)
    for excerpt in excerpts(line):
        if spot := _match(row, message.unflatten(excerpt), rules):
            return spot
    return None


def _match_across_wrap(row: int, lines: Sequence[str], rules: Sequence[Rule]) -> RuleMatch | None:
    """A mail client may break a line in the middle of the very words that a rule looks for."""
    if ": " not in lines[row] or row + 1 == len(lines) or not message.is_wrapped(lines, row):
        return None
    line = lines[row].strip()
    joined = f"{line} {lines[row + 1][:LONGEST_LINE].strip()}"
    spot = _match(row, joined, [rule for rule in rules if not rule.is_guess])
    return spot._replace(height=2) if spot and spot.found.start() < len(line) else None


def _match(row: int, printed: str, rules: Sequence[Rule]) -> RuleMatch | None:
    line = straighten(printed)
    for rule in rules:
        if found := rule.pattern.compiled.search(line):
            if is_lookalike(rule, line, found.start(), line[found.end() :]):
                return None
            return RuleMatch(row, rule, found, printed)
    return None
