"""A note's Markdown, as blocks and as HTML.

Posts are read with pulldown-cmark, for its speed. Notes are read with markdown-it-py, whose
tokens are easier to rewrite.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from html import escape
from urllib.parse import unquote, urljoin

from markdown_it import MarkdownIt
from markdown_it.token import Token

from knownfix.model.thread import Block
from knownfix.model.urls import is_web_address

_HEADING_STEPS = 2  # a page has its own headings above the note's
_ATTRIBUTES: dict[str, dict[str, str]] = {
    "link_open": {"rel": "nofollow noreferrer"},
    "image": {"referrerpolicy": "no-referrer", "loading": "lazy"},
}
# Code, which is passed over, or what leads up to a link's target, and that target.
_CODE_OR_TARGET = re.compile(
    r"(`++|~{3,}+)(?s:.*?)\1|(\]\(\s*+<?|^ {0,3}\[[^\[\]\n]++\]: *+<?)([^\s()<>]++)", re.MULTILINE
)


def with_absolute_links(body: str, base: str) -> str:
    """Its links and images lead where they would from the page at `base`, if that is one."""

    def resolved(found: re.Match[str]) -> str:
        if found[3] and unquote(found[3]) in targets:
            with suppress(ValueError):
                return found[2] + urljoin(base, found[3])
        return found[0]

    targets = {unquote(_target(token)) for token in _inline_tokens(_parser().parse(body))}
    return _CODE_OR_TARGET.sub(resolved, body) if is_web_address(base) else body


def parse(body: str) -> list[Token]:
    """Tags are text. A link or an image that does not lead to the web is its words and its path."""
    tokens = _parser().parse(body)
    for token in tokens:
        if token.children:
            token.children = list(_web_links_only(token.children))
    return tokens


def note_blocks(body: str) -> Iterator[Block]:
    """Its code, and all else as it was typed, which reads well enough."""
    lines, done = body.split("\n"), 0
    for token in parse(body):
        if token.type in ("fence", "code_block") and token.map:
            yield Block("prose", "\n".join(lines[done : token.map[0]]))
            yield Block("code", token.content)
            done = token.map[1]
    yield Block("prose", "\n".join(lines[done:]))


def as_html(body: str) -> str:
    """Safe for a page: tags stay text, and links and images lead only to the web."""
    parser = _parser()
    for kind in ("fence", "code_block"):
        parser.add_render_rule(kind, _listing)
    tokens = parse(body)
    for token in tokens:
        if re.fullmatch(r"h\d", token.tag):
            token.tag = f"h{min(int(token.tag[1]) + _HEADING_STEPS, 6)}"
    for token in _inline_tokens(tokens):
        token.attrs |= _ATTRIBUTES.get(token.type, {})
    return str(parser.renderer.render(tokens, parser.options, {}))


def _listing(renderer: object, tokens: Sequence[Token], at: int, *settings: object) -> str:
    """As the site sets all code, so that it has its button for copying."""
    code = escape(tokens[at].content.strip("\n"))
    return f'<div class="listing"><pre tabindex="0"><code>{code}</code></pre></div>\n'


def _web_links_only(tokens: Sequence[Token]) -> Iterator[Token]:
    path: str | None = None  # of the link whose words are passing
    for token in tokens:
        if token.type == "link_open" and not is_web_address(_target(token)):
            path = _target(token)
        elif token.type == "link_close" and path is not None:
            yield from _path_after("", path)
            path = None
        elif token.type == "image" and not is_web_address(_target(token)):
            yield from _path_after(token.content, _target(token))
        else:
            yield token


def _path_after(words: str, path: str) -> Iterator[Token]:
    yield Token("text", "", 0, content=f"{words} ")
    yield Token("code_inline", "code", 0, content=unquote(path))


def _inline_tokens(tokens: Sequence[Token]) -> Iterator[Token]:
    return (child for token in tokens for child in token.children or ())


def _target(token: Token) -> str:
    return str(token.attrs.get("href") or token.attrs.get("src", ""))


def _parser() -> MarkdownIt:
    return MarkdownIt("js-default")
