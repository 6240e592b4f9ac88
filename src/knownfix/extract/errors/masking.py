"""Mask what differs between machines, and keep what differs between problems."""

import re

from knownfix.extract.errors.cleaning import undo_typography
from knownfix.extract.errors.paths import shorten_paths
from knownfix.extract.errors.pattern import Pattern

_HEX = r"[\da-fA-F]"
_MIXED = r"(?=[a-z]*[A-Z\d_])"  # a random name, not a word

_UUID = Pattern(rf"\b{_HEX}{{8}}(?:-{_HEX}{{4}}){{3}}-{_HEX}{{12}}\b")
_NIX_HASH = Pattern(r"\b(?=[a-z]*\d)[\da-z]{32}-(?=\w)")
_DATE = Pattern(r"\b\d{4}[-/]\d\d[-/]\d\d(?:[T ]\d\d:\d\d[\d:.,]*+(?:Z| ?[+-]\d\d:?\d\d)?)?")
_CLOCK = Pattern(r"(?<![\w:])(?:\d\d\.\d\d\.\d{4} )?\d\d:\d\d:\d\d(?:[.,]\d+)?\b")
_IP_ADDRESS = Pattern(r"(?<![\w.=-])\d{1,3}(?:\.\d{1,3}){3}(?::\d+)?(?!\.?\w)")
_LINE_OR_PORT = Pattern(r"(\.[A-Za-z]\w{0,7}|[>\]]|localhost|::)(?::\d+\b)+(?:: \d+:\d+|-\d+)?")
_LINE_IN_BRACKETS = Pattern(r"(\.[A-Za-z]\w{0,3})\(\d+(?:,\d+)*\)")
_BARE_POSITION = Pattern(r"(?:^|(?<=: ))\d+:\d+: ")
# Windows status codes look like addresses, but name the problem.
_ADDRESS = Pattern(rf"0x(?!(?:[cC]0000|800{_HEX}{{2}}){_HEX}{{3}}\b){_HEX}{{5,}}\b")
_SHORT_ADDRESS = Pattern(rf"(\+|\b(?:addr|address|pc|sp|at|offset)[ =:]+)0x{_HEX}+\b")
_BARE_ADDRESS = Pattern(r"\b0000[\dA-F]{12}\b")
_HASH = Pattern(r"(?<![A-Za-z\d])(?=h?[a-f]*\d)(?=h?\d*[a-f])h?[\da-f]{7,}(?![A-Za-z\d])")
_QUANTITY = Pattern(r"(?<![\w.])\d+(?:\.\d+)? ?(?:[kKMGT]i?B|[nmu]?s|bytes|(?:sec|min|milli)\w*)\b")
_PID_OR_PORT = Pattern(
    r"([a-z]\[(?=\d{3,}\]:)|', (?=\d{4,5}\))|==(?=\d+==)|pid\(s\) )\d+(?:, \d+)*"
)

# What a text must hold, with each digit read as 0, before a mask is tried on it. In order: an
# earlier mask takes its digits away from the later ones.
_MASKS = (
    ("tmp", Pattern(rf"\b(?:tmp[._-]?(?:{_MIXED}\w{{6,12}}|[a-z]{{8}})|Rtmp\w{{6}})\b"), "<tmp>"),
    ("cc", Pattern(rf"\bcc{_MIXED}\w{{6}}(?=\.[a-z])"), "<tmp>"),
    ("pip-", Pattern(r"\bpip-[a-z-]+-\w{8}\b"), "<tmp>"),
    ("go-build0", Pattern(r"\bgo-build\d+"), "<tmp>"),
    ("-", _UUID, "<id>"),
    ("-", _NIX_HASH, ""),
    ("0000", _DATE, "<time>"),
    ("0:00:0", _CLOCK, "<time>"),
    ("0.0", _IP_ADDRESS, "<host>"),
    (":0", _LINE_OR_PORT, r"\1"),
    ("(0", _LINE_IN_BRACKETS, r"\1"),
    ("0:0", _BARE_POSITION, ""),
    ("0x", _ADDRESS, "<addr>"),
    ("0x", _SHORT_ADDRESS, r"\1<addr>"),
    ("0000", _BARE_ADDRESS, "<addr>"),
    ("0", _HASH, "<hash>"),
    ("0", _QUANTITY, "<n>"),
    ("000", _PID_OR_PORT, r"\1<n>"),
)
_ZEROS = bytes.maketrans(b"123456789", b"000000000")

_NUMBER = Pattern(r"(?:\b([A-Za-z]+)(?: is| with)?[ =:#(\[-]{1,3}|(?<![\w.]))(\d+)\b")
_COUNTED = frozenset(
    {"pid", "process", "tid", "thread", "goroutine", "lwp", "rank", "port", "fd", "id", "job"}
    | {"attempt", "gpu", "device", "node", "offset", "position", "pos", "index", "len", "length"}
    | {"size", "capacity", "line", "column", "col", "char", "row", "byte"}
)
_CODES = frozenset({"code", "status", "err", "error", "errno", "winerror", "exit", "exited", "ora"})
_LONGEST_PLAIN_NUMBER = 4


def mask(text: str) -> str:
    """One line, less its directories, addresses, ids, times, sizes and line numbers."""
    text = undo_typography(text).replace("`", "'").replace('"', "'")
    # One mask can uncover work for another.
    while (masked := _mask_once(text)) != text:
        text = masked
    return text


def _mask_once(text: str) -> str:
    text = shorten_paths(" ".join(text.split()))
    shape = text.encode("ascii", "replace").translate(_ZEROS).decode()
    for needed, pattern, replacement in _MASKS:
        if needed in shape:
            text = pattern.sub(replacement, text)
    return _NUMBER.compiled.sub(_mask_number, text) if "0" in shape else text


def _mask_number(found: re.Match[str]) -> str:
    """A number stays if it is a code or small, unless the word before says that it varies."""
    word, number = (found[1] or "").lower(), found[2]
    if word in _COUNTED or (len(number) > _LONGEST_PLAIN_NUMBER and word not in _CODES):
        return found[0].removesuffix(number) + "<n>"
    return found[0]
