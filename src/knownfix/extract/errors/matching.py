"""Find the lines that fit a rule."""

import re
from collections.abc import Container, Iterator, Mapping, Sequence
from typing import NamedTuple

from knownfix.extract.errors import message
from knownfix.extract.errors.cleaning import straighten
from knownfix.extract.errors.cues import rules_cued_by
from knownfix.extract.errors.loggers import Record
from knownfix.extract.errors.lookalikes import is_lookalike, opens_a_record
from knownfix.extract.errors.pattern import Pattern
from knownfix.extract.errors.rule import Rule
from knownfix.extract.errors.rules.fallback import LOGGED
from knownfix.extract.errors.trouble import has_trouble

LONGEST_LINE = 1000
_MOST_EXCERPTS = 8
_LABEL = Pattern(
    r"(?:rror|RROR|xception)(?:\[\w+\])?: |panicked at|undefined (?:symbol|reference)|Assertion "
)
_PLACE = Pattern(r"\s*\S+\.\w+:(?:\d+(?::\d+)?:|\[\d+,\d+\]) (?![ e])")


class RuleMatch(NamedTuple):
    """A line that fits a rule."""

    row: int
    rule: Rule
    found: re.Match[str]  # in the line with its quotes straightened
    printed: str
    height: int = 1  # the lines that were joined to make it fit


def match_rules(
    lines: Sequence[str],
    cues: Mapping[int, frozenset[bytes]],
    records: Mapping[int, Record],
    prose: Container[int],
) -> Iterator[RuleMatch]:
    """The lines that fit a rule, in order. In `prose`, sounding like an error is not enough."""
    for row, words in cues.items():
        rules = rules_cued_by(words, row in prose)
        if row in records and _is_logged_as_error(lines, row, records):
            rules = [*(rule for rule in rules if not rule.is_guess), *LOGGED]
        elif not rules or (row in records and _is_compilers_remark(lines[row], records[row])):
            continue
        match = match_line(lines, row, rules)
        if match is None or match.rule.is_guess:
            match = _match_across_wrap(row, lines, rules) or match
        if match:
            yield match


def match_line(lines: Sequence[str], row: int, rules: Sequence[Rule]) -> RuleMatch | None:
    """By the first of the rules that fits."""
    line = lines[row].strip()
    for excerpt in [line] if len(line) <= LONGEST_LINE else excerpts(line):
        if match := _match(row, message.unflatten(excerpt), rules):
            return match
    return None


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


def _is_logged_as_error(lines: Sequence[str], row: int, records: Mapping[int, Record]) -> bool:
    """A logger repeats its prefix on each line of a long message, traceback and advice too."""
    line = lines[row][:LONGEST_LINE]
    if records[row].level != "error" or not opens_a_record(line):
        return False
    goes_on = records.get(row - 1) == records[row]
    return not goes_on or (not line.startswith("  ") and has_trouble(line))


def _is_compilers_remark(line: str, record: Record) -> bool:
    return record.level != "error" and _PLACE.match(line[:LONGEST_LINE]) is not None


def _match_across_wrap(row: int, lines: Sequence[str], rules: Sequence[Rule]) -> RuleMatch | None:
    """A mail client may break a line in the middle of the very words that a rule looks for."""
    if ": " not in lines[row] or row + 1 == len(lines) or not message.is_wrapped(lines, row):
        return None
    line = lines[row].strip()
    joined = f"{line} {lines[row + 1][:LONGEST_LINE].strip()}"
    match = _match(row, joined, [rule for rule in rules if not rule.is_guess])
    return match._replace(height=2) if match and match.found.start() < len(line) else None


def _match(row: int, printed: str, rules: Sequence[Rule]) -> RuleMatch | None:
    line = straighten(printed)
    for rule in rules:
        if (found := rule.pattern.compiled.search(line)) and rule.only_if(line):
            if is_lookalike(rule, line, found.start(), line[found.end() :]):
                return None
            return RuleMatch(row, rule, found, printed)
    return None
