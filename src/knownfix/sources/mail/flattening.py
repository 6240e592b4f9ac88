"""HTML as the plain mail that it stands for, with `>` before what it quotes."""

import re
from collections.abc import Iterator

from bs4 import BeautifulSoup
from bs4.element import NavigableString, PageElement, Tag

from knownfix.model.urls import is_web_address

DEEPEST_QUOTE = 10

_UNSEEN = {"head", "script", "style", "title"}
_PARAGRAPHS = {"blockquote", "h1", "h2", "h3", "h4", "hr", "ol", "p", "table", "ul"}
_LINES = {"dd", "div", "dt", "li", "pre", "tr", *_PARAGRAPHS}
_SPACES = re.compile(r"[ \t\r\n]+")


def flatten(html: str) -> str:
    writer = _Writer()
    for node, opening in _walk(BeautifulSoup(f"<body>{html}", "lxml")):
        if isinstance(node, Tag):
            writer.tag(node, opening)
        elif type(node) is NavigableString:  # not a comment or a doctype
            writer.text(node)
    return writer.finish()


def _walk(root: Tag) -> Iterator[tuple[PageElement, bool]]:
    """Each node as it opens and each tag again as it closes, at any depth."""
    stack: list[tuple[PageElement, bool]] = [(root, True)]
    while stack:
        node, opening = stack.pop()
        yield node, opening
        if opening and isinstance(node, Tag) and node.name not in _UNSEEN:
            stack.append((node, False))
            stack.extend((child, True) for child in reversed(node.contents))


class _Writer:
    def __init__(self) -> None:
        self._lines: list[str] = []
        self._line: list[str] = []
        self._open = {"blockquote": 0, "pre": 0}

    def tag(self, tag: Tag, opening: bool) -> None:
        if (tag.name == "br" and opening) or (tag.name in _LINES and self._line):
            self._end_line()
        if tag.name in _PARAGRAPHS and self._lines and self._lines[-1].strip("> "):
            self._end_line()
        if tag.name in self._open:
            self._open[tag.name] += 1 if opening else -1
        elif tag.name in ("td", "th"):
            self.text(" ")
        elif tag.name == "a" and not opening:
            self._link(tag)

    def text(self, text: str) -> None:
        if not self._open["pre"]:
            text = _SPACES.sub(" ", text)
            text = text if self._line else text.lstrip(" ")
        for index, line in enumerate(text.split("\n")):
            if index:
                self._end_line()
            if line:
                self._line.append(line)

    def finish(self) -> str:
        return "\n".join([*self._lines, "".join(self._line)]).replace("\xa0", " ").strip("\n")

    def _link(self, link: Tag) -> None:
        """Keep an address that the link's words hide. Archives link mail addresses, too."""
        url, words = str(link.get("href", "")), self._line[-1] if self._line else ""
        if is_web_address(url) and words and not self._open["pre"] and words.strip() not in url:
            self.text(f" <{url}>")

    def _end_line(self) -> None:
        self._lines.append(
            "> " * min(self._open["blockquote"], DEEPEST_QUOTE) + "".join(self._line)
        )
        self._line = []
