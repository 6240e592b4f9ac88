"""Find the lines that fit a rule. A rule is tried only on lines that have its cue words."""

import re
from collections import defaultdict
from collections.abc import Container, Iterator, Mapping, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

from knownfix.extract.errors.cleanup import LEVEL_CUES, Record, straighten
from knownfix.extract.errors.context import is_jvm_frame, is_wrapped, undouble, unflatten
from knownfix.extract.errors.lookalikes import is_lookalike, opens_a_record
from knownfix.extract.errors.pattern import Pattern
from knownfix.extract.errors.rules import RULES
from knownfix.extract.errors.rules.general import LOGGED
from knownfix.extract.errors.rules.rule import Rule
from knownfix.extract.errors.rules.vocabulary import has_trouble

LONGEST_LINE = 1000
_MOST_EXCERPTS = 8
_LABEL = Pattern(
    r"(?:rror|RROR|xception)(?:\[\w+\])?: |panicked at|undefined (?:symbol|reference)|Assertion "
)
_PLACE = Pattern(r"\s*\S+\.\w+:(?:\d+(?::\d+)?:|\[\d+,\d+\]) (?![ e])")

_LOWER = b"abcdefghijklmnopqrstuvwxyz"
_FOLD = bytes.maketrans(_LOWER.upper() + b"123456789", _LOWER + b"000000000")
_WORDS = bytes(
    byte if byte > 127 or byte == 10 or chr(byte).isalpha() else 32 for byte in range(256)
)
# Cues that are not whole words: the ends of "KeyError" and "IOException", and punctuation.
# Each digit is read as 0, so "0: " is a location such as "a.c:12: ".
_FRAGMENTS = (
    (b"error", b" error "),
    (b"exception", b" exception "),
    (b"notfound:", b" exception :"),
    (b"notexist:", b" exception :"),
    (b" :", b" COLON :"),
    (b"00 http", b" STATUS http"),
    (b"0] ", b" LOCATION BRACKET "),
    (b"0: ", b" LOCATION "),
    (b"0) ", b" ITEM "),
    (b"#0 ", b" FRAME "),
    (b": *** ", b": STARS "),
    (b"[-] ", b" MINUS "),
    (b"#test", b" METHOD "),
    (b"___ ", b" RULER "),
)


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
        if match := _match(row, unflatten(excerpt), rules):
            once = undouble(excerpt)
            return match if once == excerpt else _match(row, once, rules)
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
    rules = [rule for rule in rules if not rule.is_guess] if ": " in lines[row] else []
    if not rules or row + 1 == len(lines) or not is_wrapped(lines, row):
        return None
    line = lines[row].strip()
    joined = f"{line} {lines[row + 1][:LONGEST_LINE].strip()}"
    match = _match(row, joined, rules)
    return match._replace(height=2) if match and match.found.start() < len(line) else None


def _match(row: int, printed: str, rules: Sequence[Rule]) -> RuleMatch | None:
    line = straighten(printed)
    for rule in rules:
        if (found := rule.pattern.search(line)) and rule.only_if(line):
            if is_lookalike(rule, line, found.start(), line[found.end() :]):
                return None
            return RuleMatch(row, rule, found, printed)
    return None


def cues_by_row(lines: Sequence[str], prose: Container[int]) -> dict[int, frozenset[bytes]]:
    """The cue words of each line that might fit a rule, or might have a logger's prefix."""
    text = "\n".join(lines).encode("utf-8", "replace").translate(_FOLD)
    for fragment, word in _FRAGMENTS:
        text = text.replace(fragment, word)
    first_words, in_prose, all_words = _vocabulary()
    return {
        row: all_words.intersection(words)
        for row, words in enumerate(map(bytes.split, text.translate(_WORDS).split(b"\n")))
        if words
        and not (in_prose if row in prose else first_words).isdisjoint(words)
        and not is_jvm_frame(lines[row])
    }


@cache
def _cues_by_first_word() -> dict[bytes, list[tuple[frozenset[bytes], int]]]:
    """The words of each cue, and the place of its rule."""
    cues = defaultdict(list)
    for place, rule in enumerate(RULES):
        for cue in rule.cues:
            cues[cue[0].encode()].append((frozenset(map(str.encode, cue)), place))
    return dict(cues)


@cache
def _vocabulary() -> tuple[frozenset[bytes], ...]:
    """The first words of all cues, those of the rules that count in prose, and every word."""
    in_prose = (cue[0] for rule in RULES if rule.in_prose for cue in rule.cues)
    every = (word for rule in RULES for cue in rule.cues for word in cue)
    first_words = (cue[0] for rule in RULES for cue in rule.cues)
    return tuple(LEVEL_CUES.union(map(str.encode, w)) for w in (first_words, in_prose, every))


@lru_cache(maxsize=16384)
def rules_cued_by(words: frozenset[bytes], is_prose: bool) -> Sequence[Rule]:
    cues = _cues_by_first_word()
    places = {place for word in words for cue, place in cues.get(word, ()) if cue <= words}
    return [RULES[place] for place in sorted(places) if RULES[place].in_prose or not is_prose]
