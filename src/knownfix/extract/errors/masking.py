"""Mask what differs between machines, and keep what differs between problems."""

import re
from collections.abc import Callable

from knownfix.extract.errors.cleaning import undo_typography
from knownfix.extract.errors.pattern import Pattern

_NAME = r"[^\s/\\'\"<>|:;,()\[\]{}=*?]"
_SPACED_FOLDER = rf"{_NAME}++(?: (?:\(x86\)|-|{_NAME}++)){{1,4}}"
# Spaces are common in the folders of Windows and macOS; elsewhere a space ends the path.
_DESKTOP_PATH = Pattern(
    rf"(?<![\w/])(?:[A-Za-z]:[\\/]++|/(?:Applications|Users|Volumes|Library)/)"
    rf"(?:{_NAME}++[\\/]++|(?!{_NAME}+\.[a-z]{{1,4}} ){_SPACED_FOLDER}[\\/]++)*+"
)
_HOME = Pattern(rf"(?:/home/|/Users/|[A-Za-z]:[\\/]+Users[\\/]+){_NAME}++(?![\\/]| \w+[\\/])")
_PATH = Pattern(rf"(?<!{_NAME})(?:\w+://[^\s'\"<>)]+|{_NAME}*+(?:[\\/]++{_NAME}*+)+)")
_URL_NOISE = Pattern(r"(?<=//)[^/@]*@|[?#].*")
_FILE_NAME = Pattern(r".+\.[A-Za-z][\w+]{0,7}(?:\.\d+)*\.?$")
_TEMPORARY = Pattern(
    r"\b(?:tmp[._-]?(?=[a-z]*[\d_A-Z]|[a-z]{8}\b)\w{6,12}|Rtmp\w{6}|cc(?=[a-z]*[A-Z\d])\w{6}(?=\.[a-z])"
    r"|pip-[a-z-]+-\w{8}|go-build\d+|rustc(?=[a-z]*[A-Z\d])\w{6})\b"
)
_COUNTED = (
    "pid|process|tid|thread|goroutine|lwp|rank|port|fd|id|job|attempt|gpu|device|node|offset"
    "|position|pos|index|len|length|size|capacity|line|column|col|char|row|byte"
)
_UNITS = r"[kKMGT]i?B|[nmu]?s|secs?|seconds?|milliseconds|minutes?|min|bytes"
# In order: an earlier mask takes its digits away from the later ones.
_NUMBERS = (
    ("-", Pattern(r"\b[\da-fA-F]{8}(?:-[\da-fA-F]{4}){3}-[\da-fA-F]{12}\b"), "<id>"),
    ("-", Pattern(r"\b[\da-z]{32}-(?=\w)"), ""),  # a name in the Nix store
    (
        "",
        Pattern(r"\b\d{4}[-/]\d\d[-/]\d\d(?:[T ]\d\d:\d\d[\d:.,]*+(?:Z| ?[+-]\d\d:?\d\d)?)?"),
        "<time>",
    ),
    (".", Pattern(r"(?<![\w.])\d\d\.\d\d\.\d{4}(?= \d\d:)"), ""),
    (":", Pattern(r"(?<![\w:])\d\d:\d\d:\d\d(?:[.,]\d+)?\b"), "<time>"),
    (
        ".",
        Pattern(r"(?<![\w.=-])\d{1,3}(?:\.\d{1,3}){3}(?::\d+)?(?!\.?\w)|\[::1?\](?::\d+)?"),
        "<host>",
    ),
    (
        "",
        Pattern(
            r"(\.[A-Za-z]\w{0,7}|>|localhost)(?:(?::\d+\b)+(?:: \d+:\d+|-\d+)?|\(\d+(?:,\d+)*\))"
        ),
        r"\1",
    ),
    (": ", Pattern(r"(?:^|(?<=: ))\d+:\d+: "), ""),
    ("00", Pattern(r"\b0000[\dA-F]{12}\b"), "<addr>"),
    # Windows status codes look like addresses, but name the problem.
    (
        "0x",
        Pattern(
            r"0x(?![cC]0000[\da-fA-F]{3}\b|80[0-9][0-9a-fA-F]{5}(?<=0x800.....)\b)[\da-fA-F]{5,}\b"
        ),
        "<addr>",
    ),
    ("0x", Pattern(r"(\+|\b(?:addr|address|pc|sp|at|offset)[ =:]+)0x[\da-fA-F]+\b"), r"\1<addr>"),
    ("", Pattern(r"(?<![A-Za-z\d])(?=[a-f]*\d)(?=\d*[a-f])h?[\da-f]{7,}(?![A-Za-z\d])"), "<hash>"),
    ("", Pattern(rf"(?<![\w.])\d+(?:\.\d+)? ?(?:{_UNITS})\b"), "<n>"),
    ("", Pattern(rf"(?i)\b((?:{_COUNTED})(?: is)?[ =:#(\[]{{1,3}})\d+\b"), r"\1<n>"),
    ("", Pattern(r"(==|[a-z]\[(?=\d{3,}\]:)|:::|', (?=\d{4,5}\)))\d{2,}(?=[=\])]|$)"), r"\1<n>"),
)
_LONG_NUMBER = Pattern(
    r"(?i)((?:code|status|err(?:or|no)?|exit(?:ed with)?|[A-Z]{3}-)[ :=(#-]{0,3})?(?<![\w.])\d{5,}\b"
)
_DIGIT = Pattern(r"\d")
_QUOTES = str.maketrans('`"', "''")


def mask(text: str) -> str:
    """One line, less its directories, addresses, ids, times, sizes and line numbers."""
    # A mask can uncover work for another: "a.c:1" is left of "/x/a.c:1".
    masked = _mask_once(text)
    while masked != text:
        text, masked = masked, _mask_once(masked)
    return masked


def _mask_once(text: str) -> str:
    text = " ".join(undo_typography(text).translate(_QUOTES).split())
    if "/" in text or "\\" in text:
        text = _DESKTOP_PATH.sub("/", _HOME.sub("~", text))
        text = _replace(_PATH, _shorten_path, text)
    if "tmp" in text or "cc" in text or "pip-" in text or "go-" in text or "rustc" in text:
        text = _TEMPORARY.sub("<tmp>", text)
    if _DIGIT.search(text):
        for needed, pattern, replacement in _NUMBERS:
            if needed in text:
                text = pattern.sub(replacement, text)
        text = _replace(_LONG_NUMBER, _unless_code, text)
    return text


def _replace(pattern: Pattern, replacement: Callable[[re.Match[str]], str], text: str) -> str:
    return pattern.compiled.sub(replacement, text)


def _unless_code(number: re.Match[str]) -> str:
    return number[0] if number[1] else "<n>"


def _shorten_path(found: re.Match[str]) -> str:
    """A file's name. What may be no file at all, such as `@babel/core`, stays whole."""
    path = found[0]
    if "://" in path and not path.startswith("file:"):
        return _URL_NOISE.sub("", path)
    path = path.replace("\\", "/")
    name = path.rstrip("/").rpartition("/")[2]
    is_file = path.startswith(("/", ".", "~", "$", "%", "file:")) or _FILE_NAME.match(name)
    return name if name and is_file else path
