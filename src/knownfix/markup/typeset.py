"""Other people's text as HTML. All of it is escaped; the only tags are those added here."""

import re
from collections.abc import Collection
from itertools import groupby

from markupsafe import Markup, escape

from knownfix.markup.notes import as_html
from knownfix.markup.text import urls_in
from knownfix.model.urls import is_web_address

# Control characters, and those that reverse the direction of text: a command must read as it runs.
_UNSEEN = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_CODE_OR_ADDRESS = re.compile(r"(`[^`\n]{1,500}`|https?://[^\s`]{1,2000})")
_WORD = re.compile(r"\w+")


def verbatim(text: str) -> Markup:
    return escape(_UNSEEN.sub("", text))


def shortened(text: str, length: int) -> str:
    """The text on one line, cut to a length."""
    line = " ".join(text[: length * 20].split())
    return line if len(line) <= length else line[: length - 1].rstrip() + "…"


def outward_link(url: str, label: str = "") -> Markup:
    """A link if the address is on the web. Any other, such as a file's name, stays text."""
    if not is_web_address(url):
        return verbatim(label or url)
    link = Markup('<a href="{}" rel="nofollow ugc noreferrer">{}</a>')
    return link.format(url, verbatim(label or url))


def prose(text: str, errors: Collection[str] = ()) -> Markup:
    """A paragraph with its inline code and addresses, and its error lines marked."""
    return Markup("\n").join(_marked(line, _inline(line), errors) for line in text.split("\n"))


def code(text: str, errors: Collection[str] = ()) -> Markup:
    """Verbatim text with its error lines marked."""
    lines = text.strip("\n").split("\n")
    return Markup("\n").join(_marked(line, verbatim(line), errors) for line in lines)


def markdown(note: str) -> Markup:
    return Markup(as_html(_UNSEEN.sub("", note)))


def highlighted(line: str, terms: Collection[str], asked: str = "") -> Markup:
    """A line with the words marked that it shares with the search terms or the asked error."""
    return _with_words_marked(line, _words(" ".join([*terms, asked])))


def contrasted(line: str, signature: str) -> Markup:
    """A line with the words marked that its signature leaves out."""
    return _with_words_marked(line, _words(line) - _words(signature))


def _words(text: str) -> set[str]:
    return {word.lower() for word in _WORD.findall(text)}


def _with_words_marked(line: str, words: Collection[str]) -> Markup:
    """Neighbouring words share one mark, with whatever stands between them."""
    pieces, position = [], 0
    for is_marked, neighbours in groupby(_WORD.finditer(line), lambda w: w[0].lower() in words):
        if is_marked:
            run = list(neighbours)
            start, end = run[0].start(), run[-1].end()
            marked = Markup("<mark>{}</mark>").format(verbatim(line[start:end]))
            pieces += [verbatim(line[position:start]), marked]
            position = end
    return Markup().join([*pieces, verbatim(line[position:])])


def _marked(line: str, html: Markup, errors: Collection[str]) -> Markup:
    is_error = any(error in line for error in errors)
    return Markup('<mark class="error-line">{}</mark>').format(html) if is_error else html


def _inline(line: str) -> Markup:
    pieces = _CODE_OR_ADDRESS.split(line)
    return Markup().join(
        _code_or_address(piece) if place % 2 else verbatim(piece)
        for place, piece in enumerate(pieces)
    )


def _code_or_address(piece: str) -> Markup:
    if piece.startswith("`"):
        return Markup("<code>{}</code>").format(verbatim(piece[1:-1]))
    url = next(filter(piece.startswith, urls_in(piece)), "")
    return outward_link(url) + verbatim(piece[len(url) :])
