"""Pick the few lines worth matching, and the few rules worth trying on each."""

from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from functools import cache, lru_cache

from knownfix.extract.errors.rule import Rule
from knownfix.extract.errors.rules import RULES

_LOWER = b"abcdefghijklmnopqrstuvwxyz"
_FOLD = bytes.maketrans(_LOWER.upper() + b"123456789", _LOWER + b"000000000")
_WORDS = bytes(
    byte if byte > 127 or byte == 10 or chr(byte).isalpha() else 32 for byte in range(256)
)
# Cues that are not whole words: the ends of "KeyError" and "IOException", and what marks a label
# ("error:"), a location ("a.c:12: "), an item of a report ("1) "), a debugger's frame ("#0 ")
# or a dead link ("404 http").
_FRAGMENTS = (
    (b"error", b" error "),
    (b"exception", b" exception "),
    (b"notfound:", b" exception :"),
    (b"notexist:", b" exception :"),
    (b" :", b" COLON "),
    (b"00 http", b" STATUS http"),
    (b"0] ", b" LOCATION "),
    (b"0: ", b" LOCATION "),
    (b"0) ", b" ITEM "),
    (b"#0 ", b" FRAME "),
    (b"[-] ", b" ITEM "),
    (b"#test", b" ITEM "),
    (b"___ ", b" ITEM "),
)


def cued_rules(lines: Sequence[str], prose: Container[int]) -> Iterator[tuple[int, Sequence[Rule]]]:
    """The row of each line that has a cue, with the rules that it cues, in their order."""
    text = "\n".join(lines).encode("utf-8", "replace").translate(_FOLD)
    for fragment, word in _FRAGMENTS:
        text = text.replace(fragment, word)
    first_words, all_words = _vocabulary()
    for row, words in enumerate(map(bytes.split, text.translate(_WORDS).split(b"\n"))):
        if first_words.isdisjoint(words):
            continue
        if rules := _rules_cued_by(all_words.intersection(words), row in prose):
            yield row, rules


@cache
def _cues_by_first_word() -> dict[bytes, list[tuple[frozenset[bytes], int]]]:
    """The words of each cue, and the place of its rule."""
    cues = defaultdict(list)
    for place, rule in enumerate(RULES):
        for cue in rule.cues:
            cues[cue[0].encode()].append((frozenset(map(str.encode, cue)), place))
    return dict(cues)


@cache
def _vocabulary() -> tuple[frozenset[bytes], frozenset[bytes]]:
    every = frozenset(word.encode() for rule in RULES for cue in rule.cues for word in cue)
    return frozenset(_cues_by_first_word()), every


@lru_cache(maxsize=16384)
def _rules_cued_by(words: frozenset[bytes], is_prose: bool) -> Sequence[Rule]:
    cues = _cues_by_first_word()
    places = {place for word in words for cue, place in cues.get(word, ()) if cue <= words}
    return [RULES[place] for place in sorted(places) if RULES[place].in_prose or not is_prose]
