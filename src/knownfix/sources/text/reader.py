"""A page as a person gets it by selecting all and copying, perhaps with its address on top."""

import re
import textwrap
import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from hashlib import sha256
from pathlib import PurePath

from knownfix.exceptions import InputError
from knownfix.markup.blocks import blocks_of
from knownfix.markup.decoding import decode
from knownfix.model.thread import Post, Source, Thread
from knownfix.model.urls import SLUG, thread_key
from knownfix.sources.discourse.reader import forum_at
from knownfix.sources.document import Document, Items, PassedOver
from knownfix.sources.fields import clean
from knownfix.sources.github.shapes import page_at
from knownfix.sources.text.flattened_mail import is_copied_mail, restore_lines
from knownfix.sources.text.layouts import PostHeading, find_headings

MAX_BYTES = 16_000_000

_STRAY_NULS = 10  # with more than these it is a binary file
_UNKNOWN_SITE = Source("copied text", "text")
_ADDRESS_LINE = re.compile(
    r"\s*+(?:(?:url|link|source): ?)?<?(?P<url>(?P<site>https?://[^\s/?#>]+)[^\s>]*+)>?[ \t]*\n",
    re.IGNORECASE,
)
_LONGEST_TITLE = 80
_TOPIC = re.compile(rf"(?P<site>[^?#]+?)/t/(?:{SLUG}/)?\d+")
_LIKES = re.compile(r"\n(\d{1,6}) Likes?\Z")
_PICTURE_CAPTION = re.compile(r"^(?:image\n)?.{0,200}\d×\d+ [\d.]+ [KM]B$", re.MULTILINE)
_QUOTATION = re.compile(r"^(?P<author>[^\s:]{1,60}):\n\n(?P<words>(?:.+\n?)+)", re.MULTILINE)


def recognises(head: str) -> bool:
    if head.count("\0") > _STRAY_NULS:
        return False
    address, text = _split_address(head)
    if text.lstrip().startswith(("<", "http://", "https://")):
        return False
    return bool((address and text.strip()) or find_headings(_lines(text)) or is_copied_mail(text))


def read(document: Document) -> Items:
    if len(document.content) > MAX_BYTES:
        raise InputError(f"larger than {MAX_BYTES // 10**6} MB, which no copied page is")
    address, text = _split_address(decode(document.content))
    file_name = PurePath(document.name).name
    source, url = _place_of(address) if address else (_UNKNOWN_SITE, file_name)
    lines = _lines(text)
    headings = find_headings(lines)
    above, posts = _forum_page(lines, headings, url) if headings else _single_post(lines, url)
    if not any(post.body for post in posts):
        yield PassedOver(document.name)
        return
    yield Thread(
        key=thread_key(url) if address else _content_key(text),
        source=source,
        url=url,
        title=above[0] if above else _first_words(posts),
        posts=posts,
        updated_at=max(post.created_at for post in posts),
        category=above[1] if len(above) > 1 else "",
        partial=source.kind == "discourse",  # a forum loads its posts only as one scrolls
    )


def _first_words(posts: Sequence[Post]) -> str:
    """A title for a page that has none. The file's name would differ from copy to copy."""
    own = (block.text for post in posts for block in blocks_of(post) if block.kind != "quote")
    text = next(own, posts[0].body)
    return textwrap.shorten(text[: 4 * _LONGEST_TITLE], _LONGEST_TITLE, placeholder=" …")


def _split_address(text: str) -> tuple[re.Match[str] | None, str]:
    text = clean(text).replace("\r", "\n").replace("\xa0", " ")
    address = _ADDRESS_LINE.match(text)
    return address, text[address.end() :] if address else text


def _lines(text: str) -> list[str]:
    return [line.rstrip() for line in text.split("\n")]


def _place_of(address: re.Match[str]) -> tuple[Source, str]:
    """The community, and the thread's own address rather than that of one of its posts."""
    if issue := page_at(address["url"]):
        return issue.source, issue.url
    if topic := _TOPIC.match(address["url"][:2000]):
        return forum_at(topic["site"]), topic[0]
    return replace(forum_at(address["site"]), kind="text"), address["url"].partition("#")[0]


def _content_key(text: str) -> str:
    words = unicodedata.normalize("NFC", " ".join(text.split()))
    return f"text:{sha256(words.encode()).hexdigest()[:20]}"


def _post_url(thread_url: str, number: int) -> str:
    is_topic = _TOPIC.fullmatch(thread_url[:2000])
    return f"{thread_url}/{number}" if is_topic else f"{thread_url}#post-{number}"


def _forum_page(
    lines: list[str], headings: list[PostHeading], url: str
) -> tuple[list[str], tuple[Post, ...]]:
    """The lines above the first post, and the posts."""
    authors = {heading.author for heading in headings}
    ends = [*(heading.line for heading in headings[1:]), len(lines)]
    posts = tuple(
        _forum_post(heading, "\n".join(lines[heading.line + 1 : end]).strip("\n"), url, authors)
        for heading, end in zip(headings, ends, strict=True)
    )
    return [line.strip() for line in lines[: headings[0].line] if line], posts


def _forum_post(heading: PostHeading, text: str, url: str, authors: set[str]) -> Post:
    likes = _LIKES.search(text)
    body = text[: likes.start()] if likes else text
    if "×" in body:
        body = _PICTURE_CAPTION.sub("", body)
    return Post(
        key=str(heading.number),
        number=heading.number,
        url=_post_url(url, heading.number),
        body=_mark_quotations(body, authors).strip("\n"),
        markup="text",
        author=heading.author,
        created_at=heading.created_at,
        likes=int(likes[1]) if likes else 0,
    )


def _mark_quotations(body: str, authors: set[str]) -> str:
    """All that is left of a forum's quotation box is `name:` above the quoted paragraph."""

    def marked(found: re.Match[str]) -> str:
        if found["author"] not in authors:
            return found[0]
        return "".join(f"> {line}" for line in found["words"].splitlines(keepends=True))

    return _QUOTATION.sub(marked, body)


def _single_post(lines: list[str], url: str) -> tuple[list[str], tuple[Post, ...]]:
    text = "\n".join(lines).strip()
    first, _, rest = text.partition("\n")
    titled = len(first) <= 200 and rest and not first.endswith((":", ",")) and " > " not in first
    above, body = ([first.removeprefix("Subject: ")], rest.strip("\n")) if titled else ([], text)
    post = Post(key="1", number=1, url=_post_url(url, 1), body=body, markup="text")
    if is_copied_mail(body):
        post = replace(post, body=restore_lines(body), markup="mail")
    return above, (post,)
