"""YAML as people type it, with an error message pasted after a dash and no thought of quoting."""

import re
from collections.abc import Iterator

from knownfix.extract.errors import clean_text
from knownfix.extract.errors.cleaning import straighten

_SETTING_OR_ITEM = re.compile(r"(?P<lead> *(?:- +|[A-Za-z][\w -]{0,20}: +))(?P<value>[^\s#].*)")
_COMMENT = r"(?:\s+#.*)?\s*"
# A backslash is kept unless it is plainly an escape, since Windows paths are full of them.
_DOUBLE = r'"(?>(?:[^"\\]|\\["\\]|\\u[\da-fA-F]{4}|\\x[\da-fA-F]{2})*)"'
_SINGLE = r"'(?>(?:[^']|'')*)'"
_WELL_QUOTED = re.compile(rf"(?:{_DOUBLE}|{_SINGLE}|[|>][+-]?){_COMMENT}")
# Not `'a' is not in 'b'`, whose first quotation ends before a space.
_ENCLOSED = re.compile(rf"""(["'])(?![^"']*\1[ :,](?! *#))(.*)\1{_COMMENT}""")
_LIST = re.compile(rf"\[(?:\s*[\"'].*|[^\[\]]*)\]{_COMMENT}|\[\s*")
_SYNTAX = re.compile(r"""^(?:[\[\]{}*&!%@`|>,"']|[?-] )|:\s|:$|\s#""")


class UnclosedQuotationError(Exception):
    def __init__(self, row: int) -> None:
        self.row = row


def with_text_quoted(front_matter: str) -> str:
    """The same lines, with each value in quotes that YAML would refuse, cut or take apart."""
    return "\n".join(_quoted_lines(straighten(front_matter).expandtabs(2).split("\n")))


def _quoted_lines(lines: list[str]) -> Iterator[str]:
    """A value that goes on over several lines was written with care, and is left alone."""
    opening = None
    for row, (line, following) in enumerate(zip(lines, [*lines[1:], ""], strict=True)):
        if opening and _continues(opening, line):
            yield line
            continue
        found = _SETTING_OR_ITEM.fullmatch(line)
        opening = line if found and _continues(line, following) else None
        yield found["lead"] + _quoted(found, row) if found and not opening else line


def _continues(opening: str, line: str) -> bool:
    text = line.lstrip()
    is_deeper = len(line) - len(text) > len(opening) - len(opening.lstrip())
    return bool(text) and is_deeper and not text.startswith(("- ", "#"))


def _quoted(found: re.Match[str], row: int) -> str:
    value = clean_text(found["value"]) if "\x1b" in found["value"] else found["value"]
    is_list = "error" in found["lead"].lower() and _LIST.fullmatch(value)
    if is_list or _WELL_QUOTED.fullmatch(value):
        return value
    if value.startswith(('"', "'")) and value.count(value[0]) == 1:
        raise UnclosedQuotationError(row)
    if enclosed := _ENCLOSED.fullmatch(value):
        text = enclosed[2]
    elif not _SYNTAX.search(text := re.split(r"\s#(?:\s|$)", value)[0].strip()):
        return text
    return "'{}'".format(text.replace("'", "''"))
