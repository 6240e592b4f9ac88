"""Words and phrases, by which a text is recognised in other markup, and stop words."""

import re
from collections.abc import Iterator

_PLAIN = """
    a about after again all also am an and any anybody anyone anything are as at be because been
    being but by can cant could d did didn do does doesn doesnt doing don dont for from get gets
    getting got had happen happening happens has have having he hello help here hi how i if im in
    into is isn issue it its just keep keeps know ll m me mean means my need no not of on or our
    please problem question re s she should so some somebody someone something still t than thank
    thanks that the their them then there these they this those to too us ve very want was we were
    what whats when where which while who why will with won would you your
"""
STOP_WORDS = frozenset(_PLAIN.split())

Words = tuple[str, ...]

_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"  # Thai, Japanese and Chinese
_WORD = rf"[{_UNSPACED}]|[^\W_{_UNSPACED}]+"  # slow to compile, and a lookup seldom needs it


def words_of(text: str) -> Words:
    return tuple(re.findall(_WORD, text.casefold()))


def phrases_of(words: Words, length: int) -> Iterator[Words]:
    return (words[start : start + length] for start in range(len(words) - length + 1))
