"""Secrets that only their label or their place gives away.

A pattern finds where a value stands. Whether that is a secret, or only code, a word or a
stand-in such as `$TOKEN`, is then judged from the value.
"""

import re
from collections.abc import Callable
from typing import NamedTuple

from knownfix.redaction.tokens import TOKEN_REMOVED

_QUOTE = r"""(?:\\{0,3}["']|`|&quot;|&\#39;|[“”‘’])"""
_CLOSING_QUOTE = "(?(quote)(?P=quote)|[”’])"
_VALUE = re.compile(
    rf"""
        [bu]?(?: [“‘] | (?P<quote>{_QUOTE}) )
        (?P<quoted>(?>(?:(?! {_CLOSING_QUOTE} | </?[a-z]{{1,10}}[ >] ) .){{1,200}}))
        {_CLOSING_QUOTE}
      | {_QUOTE}? (?P<bare>(?>(?:
            (?! {_QUOTE} | &[lg]t; | [&;,](?:amp;)?[\w-]{{1,40}}= | \\n | [,;] (?!\S) ) [^\s<>`]
        )+))
    """,
    re.VERBOSE,
)
# Between a label and its value: a sign, or the end of an XML tag.
_SPACES = r"[ \t\xa0]{0,20}"
_SIGN = (
    rf"(?:{_QUOTE}?(?:\]|\*\*)?{_SPACES}(?:=>|=&gt;|:?=|:-?)(?![=:]){_SPACES}"
    r"|>(?=[^<\n]{1,200}</))"
)
# Any other way from a label to its value: the rest of a name, a type, a call, a table's cell.
_GAP = (
    rf"s?(?>(?:[_-][a-z\d]{{1,12}}){{0,3}})(?>(?:{_QUOTE}|&gt;|\b(?:is|value|str|string|basic)\b"
    r"|[\s:=,(\[\]|*>]|<-){1,40})"
)
_PASSWORD = r"pass(?:word|wd|phrase|(?<=[_.]pass))|pwd(?<=[_.;]pwd)"
_KEY = (
    r"token(?<!unexpected token)|secret(?:[_-]?key)?(?:[_-]?base)?|credentials?|x-amz-signature"
    r"|sig(?<=[?&;]sig)|(?:api|access|account|app|auth|client|encryption|license|master|private"
    r"|signing)[_ -]?key"
)
_VAGUE_KEY = (
    r"auth(?:orization)?|session_?id|key-data"
    r"|key(?<=[_?&;]key)(?<!gpg_key)(?<!pub_key)(?<!public_key)(?<!cache_key)(?==)"
)

_STAND_IN = re.compile(
    r"""
        \$ (?: [A-Z_][A-Z\d_]* | [A-Za-z_:]+ ) (?: [/.] | \Z )  # a variable
      | \$[({] | [\\\#!]?\{ | (?: [\[(<] | &lt; ) (?! .*[!\#$] ) | %[(sv] | %\w+%  # a template
      | (?: !vault | !secret | &str | &amp;str | \*string ) \Z  # a tag or a type
      | \*+\Z | \.\.\. | … | .{0,20} (?i: redacted | removed | hidden | \*\*\* ) | (?i: your | xxx )
      | [~.]?/[a-z]+/ | (?i: https? | file | classpath ):  # where the secret is
    """,
    re.VERBOSE,
)
# A call, an attribute, a measurement, or the rest of a Maven artifact's name.
_CODE = re.compile(
    r"[A-Za-z_][\w.:]*[(\[](?!.*[!#]\Z)|[A-Za-z_]\w*(?:\.[A-Za-z_]+\d?)+\Z|\d+\.\d+[a-z]*\Z|jar:"
)
_NO_PASSWORD = re.compile(r"true|false|none|null|pass(?:w(?:or)?d)?", re.IGNORECASE)
_WORDS = re.compile(r"(?>(?:[A-Z]?[a-z]{2,}+|[A-Z]{2,}+|[\W_])*)")
_RANDOM = re.compile(
    r"(?<![^\W_])(?=[^\W_]{16})[A-Za-z]*+(?:\d++[A-Za-z]++){2}|[\da-f]{8}(?:-[\da-f]{4}){3}-"
)
_MADE_UP = re.compile(r"(?=.*[a-z])(?:(?=.*\d)(?=.*[A-Z!#$%*@])|(?=.*[!#$]\w))[^\s/_.]{6,40}")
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


def _is_random(value: _Value) -> bool:
    """Where the label is vague, the value must be one that nobody would choose as a name."""
    return not re.search(r"://|=\w", value.text) and bool(_RANDOM.search(value.text))


def _is_made_up(value: _Value) -> bool:
    return bool(_MADE_UP.fullmatch(value.text))


# Each pattern ends where the value begins, and is for text in lower case.
_PLACES: list[tuple[re.Pattern[str], Callable[[_Value], bool]]] = [
    (re.compile(pattern), judge)
    for pattern, judge in [
        (rf"(?:{_PASSWORD}){_SIGN}", _is_password),
        (r"--pass(?:word|phrase) {1,4}(?!-)", _is_password),
        (r"sshpass -p ?|(?:identified by|with password) (?=['\"])", _is_password),
        (r"(?:login|auth) (?:\S{1,60} ){0,4}?-p (?!\d+:)", _is_password),
        (r"mysql\w{0,8} (?:\S{1,60} ){0,8}?-p(?!\d{4}\b)", _is_password),
        (r"curl (?:.{0,300}? )?(?:-u|--user) [\"']?[^\s:]{1,100}:", _is_password),
        (rf"(?:{_KEY}){_SIGN}", _is_key),
        (r"--(?:api-key|token|secret) {1,4}(?!-)|bearer {1,4}", _is_key),
        (rf"authorization{_SIGN}{_QUOTE}?(?:basic|token|api-key) {{1,4}}", _is_key),
        (rf"(?:{_PASSWORD}|{_KEY}|{_VAGUE_KEY}){_GAP}", _is_random),
        (rf"(?:{_PASSWORD}|pass(?<![a-z]pass)(?=[:=])|pwd(?=[:=])){_GAP}", _is_made_up),
    ]
]
_URL_PASSWORD = re.compile(
    r'(?P<kept>://[^\s:/<>"]{0,100}:)(?!\d+\?)(?P<value>[^\s/<>"]{1,500})(?=@)'
)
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
