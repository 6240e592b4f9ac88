"""Markdown as people write it on GitHub.

The parser says which parts are code or quotation. All others are taken from the source, since
what looks like a list, a rule or a table is as often a log that was pasted without a fence.
"""

import re
from bisect import bisect_left
from collections.abc import Iterator
from functools import cached_property
from html import unescape

from knownfix.markup.links import urls_in
from knownfix.markup.markdown_parser import Span, markup_in
from knownfix.markup.text import text_blocks
from knownfix.model.thread import Block

_SIGNS_OF_MARKUP = ("```", "<", ">", "    ", "**", "](", "\t", "## ", "~~~")
_PARAGRAPH = re.compile(r"\S.*(?:\n[^\S\n]*+\S.*)*")
_MARKED_LINES = re.compile(r"(?:^[^\S\n]*+>.*\n?)+", re.MULTILINE)
_QUOTE_MARKS = re.compile(r"^[> \t]*>[ ]?(?:```\w*$)?", re.MULTILINE)
_LAYOUT = "a|b|i|p|br|em|img|div|sub|sup|kbd|code|strong|details|summary"
_LAYOUT_TAG = re.compile(rf"</?({_LAYOUT})(?:\s[^<>]{{0,2000}}=[^<>]*+)? ?/?>")
_CLOSING_TAG = re.compile(rf"</({_LAYOUT})>")
_NEVER_TEXT = frozenset({"br", "img", "details"})


def markdown_blocks(text: str) -> list[Block]:
    return [block for block in _Post(text).blocks() if block.text]


class _Post:
    def __init__(self, source: str) -> None:
        self._source = source.replace("\r\n", "\n").replace("\r", "\n").replace("\0", "\ufffd")
        has_markup = any(map(source.__contains__, _SIGNS_OF_MARKUP))
        self._set_apart, self._inline = markup_in(self._source) if has_markup else ([], [])

    def blocks(self) -> Iterator[Block]:
        done = 0
        for span in self._set_apart:
            yield from self._paragraphs(done, span.start)
            if span.kind == "code":
                yield _code(span.text)
            elif span.kind == "quote":
                yield from self._quotation(span.start, span.end)
            elif span.kind == "pre":
                yield from self._preformatted(span)
            done = span.end
        yield from self._paragraphs(done, len(self._source))

    def _quotation(self, start: int, end: int) -> Iterator[Block]:
        """An unmarked line goes on with the quote, says CommonMark; its writer means a reply."""
        if self._source.startswith(">>> ", start):  # Python's prompt
            yield _code(self._source[start:end])
            return
        for marked in _MARKED_LINES.finditer(self._source, start, end):
            yield from self._paragraphs(start, marked.start())
            words = _QUOTE_MARKS.sub("", self._words(marked))
            yield Block("quote", words.strip(), urls_in(marked[0]))
            start = marked.end()
        yield from self._paragraphs(start, end)

    def _preformatted(self, pre: Span) -> list[Block]:
        """Importers wrap a whole plain-text post in <pre>, prose and all."""
        text = unescape(self._without_tags(pre.text))
        return [_code(text)] if pre.start else text_blocks(text)

    def _paragraphs(self, start: int, end: int) -> list[Block]:
        return [
            Block("prose", self._words(lines).strip(), urls_in(lines[0]))
            for lines in _PARAGRAPH.finditer(self._source, start, end)
        ]

    def _words(self, lines: re.Match[str]) -> str:
        """Some lines of the source, less their inline markup."""
        if not self._inline:
            return self._without_tags(lines[0])
        done, end = lines.span()
        pieces: list[str] = []
        first, last = bisect_left(self._inline, (done,)), bisect_left(self._inline, (end,))
        for span in self._inline[first:last]:
            if span.start >= done and span.end <= end:
                pieces += self._without_tags(self._source[done : span.start]), span.text
                done = span.end
        return "".join(pieces) + self._without_tags(self._source[done:end])

    def _without_tags(self, text: str) -> str:
        return _LAYOUT_TAG.sub(self._text_of_tag, text) if "<" in text else text

    def _text_of_tag(self, tag: re.Match[str]) -> str:
        """A bare tag that the post never closes is text, as in `Box<a>`."""
        if tag[1] == "br":
            return "\n"
        return "" if "=" in tag[0] or tag[1] in self._tag_names else tag[0]

    @cached_property
    def _tag_names(self) -> frozenset[str]:
        return _NEVER_TEXT.union(_CLOSING_TAG.findall(self._source))


def _code(text: str) -> Block:
    return Block("code", text.lstrip("\n").rstrip())
