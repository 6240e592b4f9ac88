"""Markdown to blocks, as people write it on GitHub.

pulldown-cmark says which parts are code or quotation. All others are taken from the source, since
what looks like a list, a rule or a table is as often a log that was pasted without a fence.
"""

import re
from bisect import bisect_left
from collections.abc import Iterator
from functools import cached_property
from html import unescape
from typing import Any, Literal, NamedTuple

from pyromark import events_with_range

from knownfix.markup.text import text_blocks, urls_in
from knownfix.model.thread import Block

_SIGNS_OF_MARKUP = ("```", "<", ">", "    ", "**", "](", "\t", "## ", "~~~")
_PARAGRAPH = re.compile(r"\S.*(?:\n[^\S\n]*+\S.*)*")
_MARKED_LINES = re.compile(r"(?:^[^\S\n]*+>.*\n?)+", re.MULTILINE)
_QUOTE_MARKS = re.compile(r"^[> \t]*>[ ]?(?:```\w*$)?", re.MULTILINE)
_LAYOUT = "a|b|i|p|br|em|img|div|sub|sup|kbd|code|strong|details|summary"
_LAYOUT_TAG = re.compile(rf"</?({_LAYOUT})(?:\s[^<>]{{0,2000}}=[^<>]*+)? ?/?>")
_CLOSING_TAG = re.compile(rf"</({_LAYOUT})>")
_NEVER_TEXT = frozenset({"br", "img", "details"})

# The parser's rules cannot be changed, so it starts again after a block that breaks them.
_MOST_RESTARTS = 100
_ELEMENTS_READ = frozenset({
    "BlockQuote", "CodeBlock", "HtmlBlock", "Heading", "Code", "Image", "InlineHtml", "Link",
    "Strong",
})  # fmt: skip

# Other HTML makes no block, or `<details>` would swallow the fence on its next line.
_OTHER_TAG = re.compile(r"<(?!!--|/pre>|pre\b[^<>]{0,200}>)")
# Each line costs the parser time for each list or quotation that is open, so their depth is capped.
_DEEP_MARGIN = re.compile(r"\n[-+*>\d.) \t]{100}")
# The parser closes no fence that a tab follows.
_SPACE_AFTER_FENCE = re.compile(r"```[ \t]+|~~~[ \t]+")
_PRE = re.compile(r"\s*<pre\b[^<>]{0,200}>")
_LANGUAGE = re.compile(r"[`~]+\s*[\w+#.,{}=-]{0,30}\s*")
# Not `/// ```` or `> ````, which belong to an example within the code.
_ENDS_IN_FENCE = re.compile(r"(?:[^\s`/!#*>|] ?|\w>)``` *$")
_HEADING_MARK = re.compile(r"#{2,6} *")  # one # is a shell's comment
_ADDRESS = re.compile(r"https?://|\.{0,2}/|#")  # `handlers[i](event)` is no link
# The only emphasis: `__init__`, `char *p, *q` and `f(**kwargs), 2**8` have none.
_BOLD = re.compile(r"(?<![^\s\[(])\*\*[^*\s][^*\n]{0,200}+(?<! )\*\*(?![\w*])")


class _Span(NamedTuple):
    """A part of the source, and the text that stands for it."""

    start: int
    end: int
    text: str = ""
    kind: Literal["inline", "code", "pre", "comment", "quote"] = "inline"


class _Element(NamedTuple):
    name: str
    details: Any
    start: int
    end: int
    code: str


def markdown_blocks(text: str) -> list[Block]:
    return [block for block in _Post(text).blocks() if block.text]


class _Post:
    def __init__(self, source: str) -> None:
        self._source = source.replace("\r\n", "\n").replace("\r", "\n").replace("\0", "\ufffd")
        has_markup = any(map(source.__contains__, _SIGNS_OF_MARKUP))
        self._set_apart, self._inline = _markup_in(self._source) if has_markup else ([], [])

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

    def _preformatted(self, pre: _Span) -> list[Block]:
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


def _markup_in(source: str) -> tuple[list[_Span], list[_Span]]:
    """The blocks that are no paragraphs, and the markup within the others, each in order."""
    blocks: list[_Span] = []
    inline: list[_Span] = []
    done = restarts = 0
    elements = _elements(source, 0)
    while element := next(elements, None):
        if element.start >= done and (block := _block_span(element, source, done)):
            blocks.append(block)
            done = block.end
            if restarts < _MOST_RESTARTS and _is_misread(block, element, source):
                elements, restarts = _elements(source, done), restarts + 1
        else:
            inline += _inline_spans(element, source)
    return blocks, sorted(inline)


def _elements(source: str, offset: int) -> Iterator[_Element]:
    """What the parser finds from some offset on."""
    events: Iterator[tuple[Any, Any]] = events_with_range(_masked(source[offset:]))
    for event, where in events:
        if isinstance(event, str) or "Text" in event or "End" in event:
            continue
        found = event.get("Start", event)
        name, details = (found, None) if isinstance(found, str) else found.popitem()
        if name in _ELEMENTS_READ:
            code = "".join(_code_lines(events, source, offset)) if name == "CodeBlock" else ""
            yield _Element(name, details, offset + where["start"], offset + where["end"], code)


def _masked(source: str) -> str:
    """What the parser gets to see: a byte for each character, so that its offsets are ours."""
    masked = _OTHER_TAG.sub("?", source.encode("ascii", "replace").decode())
    masked = _DEEP_MARGIN.sub(lambda margin: f"{margin[0][:-1]}?", f"\n{masked}")[1:]
    masked = _SPACE_AFTER_FENCE.sub(lambda fence: fence[0].replace("\t", " "), masked)
    return masked.replace("\\", "?")  # in a paste it escapes nothing


def _code_lines(events: Iterator[tuple[Any, Any]], source: str, offset: int) -> Iterator[str]:
    for event, where in events:
        if "End" in event:
            return
        # What is left of a tab has no place in the source.
        yield source[offset + where["start"] : offset + where["end"]] or event["Text"]


def _block_span(element: _Element, source: str, done: int) -> _Span | None:
    name, details, start, end, code = element
    if name in ("HtmlBlock", "InlineHtml"):
        return _pre_span(source, start) or (
            _comment_span(source, start) if name == "HtmlBlock" else None
        )
    if name not in ("BlockQuote", "CodeBlock"):
        return None
    line_start = max(source.rfind("\n", done, start) + 1, done)
    if name == "BlockQuote":
        return _Span(line_start, end, kind="quote")
    if details == "Indented":  # unless it is a diff's `-     line`, which is no list item
        return _Span(line_start, end, code, "code") if source[line_start] in " \t" else None
    opening = source[start : _line_end(source, start)]
    if opening.startswith("```") and not opening.startswith("````"):
        code, end = _loosely_fenced(source, start + len(opening) + 1, end) or (code, end)
    if not _LANGUAGE.fullmatch(opening):  # the paste starts on the fence's own line
        code = f"{opening.lstrip(opening[0])}\n{code}"
    return _Span(line_start, end, code, "code")


def _loosely_fenced(source: str, start: int, parsed_end: int) -> tuple[str, int] | None:
    """People do not indent a paste to match its list item, and close it on its own last line."""
    fence = source.find("```", start)
    if fence < 0:
        return None
    end = _line_end(source, fence)
    closing = source[source.rfind("\n", 0, fence) + 1 : end]
    is_outside_item = fence >= parsed_end and closing.strip() == "```"
    if is_outside_item or (closing.count("```") == 1 and _ENDS_IN_FENCE.search(closing)):
        return source[start:fence], end
    return None


def _pre_span(source: str, start: int) -> _Span | None:
    if not (opening := _PRE.match(source, start)):
        return None
    end = source.find("</pre>", start)
    if end < 0:
        return _Span(start, len(source), source[opening.end() :], "pre")
    return _Span(start, end + len("</pre>"), source[opening.end() : end], "pre")


def _comment_span(source: str, start: int) -> _Span | None:
    """An issue template's instructions. Of a comment that never ends, the words are kept."""
    if source.startswith("</pre>", start):  # it closes nothing, and would swallow a fence below
        return _Span(start, start + len("</pre>"), kind="comment")
    if not source.startswith("<!--", start):
        return None
    end = source.find("-->", start)
    return _Span(start, start + len("<!--") if end < 0 else end + len("-->"), kind="comment")


def _is_misread(block: _Span, element: _Element, source: str) -> bool:
    """Whether the parser took a block to end at some other word."""
    first, last = sorted((block.end, element.end))
    return bool(source[first:last].strip())


def _inline_spans(element: _Element, source: str) -> list[_Span]:
    name, details, start, end, _ = element
    if name == "Code":  # in which a tag is text
        return [_Span(start, end, source[start:end])]
    if name == "Strong" and (bold := _BOLD.match(source, start)) and bold.end() == end:
        return [_Span(start, start + 2), _Span(end - 2, end)]
    if name == "Heading" and (mark := _HEADING_MARK.match(source, start)):
        return [_Span(*mark.span())]
    if name == "InlineHtml" and details.startswith("<!--"):
        return [_Span(start, end)]
    if name not in ("Link", "Image") or details["link_type"] != "Inline":
        return []
    if not _ADDRESS.match(details["dest_url"]):
        return []
    if name == "Image":
        return [_Span(start, end)]
    return [_Span(start, start + 1), _Span(source.rfind("](", start, end), end)]


def _line_end(source: str, position: int) -> int:
    end = source.find("\n", position)
    return len(source) if end < 0 else end
