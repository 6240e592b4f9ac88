"""Markdown as people write it on GitHub.

The parser says which lines are code or quotation. All others are taken from the source, since
what looks like a list, a rule or a table is as often a log that was pasted without a fence.
"""

import re
from collections.abc import Iterator, Sequence
from html import unescape
from itertools import groupby

from markdown_it.token import Token

from knownfix.markup.links import urls_in
from knownfix.markup.markdown_parser import PRE, parse_blocks, parse_inline
from knownfix.markup.text import text_blocks
from knownfix.model.thread import Block, BlockKind

_MAY_HAVE_STRUCTURE = re.compile(r"```|~~~|<pre|<!--|## |^(?:    | *[\t>])", re.MULTILINE)
_MAY_HAVE_INLINE_MARKUP = re.compile(r"\]\(|<|\*\*")
_LANGUAGE = re.compile(r"\s*[\w+#.,{}=-]{0,30}\s*")
_QUOTE_MARKS = re.compile(r"[> \t]*>[ ]?(?:```\w*$|#{2,6} +)?")
_LAYOUT = "a|b|i|p|br|em|img|div|sub|sup|kbd|code|strong|details|summary"
_LAYOUT_TAG = re.compile(rf"</?({_LAYOUT})(?:\s[^<>]{{0,2000}}=[^<>]*+)? ?/?>")
_CLOSING_TAG = re.compile(rf"</({_LAYOUT})>")
_NEVER_TEXT = frozenset({"br", "img", "details"})


def markdown_blocks(text: str) -> list[Block]:
    return [block for block in _Post(text).blocks() if block.text]


class _Post:
    def __init__(self, source: str) -> None:
        self._source = source.replace("\r\n", "\n").replace("\r", "\n")
        self._lines = self._source.split("\n")
        self._tag_names = _NEVER_TEXT.union(_CLOSING_TAG.findall(source))

    def blocks(self) -> Iterator[Block]:
        tokens = parse_blocks(self._source) if _MAY_HAVE_STRUCTURE.search(self._source) else []
        done = 0
        for token in tokens:
            start, end = token.map or (0, 0)
            if start < done:  # within a quotation
                continue
            if token.type == "code_block" and self._lines[start][0] not in " \t":
                continue  # a diff's `-     line`, which is no list item
            if token.type == "heading_open" and token.tag != "h1":  # one # is a shell's comment
                self._lines[start] = self._lines[start].lstrip("# ")
            elif token.type in ("fence", "code_block", "html_block", "blockquote_open"):
                yield from self._paragraphs(self._lines[done:start])
                yield from self._set_apart(token, self._lines[start:end])
                done = end
        yield from self._paragraphs(self._lines[done:])

    def _set_apart(self, token: Token, lines: Sequence[str]) -> Iterator[Block]:
        if token.type == "blockquote_open":
            yield from self._quotation(lines)
        elif token.type == "html_block":
            yield from self._comment_or_pre(token.content)
        elif _LANGUAGE.fullmatch(token.info):
            yield _code(token.content)
        else:  # the paste starts on the fence's own line
            yield _code(f"{token.info}\n{token.content}")

    def _quotation(self, lines: Sequence[str]) -> Iterator[Block]:
        """An unmarked line goes on with the quote, says CommonMark; its writer means a reply."""
        if lines[0].startswith(">>> "):  # Python's prompt
            yield _code("\n".join(lines))
            return
        for is_marked, run in groupby(lines, key=lambda line: line.lstrip().startswith(">")):
            if is_marked:
                yield self._words("quote", "\n".join(_QUOTE_MARKS.sub("", x, 1) for x in run))
            else:
                yield from self._paragraphs(list(run))

    def _comment_or_pre(self, html: str) -> Iterator[Block]:
        if opening := PRE.match(html):
            inside, _, rest = html[opening.end() :].partition("</pre>")
            content = unescape(_LAYOUT_TAG.sub(self._without_tag, inside))
            # Importers wrap a whole plain-text post in <pre>, prose and all.
            is_whole_post = self._source.startswith(html) and html.startswith("<pre")
            yield self._words("prose", opening["before"])
            yield from text_blocks(content) if is_whole_post else [_code(content)]
        else:  # an issue template's instructions
            _, closing, rest = html.partition("-->")
            rest = rest if closing else html.partition("<!--")[2]
        yield from self._paragraphs(rest.split("\n"))

    def _paragraphs(self, lines: Sequence[str]) -> Iterator[Block]:
        for is_written, run in groupby(lines, key=lambda line: bool(line.strip())):
            if is_written:
                yield self._words("prose", "\n".join(run))

    def _words(self, kind: BlockKind, source: str) -> Block:
        text = source
        if _MAY_HAVE_INLINE_MARKUP.search(source):
            text = "".join(map(self._text_of, parse_inline(source)))
        return Block(kind, text.strip(), urls_in(source))

    def _text_of(self, token: Token) -> str:
        if token.type == "code_inline":
            padding = " " if "`" in token.content else ""
            return padding.join([token.markup, token.content, token.markup])
        if token.type == "html_inline" and (tag := _LAYOUT_TAG.fullmatch(token.content)):
            return self._without_tag(tag)
        if token.type == "image" or (token.type == "html_inline" and token.content[1:4] == "!--"):
            return ""
        return token.content

    def _without_tag(self, tag: re.Match[str]) -> str:
        """A bare tag that the post never closes is text, as in `Box<a>`."""
        if tag[1] == "br":
            return "\n"
        return "" if tag[1] in self._tag_names or "=" in tag[0] else tag[0]


def _code(text: str) -> Block:
    return Block("code", text.lstrip("\n").rstrip())
