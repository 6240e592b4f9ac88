"""Cut prose into sentences, and say which cues each of them has."""

import re
import string
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import takewhile

from knownfix.extract.fixes.phrases import Phrase, phrases_in

STEM = 5
_COURTESIES = frozenset({"thank", "worke", "works"})

_SENTENCE_END = re.compile(r"([.!?:\n](?:(?<!\n)\s+|(?<=\n)(?![a-z])))")
_BETWEEN = "\x01"
_URL = re.compile(r"https?://\S+")
_PUNCTUATION = "".join(set(string.punctuation) - set("',+-_/"))
_SPACED = bytes.maketrans(_PUNCTUATION.encode(), b" " * len(_PUNCTUATION))

_SUCCESSES = frozenset({"worked", "works", "solved", "released"})
_CLAIMS = _SUCCESSES | frozenset({"elsewhere", "workaround", "realised", "further"})
_OUTCOMES = _CLAIMS | {"failed", "regressed", "progress"}
# No other phrase may start inside one of these: "any workaround?" offers none.
_EXCLUSIVE = _OUTCOMES | {"idle", "ping", "will_try", "redirect", "asks_more"}
_ADVICE = frozenset({"advice", "hint", "cause"})
# These say that an error was cured. Any other success says only that something works.
_CURES = frozenset({
    "fix", "fixed", "fixes", "solve", "solved", "solves", "resolve", "resolved", "resolves",
    "trick", "helped", "now", "finally",
})  # fmt: skip
_CLAUSE_BREAKS = frozenset({",", "but", "and", "so", "because", "^", "$"})
_WORDS_OF_A_CLAUSE = 8
_NEGATIONS = frozenset({
    "not", "no", "never", "neither", "none", "nothing", "unable", "cannot", "cant", "couldnt",
    "didnt", "doesnt", "dont", "hasnt", "havent", "isnt", "wasnt", "wont",
})  # fmt: skip
_CONDITIONS = frozenset({
    "if", "whether", "unless", "until", "once", "hope", "hopefully", "hoping", "request", "thought",
    "would", "might", "could", "should", "will", "ill", "suppose", "supposed", "supposedly",
})  # fmt: skip


@dataclass(slots=True)
class Sentence:
    text: str
    words: list[str]
    cues: list[str]  # in the order of their phrases
    asks: bool


def sentences_in(prose: str) -> list[Sentence]:
    """The sentences of some prose, each with its cues."""
    parts = _SENTENCE_END.split(prose.replace(_BETWEEN, " ") + " ")
    bodies, ends = parts[::2], [*parts[1::2], ""]
    spellings = _plain(f" {_BETWEEN} ".join(bodies)).split(_BETWEEN)
    sentences = []
    for body, end, spelling in zip(bodies, ends, spellings, strict=True):
        if words := spelling.split():
            text = (body + end).strip()
            asks = text.endswith(("?", "?!"))
            sentences.append(Sentence(text, words, _cues(["^", *words, "$"], asks), asks))
    return sentences


def words_in(text: str) -> list[str]:
    return _plain(text).split()


def stems_of(words: Iterable[str]) -> frozenset[str]:
    """The first letters of the longer words, by which two posts are seen to speak of one thing."""
    return frozenset({word[:STEM] for word in words if len(word) >= STEM}) - _COURTESIES


def _plain(text: str) -> str:
    """Lower-case words and commas, less apostrophes, addresses and what is not ASCII."""
    if "://" in text:
        text = _URL.sub(" url ", text)
    plain = text.encode("ascii", "ignore").lower().translate(_SPACED, b"'")
    return plain.replace(b",", b" , ").replace(b" - ", b" , ").decode()


def _cues(words: list[str], asks: bool) -> list[str]:
    matches = phrases_in(words)
    found: list[str] = []
    resume = 0
    for start, cue, end in matches:
        if cue == "aside" or start < resume:
            continue
        if cue in _EXCLUSIVE:
            resume = end
        if cue in ("worked", "works") and _is_set_aside(words, start, end, matches):
            continue
        if cue in _OUTCOMES:
            cue = "idle" if asks else _qualified(cue, words[max(start - 12, 0) : start])
        if cue != "idle":
            found.append(cue)
    # "Run it again and post the log" gathers facts; it advises nothing.
    return [cue for cue in found if cue not in _ADVICE] if "asks_more" in found else found


def _is_set_aside(words: list[str], start: int, end: int, matches: list[Phrase]) -> bool:
    """Whether the clause of an "it works" speaks of another time or place."""
    asides = [at for at, cue, _ in matches if cue == "aside"]
    if not asides or not _CURES.isdisjoint(words[start : end + 1]):
        return False
    first, last = start, end
    while words[first] not in _CLAUSE_BREAKS and start - first < _WORDS_OF_A_CLAUSE:
        first -= 1
    while (
        last < len(words) and words[last] not in _CLAUSE_BREAKS and last - end < _WORDS_OF_A_CLAUSE
    ):
        last += 1
    return any(first <= aside < last for aside in asides)


def _qualified(cue: str, before: list[str]) -> str:
    """What an outcome comes to after "if", "I hope" or "not"."""
    if cue != "workaround" and not _CONDITIONS.isdisjoint(before):
        return "idle"
    clause = takewhile(",".__ne__, reversed(before[-3:]))
    if cue in _CLAIMS and not _NEGATIONS.isdisjoint(clause):
        return "failed" if cue in _SUCCESSES else "idle"
    return cue
