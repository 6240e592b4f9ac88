"""Writing a post anew from its blocks, when its markup cannot be edited in place."""

from collections.abc import Iterable
from dataclasses import replace
from html import escape

from knownfix.model.thread import Block, Post

_ELEMENTS = {
    "prose": "<p>{}</p>",
    "code": "<pre>{}</pre>",
    "quote": '<aside class="quote">{}</aside>',
}


def rewritten(post: Post, blocks: Iterable[Block]) -> Post:
    """The post with nothing but these blocks. HTML is the markup that reads back the same."""
    return replace(post, body="\n".join(map(_element, blocks)), markup="html")


def _element(block: Block) -> str:
    links = "".join(f'<a href="{escape(url)}"></a>' for url in block.links)
    return _ELEMENTS[block.kind].format(escape(block.text, quote=False) + links)
