"""The one entry to this package: a post's blocks, whatever its markup."""

from collections.abc import Callable

from knownfix.markup.html import html_blocks
from knownfix.markup.mail import mail_blocks
from knownfix.markup.markdown import markdown_blocks
from knownfix.markup.text import text_blocks
from knownfix.model.thread import Block, Markup, Post

_READERS: dict[Markup, Callable[[str], list[Block]]] = {
    "html": html_blocks,
    "mail": mail_blocks,
    "markdown": markdown_blocks,
    "text": text_blocks,
}


def blocks_of(post: Post) -> list[Block]:
    """The post as plain text. Prose keeps its line breaks, and `backticks` around inline code."""
    return _READERS[post.markup](post.body)
