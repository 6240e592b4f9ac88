"""The terms by which texts are indexed and searched."""

import re
import struct
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from zlib import crc32

import numpy as np
from numpy.typing import NDArray
from Stemmer import Stemmer

from knownfix.model.words import STOP_WORDS
from knownfix.search.index.segment import Positions, unpacked_each

Hashes = NDArray[np.int64]

# A word, or a name of several words: `ld`, `dfr_start`, `std::vec`, `lib.rs:40`, `cuda-12`.
TOKEN = re.compile(r"\w+(?:(?:::|[.:-])\w+)*")

_LONGEST_TERM = 80
# Turns into a space each byte that cannot stand inside a token.
_ONLY_TOKENS = bytes(
    byte if byte > 127 or TOKEN.fullmatch(f"a{byte:c}a") else 32 for byte in range(256)
)
_WORD = re.compile(r"\w+")
_PART = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W\d_]+")
_ADDRESS = re.compile(r"0x[0-9a-f]{6,}|[0-9a-f]{16,}")
_STEMMER = Stemmer("english", maxCacheSize=0)
STOP_TERMS = frozenset(_STEMMER.stemWords(STOP_WORDS))


@lru_cache(maxsize=1 << 18)
def term_of(word: str) -> str:
    """The stem of a plain word, so that "exporting" finds "export". A name stays whole."""
    is_plain = word.isalpha() and (word[1:].islower() or word.isupper())
    return str(_STEMMER.stemWord(word.lower())) if is_plain else word.lower()


@lru_cache(maxsize=1 << 18)
def spellings(token: str) -> tuple[str, ...]:
    """The terms of a token: itself, its words, and their parts, as in `loadLibrary`."""
    if token.isalpha() and token[1:].islower():
        return (term_of(token),) if len(token) <= _LONGEST_TERM else ()
    if token.isdigit():  # the short ones count frames and lines; longer ones may be codes
        return (token,) if 3 <= len(token) <= 10 else ()
    words = [word for word in _WORD.findall(token) if not _ADDRESS.fullmatch(word)]
    if not words or len(token) > 4 * _LONGEST_TERM:
        return ()
    parts = [part for word in words for part in _PART.findall(word) if len(part) > 2]
    terms = (term_of(term) for term in (token, *words, *parts) if len(term) <= _LONGEST_TERM)
    return tuple(dict.fromkeys(term for term in terms if not term.isdigit()))


def chunks_of(text: str) -> list[str]:
    """A text cut wherever no token can go on, which is far quicker than finding its tokens."""
    return text.encode(errors="replace").translate(_ONLY_TOKENS).decode().split()


def text_terms(text: str) -> dict[str, str]:
    """The distinct terms of a text in order, less the stop words. Each maps to its token."""
    tokens = dict.fromkeys(TOKEN.findall(text))
    return {term: token for token in tokens for term in spellings(token) if term not in STOP_TERMS}


def word_forms(word: str) -> list[str]:
    """The terms that a word may be indexed by, whatever its case. None if it is not indexed."""
    word = word.lower()
    return [word, term_of(word)] if term_of(word) in text_terms(word) else []


def line_terms(line: str) -> list[str]:
    """The distinct words and word pairs of one line."""
    words = [*map(term_of, _WORD.findall(line))]
    return list(dict.fromkeys([*words, *map(" ".join, pairwise(words))]))


def term_hashes(terms: Sequence[str]) -> Hashes:
    """Terms are stored as 32-bit hashes: a collision is rare, and adds only a little noise."""
    return np.fromiter(_hashes(terms), np.int64, len(terms))


def packed_terms(terms: Collection[str]) -> bytes:
    """Their distinct hashes, rising."""
    hashes = sorted({*_hashes(terms)}) if terms else ()
    return struct.pack(f"<{len(hashes)}I", *hashes)


def unpacked_terms(texts: Sequence[bytes]) -> tuple[Hashes, Positions]:
    """The hashes of some texts' packed terms, and the place of each one's text."""
    hashes, owners = unpacked_each(texts, np.dtype("<u4"))
    return hashes.astype(np.int64), owners


def find_terms(hashes: Hashes, among: Hashes) -> tuple[Positions, Positions]:
    """For the hashes that are among the others, which rise: their places there, and here."""
    at = among[:-1].searchsorted(hashes)  # without the last, so that every place exists
    found = (among[at] == hashes).nonzero()[0] if len(among) else at[:0]
    return at[found], found


def _hashes(terms: Iterable[str]) -> Iterator[int]:
    encoded = "\n".join(terms).encode(errors="replace").split(b"\n")  # quicker than one by one
    return map(crc32, encoded)
