"""A note, written again as Markdown that is safe to post, since it may come from another site.

Its lists, quotations, emphasis, code and links stay. Mentions, HTML, images and references to
issues become code.
"""

import re
from collections.abc import Iterator, Sequence
from textwrap import indent

from markdown_it import MarkdownIt
from markdown_it.token import Token

from knownfix.markup.output import code, fenced, link, phrase, quoted

# A link to one of these leaves a mark on it, as `#12` does.
_REFERENCE = re.compile(r"/(?:issues|pull|discussions|merge_requests|commit)/", re.IGNORECASE)
_MARKS = {"em": "*", "strong": "**", "s": "~~", "br": "\n"}


def postable(markdown: str) -> str:
    return "\n\n".join(_blocks(iter(MarkdownIt("js-default").parse(markdown))))


def _blocks(tokens: Iterator[Token]) -> list[str]:
    """Up to the end of the block that holds them."""
    blocks = []
    for token in tokens:
        if token.nesting < 0:
            break
        blocks.append(_block(token, _blocks(tokens) if token.nesting else []))
    return list(filter(None, blocks))


def _block(token: Token, inner: Sequence[str]) -> str:
    match token.tag:
        case "":
            return _inline(iter(token.children or ())).strip()
        case "code":
            return fenced(token.content.strip("\n"))
        case "blockquote":
            return quoted("\n\n".join(inner))
        case "li":
            marker = f"{token.info}. " if token.info else "- "
            return marker + indent("\n\n".join(inner), " " * len(marker)).lstrip()
        case "tr":  # in a table, a bar would end a code span
            return "- " + " · ".join(inner)
        case _:
            return "\n".join(inner)


def _inline(tokens: Iterator[Token]) -> str:
    """Up to the end of the link that holds them."""
    text = ""
    for token in tokens:
        if token.type == "link_close":
            break
        piece = _piece(token, tokens)
        # Side by side, these would make a longer fence or an image.
        text += " " * (text[-1:] + piece[:1] in ("``", "![")) + piece
    return text


def _piece(token: Token, rest: Iterator[Token]) -> str:
    match token.type:
        case "text":
            return phrase(token.content)
        case "code_inline":
            return code(token.content) or " "
        case "image":
            return code(f"{token.content} {token.attrs['src']}") or " "
        case "link_open":
            words, url = _inline(rest), str(token.attrs["href"])
            if not _REFERENCE.search(url):
                return link(words, url)
            return words if token.markup == "autolink" else f"{words} ({code(url)})"
        case _:
            return _MARKS[token.tag]
