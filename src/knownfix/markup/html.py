"""HTML to blocks, with Discourse's quotations and link previews understood."""

import re
from collections.abc import Mapping
from typing import Literal

from lxml import etree

from knownfix.markup.text import urls_in
from knownfix.model.thread import Block, BlockKind
from knownfix.model.urls import is_web_address

# How the text inside an element is taken. A link preview gives only its address.
_Mode = BlockKind | Literal["preview", "unseen"]

_PARAGRAPHS = frozenset({
    "p", "div", "pre", "blockquote", "aside", "details", "summary", "ul", "ol", "dl", "table",
    "hr", "h1", "h2", "h3", "h4", "h5", "h6",
})  # fmt: skip
_UNSEEN = frozenset({"script", "style", "svg", "head", "template", "iframe"})
_SEPARATORS = {"br": "\n", "li": "\n- ", "tr": "\n", "dt": "\n", "dd": "\n", "td": " ", "th": " "}
_SPACED_BREAK = re.compile(r"\n\s+")
# Forums imported from BBCode have these as plain text, with paragraphs between them.
_LITERAL_CODE = re.compile(r"\[code(?:=\w{1,20})?\]((?>(?:(?!\[/?code\b).)*))\[/code\]", re.DOTALL)
_LITERAL_QUOTE = re.compile(
    r"\[quote=[^\]]{1,200}\]((?>(?:(?!\[/?quote\b).)*))\[/quote\]", re.DOTALL
)
_LITERAL_STYLE = re.compile(r"\[(?:color|size)=#?\w{1,20}\]|\[/(?:color|size)\]")
_TAG = re.compile(r"<[^<>]*>")


def html_blocks(html: str) -> list[Block]:
    if not html.strip():
        return []
    if "[/" in html:
        html = _without_bbcode(html)
    blocks: list[Block] = etree.fromstring(html.encode(errors="replace"), _PARSER)  # type: ignore[assignment]
    return blocks


def _without_bbcode(html: str) -> str:
    html = _LITERAL_STYLE.sub("", html)
    html = _LITERAL_CODE.sub(lambda code: f"<pre>{_TAG.sub('', code[1])}</pre>", html)
    return _LITERAL_QUOTE.sub(
        lambda quote: f"<aside class='quote'>{_TAG.sub('', quote[1])}</aside>", html
    )


class _BlockWriter:
    """Takes the parser's events. No tree is built, so nesting of any depth is harmless."""

    def __init__(self) -> None:
        self._reset()

    def _reset(self) -> None:
        self._blocks: list[Block] = []
        self._modes: list[_Mode] = ["prose"]
        self._pieces: list[str] = []
        self._links: list[str] = []
        self._code_start: int | None = None  # the piece that is the opening backtick

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        outer = self._modes[-1]
        mode = _mode_inside(outer, tag, attributes)
        if tag in _PARAGRAPHS and mode != "unseen" and outer in ("prose", "quote"):
            self._end_paragraph()
        self._modes.append(mode)
        if mode == "preview":
            self._note_previewed(attributes)
        elif mode != "unseen":
            self._open(tag, attributes)

    def end(self, tag: str) -> None:
        mode, outer = self._modes[-1], self._modes[-2]
        if tag in _PARAGRAPHS and mode != "unseen" and outer in ("prose", "quote"):
            self._end_paragraph()
        elif tag == "code" and mode == "prose":
            self._close_code()
        self._modes.pop()

    def data(self, text: str) -> None:
        if self._modes[-1] not in ("preview", "unseen"):
            self._pieces.append(text)

    def close(self) -> list[Block]:
        self._end_paragraph()
        blocks = self._blocks
        self._reset()
        return blocks

    def _open(self, tag: str, attributes: Mapping[str, str]) -> None:
        if tag in _SEPARATORS:
            self._pieces.append(_SEPARATORS[tag])
        elif tag == "a":
            self._note_link(attributes.get("href", ""))
        elif tag == "code" and self._modes[-1] == "prose":
            self._code_start = len(self._pieces)
            self._pieces.append("`")
        elif tag == "img" and "emoji" in attributes.get("class", ""):
            self._pieces.append(attributes.get("alt", ""))

    def _close_code(self) -> None:
        """Inline code of several lines is a paste, which must not be wrapped as prose is."""
        start, self._code_start = self._code_start, None
        code = "" if start is None else "".join(self._pieces[start + 1 :])
        if "\n" in code.strip():
            del self._pieces[start:]
            self._end_paragraph()
            self._add("code", code.rstrip().replace("\xa0", " "))
        else:
            self._pieces.append("`")

    def _note_link(self, href: str) -> None:
        url = f"https:{href}" if href.startswith("//") else href
        if is_web_address(url):
            self._links.append(url)

    def _note_previewed(self, attributes: Mapping[str, str]) -> None:
        if not self._links:
            self._note_link(attributes.get("data-onebox-src") or attributes.get("href", ""))
            self._pieces += self._links

    def _end_paragraph(self) -> None:
        text = "".join(self._pieces).rstrip()
        if text:
            self._add(self._modes[-1], text.replace("\xa0", " "))
        self._pieces.clear()
        self._links.clear()
        self._code_start = None

    def _add(self, mode: _Mode, text: str) -> None:
        if mode == "code":
            self._blocks.append(Block("code", text.lstrip("\n")))
            return
        text = _SPACED_BREAK.sub("\n", text).strip()
        if text != "-":  # a list item whose words are in a paragraph of their own
            links = tuple(dict.fromkeys([*self._links, *urls_in(text)]))
            self._blocks.append(Block("quote" if mode == "quote" else "prose", text, links))


def _mode_inside(outer: _Mode, tag: str, attributes: Mapping[str, str]) -> _Mode:
    if outer in ("preview", "unseen"):
        return outer
    if tag in _UNSEEN:
        return "unseen"
    if tag == "pre" and outer == "prose":
        return "code"
    if tag not in ("aside", "div") or outer == "code":
        return outer
    classes = attributes.get("class", "").split()
    if "lightbox-wrapper" in classes or (outer == "quote" and "title" in classes):
        return "unseen"
    if "onebox" in classes:
        return "preview" if outer == "prose" else "unseen"
    return "quote" if "quote" in classes else outer


# lxml lets one thread at a time use a parser, and so its target too.
_PARSER = etree.HTMLParser(target=_BlockWriter(), encoding="utf-8", huge_tree=True)  # type: ignore[arg-type]
