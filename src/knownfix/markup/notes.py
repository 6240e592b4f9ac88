"""A note's Markdown, as blocks and as HTML."""

import re
from collections.abc import Iterator, Sequence
from html import escape

from markdown_it import MarkdownIt
from markdown_it.token import Token

from knownfix.model.thread import Block
from knownfix.model.urls import is_web_address

_HEADING_STEPS = 2  # a page has its own headings above the note's


def note_blocks(body: str) -> Iterator[Block]:
    """Its code, and all else as it was typed, which reads well enough."""
    lines, done = body.split("\n"), 0
    for token in _parser().parse(body):
        if token.type in ("fence", "code_block") and token.map:
            yield Block("prose", "\n".join(lines[done : token.map[0]]))
            yield Block("code", token.content)
            done = token.map[1]
    yield Block("prose", "\n".join(lines[done:]))


def as_html(body: str) -> str:
    """Safe for a page: tags stay text, no image is loaded, and links lead only to the web."""
    parser = _parser()
    for kind in ("fence", "code_block"):
        parser.add_render_rule(kind, _listing)
    tokens = parser.parse(body)
    for token in tokens:
        if re.fullmatch(r"h\d", token.tag):
            token.tag = f"h{min(int(token.tag[1]) + _HEADING_STEPS, 6)}"
        for child in token.children or ():
            _mark_link(child)
    return str(parser.renderer.render(tokens, parser.options, {}))


def _listing(renderer: object, tokens: Sequence[Token], at: int, *settings: object) -> str:
    """As the site sets all code, so that it has its button for copying."""
    code = escape(tokens[at].content.strip("\n"))
    return f'<div class="listing"><pre tabindex="0"><code>{code}</code></pre></div>\n'


def _mark_link(token: Token) -> None:
    if token.type == "link_open":
        token.attrSet("rel", "nofollow noreferrer")


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:  # noqa: N802
        return is_web_address(url)


def _parser() -> MarkdownIt:
    return _Parser("js-default").disable("image")
