"""Rows of `key: value` are a report on the machine, whatever their values say."""

from collections.abc import Sequence

from knownfix.extract.errors.pattern import Pattern
from knownfix.extract.errors.trouble import is_grave

# A key has a capital or a space, which the name of a program that complains has not.
_ROW = Pattern(r"\s*+(?=[^:=]*(?:[A-Z ]|==\d))(?P<key>[^:='\"/]{2,120}+)(?::(?:\s|$)|=)")
_HOLD_A_MESSAGE = ("reason", "cause", "message", "description", "details", "problem", "warning")
_REACH = 5  # lines on either side
_FEWEST_KEYS = 4
_LONGEST_VALUE = 4  # words, of a value that stands on a line of its own
_SHORTEST_SENTENCE = 7  # words, of a value that is a message after all


def is_in_report(lines: Sequence[str], row: int) -> bool:
    """Whether the line stands among rows with various keys. A row or a short value needs fewer."""
    around = lines[max(row - _REACH, 0) : row + _REACH + 1]
    around = [line for line in around if ":" in line or "=" in line]
    if len(around) < _FEWEST_KEYS:
        return False
    line = lines[row]
    if line.endswith(".") and line.partition(": ")[2].count(" ") >= _SHORTEST_SENTENCE - 1:
        return False
    is_row = _key(line) or (": " not in line and len(line.split()) <= _LONGEST_VALUE)
    fewest = _FEWEST_KEYS if is_row else 2 * _FEWEST_KEYS
    return len(around) >= fewest and len({*map(_key, around)} - {""}) >= fewest


def _key(line: str) -> str:
    """A key that complains ("Failed to open: x") is the head of a message."""
    key = found["key"].rstrip() if (found := _ROW.match(line[:200])) else ""
    return "" if not key or is_grave(key) or key.lower().endswith(_HOLD_A_MESSAGE) else key
