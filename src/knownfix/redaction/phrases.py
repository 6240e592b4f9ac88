"""Text as runs of words, by which it is known again after being cut, wrapped or marked up anew."""

import re
from collections.abc import Iterator

Words = tuple[str, ...]

_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"  # Thai, Japanese and Chinese
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W_{_UNSPACED}]+")


def words_of(text: str) -> Words:
    return tuple(_WORD.findall(text.casefold()))


def phrases_of(words: Words, length: int) -> Iterator[Words]:
    return (words[start : start + length] for start in range(len(words) - length + 1))
