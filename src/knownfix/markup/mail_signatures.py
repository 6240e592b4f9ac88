"""Where a mail's signature starts, whether or not "-- " sets it apart."""

import re
from collections.abc import Sequence

LONGEST_SIGNATURE = 20
# Without its trailing space, "--" is also how people and grep set things apart.
LONGEST_UNSURE_SIGNATURE = 8
_LONGEST_CARD_LINES = 40
_WIDEST_CARD_LINE = 120

_LIST_FOOTER = re.compile(r"You received this message because|To UNSUBSCRIBE, email", re.IGNORECASE)
_CONTACT = re.compile(
    r"(?i:\b(?:tel|(?:tele)?phone|ph|fax|mobile?|cell|office|voice)\b|^[TMP]\b)\W{1,12}"
    r"\d[\d ()./-]{6,}\d|(?<!\S)\+\d\d? [\d ()./-]{8,}\d"
    r"|^(?:(?:[A-Z][\w.-]*|of|for|and|&),? ){0,6}"
    r"(?:Department|Dept\.|Universit\S+|Institut\S*|INSTITU\S+|Professor|Faculty)(?!\S*[:=])"
)
_SIGN_OFF = re.compile(
    r"(?:(?:\w+ ){0,2}(?:regards|wishes)|best|cheers|(?:many )?thanks|sincerely|hth)\W*$", re.I
)
_AFTERTHOUGHT = re.compile(
    r"\s*(?:P\.? ?P?S\b|\[\d\]|\* checking)|.{0,200}\b(?:[Ee]rror|ERROR|Warning|WARNING|NOTE)\b"
)
_RUNNING_TEXT = re.compile(r"[a-z$]|\s|.*(?:[a-z]{2} [a-z]+[.?!:]|[;{}])\s*$")


def without_signature(lines: Sequence[str]) -> Sequence[str]:
    return _up_to_business_card(_up_to_dashes(lines))


def _up_to_business_card(lines: Sequence[str]) -> Sequence[str]:
    """A telephone number or an employer near the end, with no postscript or log below it."""
    start = len(lines)
    for index in reversed(range(max(len(lines) - _LONGEST_CARD_LINES, 0), len(lines))):
        line = lines[index].strip()
        if _AFTERTHOUGHT.match(line):
            break
        if len(line) <= _WIDEST_CARD_LINE and _CONTACT.search(line) and not _is_sentence(line):
            start = index
    if start == len(lines) or not any(_ends_message(line) for line in lines[:start][-8:]):
        return lines
    while start and lines[start - 1].strip() and not _SIGN_OFF.match(lines[start - 1]):
        if _RUNNING_TEXT.match(lines[start - 1][-_WIDEST_CARD_LINE:]):
            break
        start -= 1
    return lines[:start]


def _is_sentence(line: str) -> bool:
    return bool(re.search(r"\b(?:I|[Ww]e|you|is|are|was|has|have)\b", line))


def _ends_message(line: str) -> bool:
    """A sign-off, a first name alone, or a rule."""
    words = line.strip()[:_WIDEST_CARD_LINE]
    return bool(_SIGN_OFF.match(words) or re.fullmatch(r"[-/]? ?[A-Z][\w?]+|[-_*=~]{3,}", words))


def _up_to_dashes(lines: Sequence[str]) -> Sequence[str]:
    """A passage up to its signature, which can only be short and at its end."""
    end, below = len(lines), 0
    for index in reversed(range(len(lines))):
        line = lines[index]
        if line == "-- " or (line.strip() == "--" and _opens_signature(lines, index, below)):
            end, below = index, 0
        elif line.strip():
            below += 1
            if below > LONGEST_SIGNATURE:
                break
    return lines[:end]


def _opens_signature(lines: Sequence[str], index: int, below: int) -> bool:
    following = lines[index + 1] if index + 1 < len(lines) else ""
    if _LIST_FOOTER.match(following):
        return True
    above = lines[index - 1].strip() if index else ""
    return below <= LONGEST_UNSURE_SIGNATURE and len(above.split()) <= 3 and above[-1:] != ":"
