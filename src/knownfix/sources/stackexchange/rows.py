"""The rows of a table, each parsed by itself, so that a bad one costs no other."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple
from xml.etree.ElementTree import ParseError, fromstring

from knownfix.exceptions import InputError

MAX_ROW_CHARACTERS = 16_000_000

_ROW_START = re.compile(r"<row(?=\s)")
_ATTRIBUTES = re.compile(r"""(?>(?:\s++[\w.-]++\s*+=\s*+(?:"[^"]*+"|'[^']*+'))*)(?=\s*+/?>)""")
_TABLE_END = re.compile(r"</(?!row)\w+\s*>")
# Dumps hold control characters and halves of surrogate pairs, which XML forbids.
_FORBIDDEN = re.compile(r"&#x(?:0?[0-8BCEF]|1[\dA-F]|D[89A-F][\dA-F]{2}|FFF[EF]);", re.IGNORECASE)


class RawRow(NamedTuple):
    line: int
    text: str  # from after `<row` to the next
    is_too_long: bool = False

    def fields(self) -> dict[str, str]:
        if self.is_too_long:
            raise InputError(f"the row is longer than {MAX_ROW_CHARACTERS // 10**6} MB")
        attributes = _ATTRIBUTES.match(self.text)
        if not attributes:
            raise InputError("the row is not well-formed XML")
        try:
            return fromstring(_FORBIDDEN.sub("\ufffd", f"<row{attributes[0]}/>")).attrib
        except ParseError:
            raise InputError("the row is not well-formed XML") from None


def rows_in(chunks: Iterable[str]) -> Iterator[RawRow]:
    """A value cannot hold a `<`, so each `<row` starts one."""
    line, rest, is_in_row = 1, "", False
    for chunk in chunks:
        *pieces, rest = _ROW_START.split(rest + chunk)
        for piece in pieces:
            if is_in_row:
                yield RawRow(line, piece)
            line, is_in_row = line + piece.count("\n"), True
        if len(rest) > MAX_ROW_CHARACTERS:
            if is_in_row:
                yield RawRow(line, "", is_too_long=True)
            cut = len(rest) - len("<row")  # the next row may have begun
            line, rest, is_in_row = line + rest.count("\n", 0, cut), rest[cut:], False
    if is_in_row:
        yield RawRow(line, rest)
        if not _TABLE_END.search(rest):
            raise InputError("the file is cut short; fetch it again")
