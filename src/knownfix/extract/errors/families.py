"""An error's family: its signature, with the names and numbers masked too."""

from knownfix.extract.errors.pattern import Pattern

# The exception's name and the error's code say what sort of problem it is, so they stay.
_LABEL = Pattern(r"(?:[\w.$:]*(?:Error|Exception)|(?:error[ \[])?[A-Z]+-?\d+\]?):(?: \[\w+ \d+\])?")
_QUOTED = Pattern(r"(?<![\w'])'(?>(?:[^']|'(?=\w))*)'")
_NUMBER = Pattern(r"(?<![\w<])-?v?\d[\w.+-]*+")
_IDENTIFIER = Pattern(r"(?<![\w<.$@/-])[\w$@-]++(?:(?:[./]|::)[\w$@+-]++)+|\b[^\W_]*+_\w+")
_LIST = Pattern(r", (?<=>, )<n(?:ame)?>| < (?<=> < )<name>")
_PLAIN_WORD = Pattern(r"(?i)(?<!<)\b(?!(?:error|assertion|failed|fail|panicked|in)\b)[a-z]{2,}\b")


def family_of(signature: str) -> str:
    """`No module named 'yaml'` is of the family `No module named <name>`."""
    label = found[0] if (found := _LABEL.match(signature)) else ""
    message = _QUOTED.sub("<name>", signature.removeprefix(label))
    message = _IDENTIFIER.sub("<name>", _NUMBER.sub("<n>", message))
    # With no word left, strangers would be one family.
    return label + _LIST.sub("", message) if _PLAIN_WORD.search(message) else signature
