"""Markdown as people write it on GitHub.

A full parser costs more than all the rest of reading, and would take a pasted `__init__` or
`<module>` for markup. So this reads the block structure, and of the rest only links.
"""

import re
from html import unescape

from knownfix.markup.links import urls_in
from knownfix.markup.text import text_blocks
from knownfix.model.thread import Block, BlockKind

_OPENING = re.compile(
    r"^[ \t]{0,12}(?:[-*+] |\d{1,3}[.)] )?(?P<fence>`{3,20}(?=[^`\n]*$)|~{3,20}(?=[^~\n]*$))"
    r"(?P<info>.*)|(?<!`)(?:(?P<comment><!--)|(?P<pre><pre\b[^<>]{0,200}>))",
    re.MULTILINE,
)
_LANGUAGE = re.compile(r"\s*[\w+#.,{}=-]{0,30}\s*")
_BLANK_LINES = re.compile(r"\n(?:[ \t]*\n)+")
_QUOTED_LINES = re.compile(r"((?:^ {0,3}>.*\n?)+)", re.MULTILINE)
_QUOTE_MARKS = re.compile(r"^[> ]*>[ ]?(?:```\w*$)?", re.MULTILINE)
_LIST_ITEM = re.compile(r"\s*(?:[-*+]|\d{1,3}[.)]) ")
_INDENT = re.compile(r"^(?: {4}|\t)", re.MULTILINE)
_HEADING_MARKS = re.compile(r"^#{2,6} +", re.MULTILINE)
_BOLD = re.compile(r"(?<!\S)\*\*(\w[^*\n]{0,200}+)(?<! )\*\*(?![\w*])")
_LINK = re.compile(
    r"(?P<image>!?)\[(?P<words>[^\[\]\n]{0,300})\]"
    r"\((?:https?://|\.{0,2}/|#)(?:[^()\n]|\([^()\n]{0,100}\)){1,2000}+\)"
)
_LAYOUT_TAG = re.compile(
    r"</?(?:a|b|i|p|br|em|img|div|sub|sup|code|strong|details|summary)(?: [^<>]{0,2000}=[^<>]*+)?"
    r" ?/?>"
)


def markdown_blocks(text: str) -> list[Block]:
    if not ("```" in text or "<" in text or "~~~" in text):
        return _paragraphs(text)
    blocks: list[Block] = []
    position = 0
    while opening := _OPENING.search(text, position):
        blocks += _paragraphs(text[position : opening.start()])
        enclosed, position = _enclosed(opening)
        blocks += enclosed
    return blocks + _paragraphs(text[position:])


def _enclosed(opening: re.Match[str]) -> tuple[list[Block], int]:
    """The blocks that a fence, comment or `<pre>` holds, and where the text goes on."""
    text, start = opening.string, opening.end()
    if opening["comment"]:  # an issue template's instructions
        end, after = _span_of("-->", text, start)
        return [] if after > end else _paragraphs(text[start:]), after
    if opening["pre"]:
        end, after = _span_of("</pre>", text, start)
        content = unescape(_LAYOUT_TAG.sub("", text[start:end]))
        # Importers wrap a whole plain-text post in <pre>, prose and all.
        return text_blocks(content) if opening.start() == 0 else _code(content), after
    if not _LANGUAGE.fullmatch(opening["info"]):  # the paste starts on the fence's own line
        start = opening.start("info")
    end, after = _closing_fence(opening["fence"], text, start)
    return _code(_outdented(text[start:end], opening)), after


def _span_of(closing: str, text: str, start: int) -> tuple[int, int]:
    found = text.find(closing, start)
    return (found, found + len(closing)) if found >= 0 else (len(text), len(text))


def _closing_fence(fence: str, text: str, start: int) -> tuple[int, int]:
    """A fence closes at the end of a line, even one that it shares with the paste."""
    for run in re.compile(rf"{fence}{fence[0]}*+([ \t]*+$)?", re.MULTILINE).finditer(text, start):
        # Compilers underline with tildes, so those close only at the margin.
        if run[1] is not None and (fence[0] == "`" or text[run.start() - 1] == "\n"):
            return run.span()
    return len(text), len(text)


def _outdented(code: str, opening: re.Match[str]) -> str:
    margin = opening.start("fence") - opening.start()
    return code.replace("\n" + " " * margin, "\n") if margin else code


def _code(text: str) -> list[Block]:
    text = text.lstrip("\n").rstrip()
    return [Block("code", text)] if text else []


def _paragraphs(text: str) -> list[Block]:
    blocks: list[Block] = []
    indented: list[str] = []
    for paragraph in _BLANK_LINES.split(text.strip("\n")):
        if paragraph.startswith(("    ", "\t", ">>> ")) and not _LIST_ITEM.match(paragraph):
            indented.append(paragraph if paragraph[0] == ">" else _INDENT.sub("", paragraph))
            continue
        if indented:
            blocks += _code("\n\n".join(indented))
            indented = []
        blocks += _prose_and_quotes(paragraph)
    return blocks + _code("\n\n".join(indented)) if indented else blocks


def _prose_and_quotes(paragraph: str) -> list[Block]:
    if ">" not in paragraph:
        return _words("prose", paragraph)
    blocks = []
    for index, part in enumerate(_QUOTED_LINES.split(paragraph)):
        blocks += (
            _words("quote", _QUOTE_MARKS.sub("", part)) if index % 2 else _words("prose", part)
        )
    return blocks


def _words(kind: BlockKind, source: str) -> list[Block]:
    text = source
    if "](" in text:
        text = _LINK.sub(lambda link: "" if link["image"] else link["words"], text)
    if "<" in text:
        text = _LAYOUT_TAG.sub(lambda tag: "\n" if tag[0].startswith("<br") else "", text)
    if "**" in text:
        text = _BOLD.sub(r"\1", text)
    if "## " in text:
        text = _HEADING_MARKS.sub("", text)
    text = text.strip()
    return [Block(kind, text, urls_in(source))] if text else []
