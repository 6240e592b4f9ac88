"""Tell in one pass which of many patterns may match a text.

RE2 seeks any number of patterns at once, but cannot look around, and knows only ASCII's letters.
So it is given a looser form of each, which matches wherever the pattern does.
"""

import re
from collections.abc import Iterable

import re2

_PIECE = re.compile(
    r"\[\^?\]?(?:\\.|[^\]])*\]|\\.|\(\?(?:<?[=!]|>)|(?:\{[\d,]+\}|[*+?])\+?|.", re.S
)
_LOOKAROUNDS = ("(?=", "(?!", "(?<=", "(?<!")
_REPLACED = {"(?>": "(?:", "++": "+", "*+": "*", "?+": "?", r"\b": "", r"\Z": "$"}
_FLAGS = {re.IGNORECASE: "(?i)", re.DOTALL: "(?s)"}
_SHORTHAND = re.compile(r"\\[wWdDsS]")
_NOT_PLAIN = r"[^\t\n -~]"  # where the two engines may disagree on `\w`, `\d` or `\s`


class Prefilter:
    def __init__(self, patterns: Iterable[re.Pattern[str]]) -> None:
        self._patterns, self._set = list(patterns), re2.Set.SearchSet()
        for pattern in self._patterns:
            self._set.Add(_loosened(pattern))
        self._set.Add("")  # RE2 reports a failure as no match, which this tells from a true one
        self._set.Compile()

    def passed(self, text: str) -> list[re.Pattern[str]]:
        """The patterns that are worth trying on a text, in their order."""
        if "İ" in text or "ı" in text:  # only Python takes these for an i in the other case
            return self._patterns
        places = sorted(self._set.Match(text.encode(errors="replace")) or ())
        return [self._patterns[at] for at in places[:-1]] if places else self._patterns


def _loosened(pattern: re.Pattern[str]) -> str:
    if pattern.flags & re.VERBOSE:
        raise ValueError(f"RE2 cannot read a verbose pattern: {pattern.pattern}")
    kept, depth = ["(?m)", *(flag for bit, flag in _FLAGS.items() if pattern.flags & bit)], 0
    for piece in _PIECE.findall(pattern.pattern):
        if depth or piece in _LOOKAROUNDS:
            depth += piece.startswith("(") - (piece == ")")
        elif piece.startswith("{"):  # RE2 would need a state for each count
            kept.append("*" if piece.startswith(("{0", "{,")) else "+")
        elif _SHORTHAND.search(piece):
            kept.append(f"(?:{piece}|{_NOT_PLAIN})")
        else:
            kept.append(_REPLACED.get(piece, piece))
    return "".join(kept)
