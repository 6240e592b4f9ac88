"""markdown-it, held back from the markup that a pasted log has by accident."""

import re

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, fence, html_block
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

PRE = re.compile(r"(?P<before>[^`\n]{0,200}?)<pre\b[^<>]{0,200}>")

_INTERRUPTS = ["paragraph", "blockquote", "list"]
_ADDRESS = re.compile(r"https?://|\.{0,2}/|#")
# Not `/// ```` or `> ````, which belong to an example within the code.
_ENDS_IN_FENCE = re.compile(r"(?:[^\s`/!#*>|] ?|\w>)``` *$")
_BOLD = re.compile(r"(?<![^\s\[(])\*\*([^*\s][^*\r]{0,200}+)(?<! )\*\*(?![\w*])")


def parse_blocks(source: str) -> list[Token]:
    return _PARSER.parse(source)


def parse_inline(source: str) -> list[Token]:
    """Code spans keep their line breaks, which the parser would turn into spaces."""
    tokens: list[Token] = []
    _PARSER.inline.parse(source.replace("\n", "\r"), _PARSER, {}, tokens)
    for token in tokens:
        token.content = token.content.replace("\r", "\n")
    return tokens


def _line(state: StateBlock, number: int) -> str:
    return state.src[state.bMarks[number] + state.tShift[number] : state.eMarks[number]]


def _fence(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """People do not indent a paste to match its list item, and close it on its own last line."""
    opening = _line(state, start)
    if silent or not opening.startswith("```") or "`" in opening[3:] or state.is_code_block(start):
        return fence(state, start, end, silent)
    last = next((n for n in range(start + 1, end) if "```" in _line(state, n)), start)
    for number in range(start + 1, last + 1):
        state.sCount[number] = max(state.sCount[number], state.blkIndent)
    closing = _line(state, last)
    if closing.count("```") > 1 or not _ENDS_IN_FENCE.search(closing):
        return fence(state, start, end, silent)
    fence(state, start, last + 1, silent)
    state.tokens[-1].content = state.tokens[-1].content.rstrip().removesuffix("```")
    return True


def _comment_or_pre(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Other HTML makes no block, or `<details>` would swallow the fence on its next line."""
    line = _line(state, start)
    if line.startswith("<!--"):
        return html_block(state, start, end, silent)
    if "<pre" not in line or not PRE.match(line):
        return False
    if not silent:  # the library's rule knows <pre> only at the start of a line
        last = next((n for n in range(start, end) if "</pre>" in _line(state, n)), end - 1)
        token = state.push("html_block", "", 0)
        token.content = state.getLines(start, last + 1, 0, False)
        token.map, state.line = [start, last + 1], last + 1
    return True


def _bold(state: StateInline, silent: bool) -> bool:
    """The only emphasis: `__init__`, `char *p, *q` and `f(**kwargs), 2**8` have none."""
    bold = _BOLD.match(state.src, state.pos, state.posMax)
    if silent or not bold:
        return False
    limit, state.pos, state.posMax = state.posMax, *bold.span(1)
    state.md.inline.tokenize(state)
    state.pos, state.posMax = bold.end(), limit
    return True


class _Parser(MarkdownIt):
    def __init__(self) -> None:
        super().__init__("zero", {"html": True})
        self.block.ruler.at("fence", _fence, {"alt": _INTERRUPTS})
        self.block.ruler.at("html_block", _comment_or_pre, {"alt": _INTERRUPTS})
        self.inline.ruler.at("emphasis", _bold)
        self.enable(["code", "fence", "blockquote", "list", "html_block", "heading"])
        self.inline.ruler.enable(["backticks", "emphasis", "link", "image", "html_inline"])
        self.disable(["inline", "text_join"])

    def validateLink(self, url: str) -> bool:  # noqa: N802
        """`handlers[i](event)` is no link."""
        return bool(_ADDRESS.match(url))

    def normalizeLink(self, url: str) -> str:  # noqa: N802
        return url


_PARSER = _Parser()
