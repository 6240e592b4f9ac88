"""Secrets that only their label or their place gives away.

A pattern finds where a value stands. Whether that is a secret, or only code, a word or a
stand-in such as `$TOKEN`, is then judged from the value.
"""

import re
from collections.abc import Callable
from typing import NamedTuple

from knownfix.redaction.tokens import TOKEN_REMOVED

_QUOTE = r"""(?:\\{0,3}["']|&quot;|&\#39;|[“”‘’])"""
_CLOSING_QUOTE = "(?(quote)(?P=quote)|[”’])"
_VALUE = re.compile(
    rf"""
        [bu]?(?: [“‘] | (?P<quote>{_QUOTE}) )
        (?P<quoted>(?:(?! {_CLOSING_QUOTE} | </?[a-z]{{1,10}}[ >] ) .){{1,200}}+) {_CLOSING_QUOTE}
      | {_QUOTE}? (?P<bare>(?:
            (?! {_QUOTE} | &[lg]t; | [&;,](?:amp;)?[\w-]{{1,40}}= | \\n | [,;] (?!\S) ) [^\s<>`]
        )++)
    """,
    re.VERBOSE,
)
# Between a label and its value: a sign, or the end of an XML tag.
_SIGN = (
    rf"(?:{_QUOTE}?\]? {{0,20}}(?:=>|=&gt;|:?=|:-?)(?![=:])[ \t]{{0,20}}|>(?=[^<\n]{{1,200}}</))"
)
_PASSWORD = r"pass(?:word|wd|phrase|(?<=[_.]pass))|pwd(?<=[_.;]pwd)"
_KEY = (
    r"token(?<!unexpected token)|secret(?:[_-]?key)?(?:[_-]?base)?|credentials?|x-amz-signature"
    r"|sig(?<=[?&;]sig)|(?:api|access|account|app|auth|client|encryption|license|master|private"
    r"|signing)[_ -]?key"
)

_STAND_IN = re.compile(
    r"""
        \$ (?: [A-Z_][A-Z\d_]* | [A-Za-z_:]+ ) (?: [/.] | \Z )  # a variable
      | \$[({] | [\\\#!]?\{ | [\[(<] | &lt; | %[(sv] | %\w+%  # a template
      | \*+\Z | \.\.\. | … | .{0,20} (?i: redacted | removed | hidden | \*\*\* ) | (?i: your | xxx )
      | [~.]?/[a-z]+/ | (?i: https? | file | classpath ):  # where the secret is
    """,
    re.VERBOSE,
)
# A call, an attribute, a measurement, or the rest of a Maven artifact's name.
_CODE = re.compile(
    r"[A-Za-z_][\w.:]*[(\[]|[A-Za-z_]\w*(?:\.[A-Za-z_]+\d?)+\Z|\d+\.\d+[a-z]*\Z|jar:"
)
_NO_PASSWORD = re.compile(r"true|false|none|null|pass(?:w(?:or)?d)?", re.IGNORECASE)
_WORDS = re.compile(r"(?:[A-Z]?[a-z]{2,}+|[A-Z]{2,}+|[\W_])*+")
_LONGEST_REREAD = 100
_SHORTEST_KEY = 10
_SHORTEST_PASSWORD = 4


class _Value(NamedTuple):
    text: str
    is_quoted: bool
    is_assigned: bool  # as in `PASSWORD=x`, where a word is neither prose nor a variable


def _is_key(value: _Value) -> bool:
    text = value.text
    return len(text) >= _SHORTEST_KEY and " " not in text and not _WORDS.fullmatch(text)


def _is_password(value: _Value) -> bool:
    text = value.text
    if len(text) < _SHORTEST_PASSWORD or _NO_PASSWORD.fullmatch(text):
        return False
    if " " in text:
        return text == text.strip() and not _WORDS.fullmatch(text)
    is_word = re.fullmatch(r"[A-Za-z_-]+[.:?]*", text) and _WORDS.fullmatch(text)
    return value.is_quoted or (value.is_assigned and "_" not in text) or not is_word


# Each pattern ends where the value begins, and is for text in lower case.
_PLACES: list[tuple[re.Pattern[str], Callable[[_Value], bool]]] = [
    (re.compile(pattern), judge)
    for pattern, judge in [
        (rf"(?:{_PASSWORD}){_SIGN}", _is_password),
        (r"--pass(?:word|phrase) {1,4}(?!-)", _is_password),
        (r"(?:login|auth) (?:\S{1,60} ){0,4}?-p (?!\d+:)", _is_password),
        (r"mysql\w{0,8} (?:\S{1,60} ){0,8}?-p(?!\d{4}\b)", _is_password),
        (r"curl (?:.{0,300}? )?(?:-u|--user) [\"']?[^\s:]{1,100}:", _is_password),
        (rf"(?:{_KEY}){_SIGN}", _is_key),
        (r"--(?:api-key|token|secret) {1,4}(?!-)|bearer {1,4}", _is_key),
        (rf"authorization{_SIGN}{_QUOTE}?(?:basic|token|api-key) {{1,4}}", _is_key),
    ]
]
_URL_PASSWORD = re.compile(r'(?P<kept>://[^\s:/<>"]{0,100}:)(?P<value>[^\s/<>"]{1,500})(?=@)')
_ASCII_LOWER = {letter: letter + 32 for letter in range(ord("A"), ord("Z") + 1)}


def without_labelled_secrets(text: str) -> str:
    text = _URL_PASSWORD.sub(_without_url_password, text)
    lowered = text.lower()
    if len(lowered) != len(text):  # a few letters are longer in lower case
        lowered = text.translate(_ASCII_LOWER)
    spans = sorted(span for place in _PLACES for span in _secrets(text, lowered, *place))
    kept, position = [], 0
    for start, end in spans:
        if start >= position:
            kept += [text[position:start], TOKEN_REMOVED]
        position = max(position, end)
    return "".join([*kept, text[position:]])


def _secrets(
    text: str, lowered: str, place: re.Pattern[str], is_secret: Callable[[_Value], bool]
) -> list[tuple[int, int]]:
    spans, position = [], 0
    while label := place.search(lowered, position):
        position = label.end()
        if not (found := _VALUE.match(text, position)):
            continue
        group = "quoted" if found["quoted"] else "bare"
        value = found["quoted"] or found["bare"].rstrip(",.;:)]}\\")
        is_argument = text.startswith(", ", found.end())
        is_literal = not (_STAND_IN.match(value) or (found["bare"] and _CODE.match(value)))
        is_assigned = not (label[0].endswith(" ") or found[0].endswith(")") or is_argument)
        if is_literal and is_secret(_Value(value, bool(found["quoted"]), is_assigned)):
            spans.append((found.start(group), found.start(group) + len(value)))
        # A value may hold labels itself. Reading each to the end of a long one would take too long.
        position = max(position, found.end() - _LONGEST_REREAD)
    return spans


def _without_url_password(found: re.Match[str]) -> str:
    return found[0] if _STAND_IN.match(found["value"]) else f"{found['kept']}{TOKEN_REMOVED}"
