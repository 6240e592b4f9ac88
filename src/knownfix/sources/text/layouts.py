"""Where the posts begin in a copied forum page."""

import re
from bisect import bisect
from collections import defaultdict
from typing import NamedTuple

from knownfix.model.dates import utc

_LinesByNumber = dict[int, list[int]]

_BYLINE = re.compile(r"\s*(?P<author>[^\s·•][^·•]{0,80}?)\s[·•]\s(?P<date>[^·•]{2,50})")
_POST_NUMBER = re.compile(r"(?<=[\dm])(?: #\d+|(?<=m) \d+|(?<=:\d\d) \d+)$")
# Dates all the same, but relative, without a day or year, in an unknown order or language.
_VAGUE_DATE = re.compile(
    r"(?:\d+|an?) ?\w+ ago|\d+[mhd]|yesterday|today"
    r"|(?:jan|feb|ma[ry]|apr|ju[nl]|aug|sep|oct|nov|dec)[a-z]{0,6}\.? ['’]?\d+(?:,? \d{4})?"
    r"|\d\d?[./-]\d\d?[./-]\d{2,4}\b.{0,12}|\d\d?\.? (?:de )?[^\W\d]+\.?,? (?:de )?\d{4}\b.{0,12}"
)
_BARE_NUMBER = re.compile(r"\s*#?([1-9][0-9]{0,4})")
_MAX_LINES_ABOVE = 40  # a title, its category and tags, and perhaps the site's menu
_MAX_DELETED_IN_A_ROW = 3


class PostHeading(NamedTuple):
    line: int
    number: int
    author: str = ""
    created_at: str = ""


def find_headings(lines: list[str]) -> list[PostHeading]:
    """The line that heads each post: `name · date`, or else a bare number."""
    for layout in (_bylines, _rising_numbers):
        headings = layout(lines)
        if headings and sum(map(bool, lines[: headings[0].line])) <= _MAX_LINES_ABOVE:
            return headings
    return []


def byline_date(written: str) -> str | None:
    """The time, `""` if it cannot be known from the text, or None if that is no date at all."""
    words = " ".join(written.lower().split())
    return utc(_POST_NUMBER.sub("", words)) or ("" if _VAGUE_DATE.fullmatch(words) else None)


def _bylines(lines: list[str]) -> list[PostHeading]:
    headings: list[PostHeading] = []
    for index, line in enumerate(lines):
        byline = _BYLINE.fullmatch(line) if len(line) < 150 else None
        if byline and (created_at := byline_date(byline["date"])) is not None:
            headings.append(
                PostHeading(index, len(headings) + 1, byline["author"].strip(), created_at)
            )
    return headings


def _rising_numbers(lines: list[str]) -> list[PostHeading]:
    """Lists and program output have bare numbers too, but not set apart and in sequence."""
    first = next((index for index, line in enumerate(lines) if _number_on(line) == 1), None)
    if not first or not any(lines[:first]):
        return []
    spaced = first + 1 < len(lines) and not lines[first + 1]
    set_apart: _LinesByNumber = defaultdict(list)
    crowded: _LinesByNumber = defaultdict(list)
    for index in range(first + 1, len(lines) - 1):
        above, number, below = lines[index - 1], _number_on(lines[index]), lines[index + 1]
        if number and not (spaced and below) and not _number_on(above):
            # The blank line above a heading is lost when a list ends the post before it.
            (crowded if above else set_apart)[number].append(index)
    headings = [PostHeading(first, 1)]
    while following := _next_heading(headings[-1], set_apart, crowded):
        headings.append(following)
    # With no blank lines to go by, it takes a longer sequence to tell a thread from a log.
    return headings if spaced or len(headings) > 2 else []


def _next_heading(
    last: PostHeading, set_apart: _LinesByNumber, crowded: _LinesByNumber
) -> PostHeading | None:
    expected = last.number + 1
    after_a_gap = [(expected + gap, set_apart) for gap in range(1, _MAX_DELETED_IN_A_ROW + 1)]
    for number, candidates in [(expected, set_apart), (expected, crowded), *after_a_gap]:
        found = candidates.get(number, [])
        later = bisect(found, last.line + 1)
        if later < len(found):
            return PostHeading(found[later], number)
    return None


def _number_on(line: str) -> int:
    number = _BARE_NUMBER.fullmatch(line)
    return int(number[1]) if number else 0
