"""Pick the few lines worth matching, and the few rules worth trying on each."""

from collections import defaultdict
from collections.abc import Container, Sequence
from functools import cache, lru_cache

from knownfix.extract.errors.loggers import LEVEL_CUES
from knownfix.extract.errors.rule import Rule
from knownfix.extract.errors.rules import RULES

_LOWER = b"abcdefghijklmnopqrstuvwxyz"
_FOLD = bytes.maketrans(_LOWER.upper() + b"123456789", _LOWER + b"000000000")
_WORDS = bytes(
    byte if byte > 127 or byte == 10 or chr(byte).isalpha() else 32 for byte in range(256)
)
# Cues that are not whole words: the ends of "KeyError" and "IOException", and what marks a label
# ("error:"), a location ("a.c:12: "), an item of a report ("1) "), a debugger's frame ("#0 ")
# a dead link ("404 http") or make's "***".
_FRAGMENTS = (
    (b"error", b" error "),
    (b"exception", b" exception "),
    (b"notfound:", b" exception :"),
    (b"notexist:", b" exception :"),
    (b" :", b" COLON :"),
    (b"00 http", b" STATUS http"),
    (b"0] ", b" LOCATION "),
    (b"0: ", b" LOCATION "),
    (b"0) ", b" ITEM "),
    (b"#0 ", b" FRAME "),
    (b": *** ", b": STARS "),
    (b"[-] ", b" ITEM "),
    (b"#test", b" ITEM "),
    (b"___ ", b" ITEM "),
)


def cues_by_row(lines: Sequence[str], prose: Container[int]) -> dict[int, frozenset[bytes]]:
    """The cue words of each line that might fit a rule, or might have a logger's prefix."""
    text = "\n".join(lines).encode("utf-8", "replace").translate(_FOLD)
    for fragment, word in _FRAGMENTS:
        text = text.replace(fragment, word)
    first_words, in_prose, all_words = _vocabulary()
    return {
        row: all_words.intersection(words)
        for row, words in enumerate(map(bytes.split, text.translate(_WORDS).split(b"\n")))
        if not (in_prose if row in prose else first_words).isdisjoint(words)
    }


@cache
def _cues_by_first_word() -> dict[bytes, list[tuple[frozenset[bytes], int]]]:
    """The words of each cue, and the place of its rule."""
    cues = defaultdict(list)
    for place, rule in enumerate(RULES):
        for cue in rule.cues:
            cues[cue[0].encode()].append((frozenset(map(str.encode, cue)), place))
    return dict(cues)


@cache
def _vocabulary() -> tuple[frozenset[bytes], ...]:
    """The first words of all cues, those of the rules that count in prose, and every word."""
    in_prose = (cue[0] for rule in RULES if rule.in_prose for cue in rule.cues)
    every = (word for rule in RULES for cue in rule.cues for word in cue)
    first_words = (cue[0] for rule in RULES for cue in rule.cues)
    return tuple(LEVEL_CUES.union(map(str.encode, w)) for w in (first_words, in_prose, every))


@lru_cache(maxsize=16384)
def rules_cued_by(words: frozenset[bytes], is_prose: bool) -> Sequence[Rule]:
    cues = _cues_by_first_word()
    places = {place for word in words for cue, place in cues.get(word, ()) if cue <= words}
    return [RULES[place] for place in sorted(places) if RULES[place].in_prose or not is_prose]
