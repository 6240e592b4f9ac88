"""Read a forum page or a mail that a person copied as text, perhaps with its address on top."""

import re
import textwrap
import unicodedata
from bisect import bisect
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from hashlib import sha256
from pathlib import PurePath
from typing import NamedTuple

from knownfix.exceptions import InputError
from knownfix.markup.blocks import blocks_of
from knownfix.markup.charset import decode
from knownfix.model.dates import utc
from knownfix.model.thread import Post, Source, Thread
from knownfix.model.urls import SLUG, thread_key
from knownfix.sources.discourse.reader import forum_at
from knownfix.sources.document import Document, Items, PassedOver
from knownfix.sources.fields import clean
from knownfix.sources.github.fields import page_at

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

_LinesByNumber = dict[int, list[int]]

_BYLINE = re.compile(r"\s*(?P<author>[^\s·•][^·•]{0,80}?)\s[·•]\s(?P<date>[^·•]{2,50})")
_POST_NUMBER = re.compile(r"(?<=[\dm])(?: #\d+|(?<=m) \d+|(?<=:\d\d) \d+)$")
# Dates all the same, but relative, without a day or year, in an unknown order or language.
_VAGUE_DATE = re.compile(
    r"(?:\d+|an?) ?\w+ ago|\d+[mhd]|yesterday|today"
    r"|(?:jan|feb|ma[ry]|apr|ju[nl]|aug|sep|oct|nov|dec)[a-z]{0,6}\.? ['’]?\d+(?:,? \d{4})?"
    r"|\d\d?[./-]\d\d?[./-]\d{2,4}\b.{0,12}|\d\d?\.? (?:de )?[^\W\d]+\.?,? (?:de )?\d{4}\b.{0,12}"
)
_BARE_NUMBER = re.compile(r"\s*#?([1-9][0-9]{0,4})")
_MAX_LINES_ABOVE = 40  # a title, its category and tags, and perhaps the site's menu
_MAX_DELETED_IN_A_ROW = 3

_ATTRIBUTION = re.compile(r"(?:wrote|writes|said|écrit ?|schrieb[^:\n]{0,80}|escribió):\s{1,4}>")
_ATTACHMENT_NOTICE = re.compile(r"^Attachment:\s+\S.{0,200}\nDescription:.*\n?", re.MULTILINE)
_BEFORE_QUOTE_MARKS = re.compile(r" (?=>++(?: |$))")
_SIGNATURE = re.compile(r" -- (?=(?:(?! -- )[^\n]){1,200}\Z)")
_SENTENCE_END = re.compile(r"[.?!:)] (?=[A-Z])")
_WRAPPED_WIDTH = 80


class _PostHeading(NamedTuple):
    line: int
    number: int
    author: str = ""
    created_at: str = ""


def recognises(head: str) -> bool:
    if head.count("\0") > _STRAY_NULS:
        return False
    address, text = _split_address(head)
    if text.lstrip().startswith(("<", "http://", "https://")):
        return False
    return bool((address and text.strip()) or _find_headings(_lines(text)) or _is_copied_mail(text))


def read(document: Document) -> Items:
    if len(document.content) > MAX_BYTES:
        raise InputError(f"larger than {MAX_BYTES // 10**6} MB, which no copied page is")
    address, text = _split_address(decode(document.content))
    file_name = PurePath(document.name).name
    source, url = _place_of(address) if address else (_UNKNOWN_SITE, file_name)
    lines = _lines(text)
    headings = _find_headings(lines)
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
    lines: list[str], headings: list[_PostHeading], url: str
) -> tuple[list[str], tuple[Post, ...]]:
    """The lines above the first post, and the posts."""
    authors = {heading.author for heading in headings}
    ends = [*(heading.line for heading in headings[1:]), len(lines)]
    posts = tuple(
        _forum_post(heading, "\n".join(lines[heading.line + 1 : end]).strip("\n"), url, authors)
        for heading, end in zip(headings, ends, strict=True)
    )
    return [line.strip() for line in lines[: headings[0].line] if line], posts


def _forum_post(heading: _PostHeading, text: str, url: str, authors: set[str]) -> Post:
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
    if _is_copied_mail(body):
        post = replace(post, body=_restore_lines(body), markup="mail")
    return above, (post,)


def _find_headings(lines: list[str]) -> list[_PostHeading]:
    """The line that heads each post: `name · date`, or else a bare number."""
    for layout in (_bylines, _rising_numbers):
        headings = layout(lines)
        if headings and sum(map(bool, lines[: headings[0].line])) <= _MAX_LINES_ABOVE:
            return headings
    return []


def byline_date(written: str) -> str | None:
    """The time, `""` if it cannot be known from the text, or None if that is no date at all."""
    words = " ".join(written.lower().split())
    return utc(_POST_NUMBER.sub("", words)) or ("" if _VAGUE_DATE.fullmatch(words) else None)


def _bylines(lines: list[str]) -> list[_PostHeading]:
    headings: list[_PostHeading] = []
    for index, line in enumerate(lines):
        byline = _BYLINE.fullmatch(line) if len(line) < 150 else None
        if byline and (created_at := byline_date(byline["date"])) is not None:
            headings.append(
                _PostHeading(index, len(headings) + 1, byline["author"].strip(), created_at)
            )
    return headings


def _rising_numbers(lines: list[str]) -> list[_PostHeading]:
    """Lists and program output have bare numbers too, but not set apart and in sequence."""
    first = next((index for index, line in enumerate(lines) if _number_on(line) == 1), None)
    if not first or not any(lines[:first]):
        return []
    spaced = first + 1 < len(lines) and not lines[first + 1]
    set_apart: _LinesByNumber = defaultdict(list)
    crowded: _LinesByNumber = defaultdict(list)
    for index in range(first + 1, len(lines) - 1):
        above, number, below = lines[index - 1], _number_on(lines[index]), lines[index + 1]
        if number and not (spaced and below) and not _number_on(above):
            # The blank line above a heading is lost when a list ends the post before it.
            (crowded if above else set_apart)[number].append(index)
    headings = [_PostHeading(first, 1)]
    while following := _next_heading(headings[-1], set_apart, crowded):
        headings.append(following)
    # With no blank lines to go by, it takes a longer sequence to tell a thread from a log.
    return headings if spaced or len(headings) > 2 else []


def _next_heading(
    last: _PostHeading, set_apart: _LinesByNumber, crowded: _LinesByNumber
) -> _PostHeading | None:
    expected = last.number + 1
    after_a_gap = [(expected + gap, set_apart) for gap in range(1, _MAX_DELETED_IN_A_ROW + 1)]
    for number, candidates in [(expected, set_apart), (expected, crowded), *after_a_gap]:
        found = candidates.get(number, [])
        later = bisect(found, last.line + 1)
        if later < len(found):
            return _PostHeading(found[later], number)
    return None


def _number_on(line: str) -> int:
    number = _BARE_NUMBER.fullmatch(line)
    return int(number[1]) if number else 0


def _is_copied_mail(text: str) -> bool:
    return bool(_ATTRIBUTION.search(text) or _ATTACHMENT_NOTICE.search(text))


def _restore_lines(text: str) -> str:
    """The mail's body, with each quoted line and the author's own words on lines of their own."""
    body = _ATTACHMENT_NOTICE.sub("", text).strip()
    if "\n>" in body:  # it kept its lines
        return body
    body = _BEFORE_QUOTE_MARKS.sub("\n", _SIGNATURE.sub("\n-- \n", body))
    return "\n".join(_split_from_reply(line) for line in body.split("\n"))


def _split_from_reply(line: str) -> str:
    """A quoted line too long for a mail has run on into the reply, most likely at a full stop."""
    words = line.lstrip(">")
    if words == line or len(words) <= _WRAPPED_WIDTH + 20:
        return line
    ends = [end.end() for end in _SENTENCE_END.finditer(line, 0, _WRAPPED_WIDTH + 2)]
    cut = ends[-1] if ends else line.rfind(" ", 0, _WRAPPED_WIDTH)
    return f"{line[:cut].rstrip()}\n\n{line[cut:].lstrip()}"
