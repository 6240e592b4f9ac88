"""Secrets that stand after their name, in a configuration file, code, a header or a sentence.

A pattern finds where a value stands. The vaguer that place, the less like a word the value must be.
"""

import re
from collections.abc import Callable, Iterator
from functools import partial

from knownfix.redaction.secrets import (
    QUOTE,
    Finders,
    Span,
    Value,
    is_key,
    is_made_up,
    is_password,
    is_random,
    is_stand_in,
    is_word,
    value_at,
)

# Labels are sought in any letter case.
_PASSWORD = (
    r"pass(?:w(?:or[dt]|d)|phrase|code|(?<=[_.]pass)|(?<=dbpass)|(?<=keypass)|(?<=storepass)"
    r"|(?<=requirepass)|(?<=sshpass)|(?<=authpass)|(?<=adminpass)|(?<=userpass)|(?<=rootpass))"
    r"|pwd(?<=[\w.;]pwd)(?<!oldpwd)"
    r"|pw(?:(?<=[_.]pw)|(?<=rootpw)|(?<=bindpw))|psk|pre[_-]?shared[_-]?key|masterauth"
    r"|secret(?:[_-]?key|(?<=[_.]secret)|(?<=client-secret)|(?<=clientsecret))"
    r"|contraseña|senha|mot de passe|пароль|密码"
)
_SHORT_PASSWORD = r"p(?<![a-z]p)(?:ass|wd?)"  # which are other words too
_KEY = (
    r"token(?<!unexpected token)|secret(?:[_-]?key)?(?:[_-]?base)?|credentials?|x-amz-signature"
    r"|sig(?<=[?&;]sig)|(?:api|access|account|app|auth|client|encryption|license|master|private"
    r"|signing)[_ -]?key"
)
_VAGUE_KEY = (
    r"auth(?:orization)?|session_?id|key-data"
    r"|key(?<=[_?&;]key)(?<!gpg_key)(?<!pub_key)(?<!public_key)(?<!cache_key)(?==)"
)

_SPACES = r"[ \t\xa0]{0,20}"
# Between a label and its value: a sign, or the end of an XML tag.
_SIGN = (
    rf"(?:{QUOTE}?(?:\]|\*\*|\[\d{{0,3}}\])?{_SPACES}(?:=>|=&gt;|:?=|:-?|：|<-|&lt;-)(?![=:])"
    rf"(?:\*\* )?{_SPACES}|{QUOTE}?>(?=[^<\n]{{1,200}}</))"
)
# YAML may announce the line below, and a shell continue on it.
_NEXT_LINE = r"(?:(?:[>|]|&gt;)[+-]?|\\)?(?:<br>)?\r?\n[ \t]{0,40}"
# The ways in which code leads from a name to a string: a type, a setter, a macro,
# a pair of arguments, a sentence, SQL and an attribute.
_TO_STRING = (
    rf"(?:: ?[&\w]{{3,10}} ?= ?| (?:as )?string ?= ?|\( ?|[ \t]{{1,20}}|{QUOTE}, ?"
    r"| (?:is|was) | for \S{1,100} = "
    rf"|{QUOTE},?\s{{1,20}}{QUOTE}?value{QUOTE}? ?[=:] ?)(?={QUOTE})"
)
# Any other way from a label to its value: the rest of a name, a type, a call, a table's cell.
_GAP = (
    rf"s?(?>(?:[_-][a-z\d]{{1,12}}){{0,3}})(?>(?:{QUOTE}|&gt;|\b(?:is|value|str|string|basic)\b"
    r"|[\s:=,(\[\]|*>]|<-){1,40})"
)

_LINE_END = re.compile(r"[ \t\r]{0,40}(?:\n|\Z|\\n|\\\n|<|`|[\"']|(?<= )(?:#|//))")
_NEXT_SETTING = re.compile(r",? {1,20}[\w.-]{1,40}[:=]")
_LINE_START = re.compile(r"(?:\A|[\n>`]|\\n)[ \t#-]*+(?:(?:ENV|ARG|set|option) )?[\w.-]*+\Z")
_IN_LOGIN = re.compile(
    r"(?:(?:user(?:name)?|login)\b[:=\s]+\S+\s{1,4}(?:and |/ )?|\b(?:with|use) (?:the )?)\Z",
    re.IGNORECASE,
)
_COMPLAINT = re.compile(
    r"\b(?:enter|retype|invalid|wrong|bad|fail\w*|error|cannot|not|unable)\b[^\n,{]*\Z",
    re.IGNORECASE,
)
_NAMES_A_SECRET = re.compile(r"pass|pwd|secret|cred|token|key|hash|^(?:value|input)$", re.I)
_FIELD_NAME = re.compile(r"user(?:name)?|e?mail|login|name|token|host|.*_.*|.*pass.*", re.I)
_REACH = 80
_LONGEST_REREAD = 100

_COOKIES = re.compile(
    rf"(?:cookies?(?:{_SIGN}|{QUOTE}, ?| (?={QUOTE}))|curl (?:.{{0,300}}? )?-b )"
    rf"(?:dict\(|[{{])?{QUOTE}?",
    re.IGNORECASE,
)
_COOKIE = re.compile(
    rf"(?P<name>[\w.%-]{{1,100}})(?:={QUOTE}?|{QUOTE}: ?{QUOTE})"
    rf"(?P<value>(?>(?:(?!{QUOTE})[^\s;,<])*))(?:{QUOTE}?[;,] ?{QUOTE}?)?"
)
_COOKIE_ATTRIBUTES = frozenset({"domain", "expires", "max-age", "path", "samesite"})
_SHORTEST_COOKIE = 8

# Is this a secret? It is given the whole text, the label in it, and the value.
_Judge = Callable[[str, re.Match[str], Value], bool]


def _by_value(is_secret: Callable[[str], bool]) -> _Judge:
    return lambda text, label, value: is_secret(value.text)


def _is_set_password(text: str, label: re.Match[str], value: Value) -> bool:
    """After a sign, a bare word is a password in a setting, but not in code or a message."""
    if not is_password(value.text):
        return False
    if value.is_quoted or not is_word(value.text):
        return True
    before = _before(text, label)
    is_argument = text.startswith((",", ";", ")", "}", " }"), value.span[1])
    if "=" in label[0] and not label[0].endswith(" "):  # `PASSWORD=x`, unlike `f(password=x)`
        is_call = text.startswith((")", ", ", ",\n"), value.span[1])
        return not is_call and not ("_" in value.text and _NAMES_A_SECRET.search(value.text))
    if is_argument:
        is_name = _NAMES_A_SECRET.search(value.text) or not value.text.islower()
        return ":" in label[0] and not is_name and not _COMPLAINT.search(before)
    if "=" in label[0] and (before.endswith(("self.", "this.")) or "_" in value.text):
        return False
    return bool(
        _IN_LOGIN.search(before)
        or (before.endswith("_") and text[label.start()].isupper() and value.text.islower())
        or (
            (_LINE_END.match(text, value.stop) or _NEXT_SETTING.match(text, value.stop))
            and not _COMPLAINT.search(before)
        )
    )


def _is_password_below(text: str, label: re.Match[str], value: Value) -> bool:
    """The line after a key may also be a nested key, a block of code or what follows a prompt."""
    if not is_password(value.text) or text.startswith(":", value.stop - (not value.is_quoted)):
        return False
    before = _before(text, label)
    is_indented = label[0].endswith((" ", "\t"))
    if value.is_quoted:
        return is_indented
    is_setting = (is_indented and _LINE_START.search(before)) or _IN_LOGIN.search(before)
    return bool(is_setting and _LINE_END.match(text, value.stop)) and value.text[0].isalnum()


def _is_set_short_password(text: str, label: re.Match[str], value: Value) -> bool:
    """`pass` is also a verdict and a compiler's stage, so it takes a further sign."""
    is_variable = label[0].startswith("PASS=") or (value.is_quoted and "w" in label[0].lower())
    is_near_user = re.search(r"user|login|ssid|uid", _before(text, label), re.IGNORECASE)
    return bool(is_variable or is_near_user) and _is_set_password(text, label, value)


def _is_password_string(text: str, label: re.Match[str], value: Value) -> bool:
    if not (value.is_quoted and is_password(value.text)):
        return False
    if label[0].rstrip().endswith(","):  # `put("password", "x")`, but no list of names
        is_call = re.search(rf"\( ?{QUOTE}[\w.-]*\Z", _before(text, label))
        return bool(is_call) and not _FIELD_NAME.fullmatch(value.text)
    return text[value.start - 1] != "`" or not is_word(value.text)


def _is_directive(text: str, label: re.Match[str], value: Value) -> bool:
    """`requirepass x` on a line of its own, or `login me password x`."""
    before, name = _before(text, label), text[label.start() : label.end()].strip()
    if not is_password(value.text):
        return False
    if re.search(r"\bmachine\s+\S+\s+login\s+\S+\s+\Z", before):
        return True
    is_plain_name = name.lower() == "password" and not before.endswith(("_", "-"))
    is_heading = is_plain_name and not name.islower()
    is_alone = _LINE_START.search(before) and _LINE_END.match(text, value.stop)
    return bool(is_alone) and not is_heading and value.text[0].isalnum()


# The labels, what follows one up to its value, and the judge of that value.
_PLACES: list[tuple[tuple[str, ...], str, _Judge]] = [
    ((_PASSWORD,), _SIGN, _is_set_password),
    ((_PASSWORD,), rf"{QUOTE}?\r?\n[ \t]{{1,40}}value: ", _is_set_password),
    ((_PASSWORD,), _SIGN + _NEXT_LINE, _is_password_below),
    ((_SHORT_PASSWORD,), _SIGN, _is_set_short_password),
    ((_PASSWORD,), _TO_STRING, _is_password_string),
    ((_PASSWORD,), r"[ \t]{1,20}", _is_directive),
    (
        ("identified ",),
        r"(?:with \w{1,40} )?by (?=['\"]|&\#39;|&quot;|\w+;)",
        _by_value(is_password),
    ),
    ((_KEY,), _SIGN, _by_value(is_key)),
    ((r"--(?:api-key|token|secret) {1,4}(?!-)", "bearer {1,4}"), "", _by_value(is_key)),
    (("authorization",), rf"{_SIGN}{QUOTE}?(?:basic|token|api-key) {{1,4}}", _by_value(is_key)),
    ((_PASSWORD, _KEY, _VAGUE_KEY), _GAP, _by_value(is_random)),
    ((_PASSWORD, f"{_SHORT_PASSWORD}(?=[:=])"), _GAP, _by_value(is_made_up)),
]


def label_finders() -> Finders:
    finders: dict[re.Pattern[str], Callable[[str], Iterator[Span]]] = {_COOKIES: _cookies}
    for labels, rest, judge in _PLACES:
        place = re.compile(f"(?:{'|'.join(labels)}){rest}", re.IGNORECASE)
        finders[place] = partial(_values, place, judge)
    return finders


def _values(place: re.Pattern[str], is_secret: _Judge, text: str) -> Iterator[Span]:
    position = 0
    while label := place.search(text, position):
        position = label.end()
        if value := value_at(text, position):
            if value.is_literal and is_secret(text, label, value):
                yield value.span
            # A value may hold labels itself. Reading each to its end would take too long.
            position = max(position, value.stop - _LONGEST_REREAD)


def _cookies(text: str) -> Iterator[Span]:
    """Any cookie may be the one that signs its owner in, whatever its name."""
    position = 0
    while header := _COOKIES.search(text, position):
        position = header.end()
        while cookie := _COOKIE.match(text, position):
            position, value = cookie.end(), cookie["value"]
            is_attribute = cookie["name"].lower() in _COOKIE_ATTRIBUTES
            if len(value) >= _SHORTEST_COOKIE and not (is_attribute or is_stand_in(value)):
                yield cookie.span("value")


def _before(text: str, label: re.Match[str]) -> str:
    return text[max(label.start() - _REACH, 0) : label.start()]
