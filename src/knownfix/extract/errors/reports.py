"""Rows of `key: value` are a report on the machine, whatever their values say."""

from collections.abc import Sequence

from knownfix.extract.errors.pattern import Pattern
from knownfix.extract.errors.trouble import is_grave

# A key has a capital or a space, which the name of a program that complains has not.
_ROW = Pattern(r"\s*+(?=[^:=]*(?:[A-Z ]|==\d))(?P<key>[^:='\"/]{2,120}?) *+(?::(?:\s|$)|=)")
_HOLDS_A_MESSAGE = Pattern(r"(?i)(?:reason|cause|message|description|details?|problem|warning)$")
_REACH = 5  # lines on either side
_FEWEST_KEYS = 4
_LONGEST_VALUE = 4  # words, of a value that stands on a line of its own


def is_in_report(lines: Sequence[str], row: int) -> bool:
    """Whether the line stands among rows with various keys. A row or a short value needs fewer."""
    line = lines[row]
    is_row = _key(line) or (": " not in line and len(line.split()) <= _LONGEST_VALUE)
    keys = {*map(_key, lines[max(row - _REACH, 0) : row + _REACH + 1])} - {""}
    return len(keys) >= (_FEWEST_KEYS if is_row else 2 * _FEWEST_KEYS)


def _key(line: str) -> str:
    """A key that complains ("Failed to open: x") is the head of a message."""
    key = found["key"] if (found := _ROW.match(line[:200])) else ""
    return "" if is_grave(key) or _HOLDS_A_MESSAGE.search(key) else key
