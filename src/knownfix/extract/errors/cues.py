"""Pick the few lines worth matching, and the few rules worth trying on each."""

from collections.abc import Iterator, Sequence
from functools import cache, lru_cache

from knownfix.extract.errors.rule import Rule
from knownfix.extract.errors.rules import RULES

_LOWER = b"abcdefghijklmnopqrstuvwxyz"
_FOLD = bytes.maketrans(_LOWER.upper() + b"123456789", _LOWER + b"000000000")
_WORDS = bytes(
    byte if byte > 127 or byte == 10 or chr(byte).isalpha() else 32 for byte in range(256)
)
# Cues that are not whole words: the ends of "KeyError" and "IOException", and what marks
# a location ("a.c:12: "), an item of a report ("1) ") or a debugger's frame ("#0 ").
_FRAGMENTS = (
    (b"error", b" error "),
    (b"exception", b" exception "),
    (b"notfound:", b" exception "),
    (b"notexist:", b" exception "),
    (b"0] ", b" LOCATION "),
    (b"0: ", b" LOCATION "),
    (b"0) ", b" ITEM "),
    (b"#0 ", b" FRAME "),
    (b"[-] ", b" ITEM "),
    (b"#test", b" ITEM "),
    (b"___ ", b" ITEM "),
)


def candidates(lines: Sequence[str]) -> Iterator[tuple[int, Sequence[Rule]]]:
    """The index of each line that has a cue, with the rules that it cues, in their order."""
    text = "\n".join(lines).encode("utf-8", "replace").translate(_FOLD)
    for fragment, word in _FRAGMENTS:
        text = text.replace(fragment, word)
    cues = _all_cues()
    for index, words in enumerate(map(bytes.split, text.translate(_WORDS).split(b"\n"))):
        if not cues.isdisjoint(words):
            yield index, _rules_cued_by(cues.intersection(words))


@cache
def _all_cues() -> frozenset[bytes]:
    return frozenset(cue.encode() for rule in RULES for cue in rule.cues)


@lru_cache(maxsize=8192)
def _rules_cued_by(cues: frozenset[bytes]) -> Sequence[Rule]:
    words = {cue.decode() for cue in cues}
    return [rule for rule in RULES if not words.isdisjoint(rule.cues)]
