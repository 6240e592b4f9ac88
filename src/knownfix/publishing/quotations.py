"""Finding where posts quote the words of others that are withheld."""

import re
from collections.abc import Iterable, Sequence
from itertools import groupby

from knownfix.markup.blocks import blocks_of
from knownfix.model.thread import Block, Post
from knownfix.publishing.rewriting import rewritten

QUOTATION_REMOVED = "[quotation removed]"

_Phrase = tuple[str, ...]
# Quoting cuts and wraps text anew, so it is known again by short runs of words.
_PHRASE_WORDS = 3


def without_quotations(posts: Sequence[Post], withheld: Sequence[Post], since: int) -> list[Post]:
    """The posts, less each quoted line with words that only a withheld post has.

    What is quoted in a post numbered below `since` cannot be from one of them.
    """
    read = [(post, blocks_of(post)) for post in posts]
    public = _phrases(
        block
        for post, blocks in read
        for block in blocks
        if block.kind != "quote" or post.number < since
    )
    secret = _phrases(block for post in withheld for block in blocks_of(post)) - public
    left = []
    for post, blocks in read:
        kept = [_censored(block, secret) if block.kind == "quote" else block for block in blocks]
        left.append(post if kept == blocks else rewritten(post, kept))
    return left


def _censored(quote: Block, secret: set[_Phrase]) -> Block:
    def is_secret(line: str) -> bool:
        words = _words(line)
        return bool(words) and not secret.isdisjoint(_runs(words, min(len(words), _PHRASE_WORDS)))

    runs = groupby(quote.text.split("\n"), key=is_secret)
    text = "\n".join(QUOTATION_REMOVED if cut else "\n".join(lines) for cut, lines in runs)
    return quote if text == quote.text else Block("quote", text)


def _phrases(blocks: Iterable[Block]) -> set[_Phrase]:
    return {
        phrase
        for words in (_words(block.text) for block in blocks)
        for length in range(1, _PHRASE_WORDS + 1)
        for phrase in _runs(words, length)
    }


def _runs(words: _Phrase, length: int) -> Iterable[_Phrase]:
    return (words[start : start + length] for start in range(len(words) - length + 1))


def _words(text: str) -> _Phrase:
    return tuple(re.findall(r"\w+", text.lower()))
