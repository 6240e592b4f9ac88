"""A post's blocks of prose, code and quotation, whatever its markup."""

from collections.abc import Callable
from functools import cache

from knownfix.model.thread import Block, Markup, Post


def blocks_of(post: Post) -> list[Block]:
    """The post as plain text. Prose keeps its line breaks, and `backticks` around inline code."""
    return _reader(post.markup)(post.body)


@cache
def _reader(markup: Markup) -> Callable[[str], list[Block]]:
    """Each is imported on first use, as a small update mostly needs only one."""
    match markup:
        case "html":
            from knownfix.markup.html import html_blocks

            return html_blocks
        case "mail":
            from knownfix.markup.mail import mail_blocks

            return mail_blocks
        case "markdown":
            from knownfix.markup.markdown import markdown_blocks

            return markdown_blocks
        case "text":
            from knownfix.markup.text import text_blocks

            return text_blocks
