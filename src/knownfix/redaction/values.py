"""Reading the value at a place where a secret may stand, and telling it from code or a stand-in."""

import re
from typing import NamedTuple

Span = tuple[int, int]

QUOTE = r"""(?:\\{0,3}["']|`|&quot;|&\#39;|[“”‘’])"""

_CLOSING_QUOTE = "(?(quote)(?P=quote)|[”’])"
_VALUE = re.compile(
    rf"""
        [bu]?(?: [“‘] | (?P<quote>{QUOTE}) )
        (?P<quoted>(?>(?:(?! {_CLOSING_QUOTE} | </?[a-z]{{1,10}}[ >] ) .){{1,200}}))
        {_CLOSING_QUOTE}
      | {QUOTE}? (?P<bare>(?>(?:
            (?! {QUOTE} | &[lg]t; | [&;,](?:amp;)?[\w-]{{1,40}}= | \\n | [,;] (?!\S) ) [^\s<>`]
        )+))
    """,
    re.VERBOSE,
)
_STAND_IN = re.compile(
    r"""
        \$ (?: [A-Z_][A-Z\d_]* | [A-Za-z_:]+ ) (?: [/.] | (?<=:)\$ | \Z )  # a variable
      | \$[({] | [\\\#!]?\{ | (?: [\[(<] | &lt; ) (?! .*[!\#$] ) | %[(sv] | %\w+%  # a template
      | (?: !vault | !secret | &str | &amp;str | \*string ) \Z  # a tag or a type
      | [*\#]+\Z | \.\.\. | … | .{0,20} (?i: redacted | removed | hidden | \*\*\* )
      | (?i: your | xxx )
      | [~.]?/[a-z]+/ | (?i: https? | file | classpath ):  # where the secret is
    """,
    re.VERBOSE,
)
# A call, an attribute, a measurement, or the rest of a Maven artifact's name.
_CODE = re.compile(
    r"[A-Za-z_][\w.:]*[(\[](?!.*[!#]\Z)|[A-Za-z_]\w*(?:\.[A-Za-z_]+\d?)+\Z|\d+\.\d+[a-z]*\Z|jar:"
)
# A setting, a state, a type or the label itself.
_NO_PASSWORD = re.compile(
    r"true|false|none|null|undefined|empty|blank|unset|required|optional|missing|invalid|incorrect"
    r"|(?:en|dis)abled|string|bytes|bool(?:ean)?|text|varchar|pass(?:w(?:or)?d)?",
    re.IGNORECASE,
)
# The words of a prompt or a complaint, which a passphrase hardly has.
_MESSAGE = re.compile(
    r"pass|\b(?:enter|must|should|required|invalid|not|cannot|too|field|please)\b|[.:?+,]\Z|^[+,]",
    re.IGNORECASE,
)
_WORDS = re.compile(r"(?>(?:[A-Z]?[a-z]{2,}+|[A-Z]{2,}+|[\W_])*)")
_RANDOM = re.compile(
    r"(?<![^\W_])(?=[^\W_]{16})[A-Za-z]*+(?:\d++[A-Za-z]++){2}|[\da-f]{8}(?:-[\da-f]{4}){3}-"
)
_MADE_UP = re.compile(r"(?=.*[a-z])(?:(?=.*\d)(?=.*[A-Z!#$%*@])|(?=.*[!#$]\w))[^\s/_.]{6,40}")
_SHORTEST_KEY = 10
_SHORTEST_PASSWORD = 4


class Value(NamedTuple):
    text: str
    start: int
    stop: int  # after its closing quote, or the punctuation that follows it
    is_quoted: bool

    @property
    def span(self) -> Span:
        return self.start, self.start + len(self.text)

    @property
    def is_literal(self) -> bool:
        return not (is_stand_in(self.text) or (not self.is_quoted and _CODE.match(self.text)))


def value_at(text: str, position: int) -> Value | None:
    if not (found := _VALUE.match(text, position)):
        return None
    if found["quoted"]:
        return Value(found["quoted"], found.start("quoted"), found.end(), True)
    return Value(found["bare"].rstrip(",.;:)]}\\"), found.start("bare"), found.end(), False)


def is_stand_in(text: str) -> bool:
    """Whether it only stands for a secret, as `$TOKEN` and `<password>` do."""
    return bool(_STAND_IN.match(text))


def is_word(text: str) -> bool:
    """Whether it could as well be prose, or the name of a variable."""
    return bool(re.fullmatch(r"[A-Za-z_-]+[.:?]*", text) and _WORDS.fullmatch(text))


def is_password(text: str) -> bool:
    """In a password's own place, nearly anything is one."""
    if len(text) < _SHORTEST_PASSWORD or _NO_PASSWORD.fullmatch(text):
        return False
    return " " not in text or (text == text.strip() and not _MESSAGE.search(text))


def is_key(text: str) -> bool:
    return len(text) >= _SHORTEST_KEY and " " not in text and not _WORDS.fullmatch(text)


def is_random(text: str) -> bool:
    """Where the label is vague, a key must be one that nobody would choose as a name."""
    return not re.search(r"://|=\w", text) and bool(_RANDOM.search(text))


def is_made_up(text: str) -> bool:
    """Where the label is vague, a password must mix letters with digits or signs."""
    return bool(_MADE_UP.fullmatch(text))
