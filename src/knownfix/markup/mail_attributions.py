"""The lines that bring in a quote: "On Monday X wrote:", or the headers that Outlook repeats."""

import re
from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

_LONGEST_ATTRIBUTION = 3
_LONGEST_HEADER_BLOCK = 12

_WROTE = re.compile(
    r"(?:\b(?:wrote|writes|said|a écrit|escribió|escreveu|ha scritto|napisał\(?a?\)?|пишет|писал)"
    r"|\b(?:schrieb|schreef|skrev|Quoting)\b.{0,120}|写道)\s?[:：]\s*$"
)
_WHEN_OR_WHO = re.compile(
    r"\d:\d\d|\b(?:19|20)\d\d\b|\d/\d\d?/\d|<.{1,80}(?:@| at | using ).{1,80}>"
)
_OPENS_ATTRIBUTION = re.compile(r"\s*(?:On|Am|Le|El|Em|Op|Il|Den|At|In article|In message) \S")
# A time, an address and a colon are an attribution in any language.
_TIME_AND_ADDRESS = re.compile(r"\d:\d\d\b[^<]{0,100}<[^>]{1,160}(?:@| at )[^>]{1,80}>.{0,20}:\s*$")
_ORIGINAL = re.compile(
    r"\s*(?:-{2,40} ?(?:(?:original|forwarded|reply) message|(?:ursprüngliche|weitergeleitete) "
    r"nachricht|message d'origine|mail original|mensaje original|messaggio originale"
    r"|原始邮件) ?-{2,40}|begin forwarded message:)\s*$",
    re.IGNORECASE,
)
_FROM = re.compile(r"\s*\*?(?:From|Von|De|Da|Van|Från|Fra|Od|От|发件人) ?[:：]")
_HEADER = re.compile(r"\s*\*?[^\s:]{1,12}(?: \w\w)? ?[:：]")
_RULE = re.compile(r"\s*[_-]{10,}\s*$")
_GAP = re.compile(
    r"\s*(?:[\[<(] ?(?:[.…]+|[\w ]{0,20}(?:snip|delet|cut|trim)[\w ]{0,20}) ?[\]>)]|[.…]+)?", re.I
)


class Attribution(NamedTuple):
    start: int
    end: int
    is_certain: bool  # even if no marked quote follows


def attribution_at(lines: Sequence[str], index: int) -> Attribution | None:
    """The "X wrote:" that ends in this line, or the repeated headers that start in it."""
    if ends_attribution(lines[index]):
        return _sentence_ending_at(lines, index)
    if _FROM.match(lines[index]) or _ORIGINAL.match(lines[index]):
        return _headers_starting_at(lines, index)
    return None


def ends_attribution(line: str) -> bool:
    if not line.rstrip().endswith((":", "：")):
        return False
    return bool(_WROTE.search(line[-200:]) or _TIME_AND_ADDRESS.search(line[-300:]))


def is_gap(line: str) -> bool:
    """Whether a line is blank, or only says that something was left out."""
    return bool(_GAP.fullmatch(line.strip()))


def _sentence_ending_at(lines: Sequence[str], last: int) -> Attribution:
    for start in range(last, max(last - _LONGEST_ATTRIBUTION, -1), -1):
        if not lines[start].strip() or lines[start].lstrip().startswith(">"):
            break
        if _OPENS_ATTRIBUTION.match(lines[start]) and _WHEN_OR_WHO.search(lines[start][:200]):
            return Attribution(start, last + 1, is_certain=True)
    has_address = "<" in lines[last] and bool(_WHEN_OR_WHO.search(lines[last][:200]))
    return Attribution(last, last + 1, is_certain=has_address)


def _headers_starting_at(lines: Sequence[str], first: int) -> Attribution | None:
    following = lines[first + 1 : first + _LONGEST_HEADER_BLOCK]
    headers = list(takewhile(_HEADER.match, following))
    # A long list of recipients is wrapped, so not every line of the block need be a header.
    block = list(takewhile(str.strip, following))
    is_mail = sum(bool(_HEADER.match(line)) for line in block[:5]) >= 2
    if not (is_mail or _ORIGINAL.match(lines[first])) or any(
        "[PATCH" in h for h in headers if "Re:" not in h
    ):
        return None
    start = first - 1 if first and _RULE.match(lines[first - 1]) else first
    return Attribution(start, first + 1 + len(headers), is_certain=True)
