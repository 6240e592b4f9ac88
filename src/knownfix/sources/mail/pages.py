"""Read a message's page from a MHonArc or pipermail archive, and turn HTML into plain mail."""

import html
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import takewhile
from pathlib import PurePath
from urllib.parse import quote, unquote

from bs4 import BeautifulSoup, Tag
from bs4.element import NavigableString, PageElement

from knownfix.markup.charset import decode_page
from knownfix.model.urls import is_web_address
from knownfix.sources.document import Document, Items, PassedOver, Problem, head_of
from knownfix.sources.mail.message import (
    PERIOD,
    Headers,
    Mail,
    as_thread,
    bare_subject,
    list_at,
    list_of,
    names_a_list,
    site_of,
    subject_tag,
)

_MHONARC_MARKS = ("<!-- mhonarc v", "<!--x-subject:", "<!--x-message-id:", "<!--x-head-end-->")
_HEAD_COMMENT = re.compile(r"<!--X-([\w-]{1,40}): ?([^<]*(?:<(?!!--)[^<]*)*?) ?-->")

_ARTICLE_START, _ARTICLE_END = "<!--beginarticle-->", "<!--endarticle-->"
_HEAD_LINK = re.compile(r'<link rel="index"\s+href="[^"]*"\s*/?>\s*<link rel="made"', re.IGNORECASE)
_LIST_INFO = re.compile(r'"(https?://[^/"]+)[^"]{0,200}/listinfo/([\w.-]+)/?"')
ARTICLE = re.compile(r"\d+\.html")
_QUOTED_LINE = re.compile(r"^ *>", re.MULTILINE)

# The notes that browsers and HTTrack leave in a page that they save.
_SAVED_FROM = re.compile(r"<!-- saved from url=\(\d+\)(https?://\S+) -->")
_MIRRORED_FROM = re.compile(r"<!-- Mirrored from (\S+) by HTTrack")
_MESSAGE_PAGE = re.compile(r"(?:msg)?\d+\.html?", re.IGNORECASE)

_CUT_OFF = "the page is cut off before the end of its message"

DEEPEST_QUOTE = 10

_UNSEEN = {"head", "script", "style", "title"}
_PARAGRAPHS = {"blockquote", "h1", "h2", "h3", "h4", "hr", "ol", "p", "table", "ul"}
_LINES = {"dd", "div", "dt", "li", "pre", "tr", *_PARAGRAPHS}
_SPACES = re.compile(r"[ \t\r\n]+")


def recognises(head: str) -> bool:
    return _is_mhonarc_page(head) or is_pipermail_page(head)


def read(document: Document) -> Items:
    is_mhonarc = _is_mhonarc_page(head_of(document.content))
    return _read_mhonarc_page(document) if is_mhonarc else read_pipermail_page(document)


def _is_mhonarc_page(head: str) -> bool:
    head = head.lower()
    return head.lstrip().startswith("<") and any(mark in head for mark in _MHONARC_MARKS)


def _read_mhonarc_page(document: Document) -> Items:
    page = decode_page(document.content)
    if mail := mhonarc_mail(page, _page_address(page, document)):
        mailing_list = list_at(mail.page) if mail.page else list_of(document)
        yield as_thread(mail, mailing_list.named_by(mail.headers))
    elif "<!--X-Head-End-->" in page:
        yield Problem(document.name, _CUT_OFF)
    else:
        yield PassedOver(document.name)


def mhonarc_mail(page: str, url: str) -> Mail | None:
    """The mail on a page, or None if it has none: an index, or a check for robots."""
    body = between(page, "<!--X-Body-of-Message-->", "<!--X-Body-of-Message-End-->")
    if body is None:
        return None
    # Parsers leave comments as they are, with every "-" written "&#45;".
    comments = [
        (name.lower(), html.unescape(value))
        for name, value in _HEAD_COMMENT.findall(page.partition("<!--X-Head-End-->")[0])
    ]
    hidden, shown = dict(comments), _mhonarc_headers(page)
    headers = {
        **shown,
        **{name: hidden[name] for name in ("subject", "message-id") if hidden.get(name)},
    }
    if references := [f"<{value}>" for name, value in comments if name == "reference"]:
        headers |= {"references": " ".join(references), "in-reply-to": ""}
    return Mail(headers, html_as_mail(body), url, received=hidden.get("date", ""))


def _mhonarc_headers(page: str) -> Headers:
    head = between(page, "<!--X-Head-of-Message-->", "<!--X-Head-of-Message-End-->") or ""
    soup = BeautifulSoup(f"<body>{head}", "lxml")
    for magnifier in soup.select('a[href*="msgid-search"]'):  # Debian's, inside the ids
        if "@" not in magnifier.get_text():
            magnifier.clear()
    fields = (item.get_text().partition(":") for item in soup.find_all(["li", "tr"], limit=100))
    return {name.strip().lower(): " ".join(value.split()) for name, _, value in fields}


def is_pipermail_page(head: str) -> bool:
    return head.lstrip().startswith("<") and (
        _ARTICLE_START in head or bool(_HEAD_LINK.search(head))
    )


def read_pipermail_page(document: Document) -> Items:
    page = decode_page(document.content)
    article = between(page, _ARTICLE_START, _ARTICLE_END)
    if article is None:
        yield (
            Problem(document.name, _CUT_OFF)
            if _ARTICLE_START in page
            else PassedOver(document.name)
        )
        return
    head = BeautifulSoup(f"<html>{page.partition(_ARTICLE_START)[0]}", "lxml")
    front_page = _front_page(page.rpartition(_ARTICLE_END)[2])
    mail = Mail(
        _pipermail_headers(head), html_as_mail(article), _page_address(page, document, front_page)
    )
    subject = mail.headers["subject"]
    mailing_list = list_of(document, [subject])
    if archive := front_page or mail.page:
        mailing_list = replace(list_at(archive), tag=mailing_list.tag)
    thread = as_thread(mail, mailing_list)
    pages = [PurePath(document.name).name, _page_answered(head, mail)]
    aliases = [f"article:{mailing_list.name}/{name}" for name in pages if ARTICLE.fullmatch(name)]
    yield replace(thread, aliases=(*thread.aliases, *aliases))


def _front_page(footer: str) -> str:
    """Where Mailman keeps the archive of the list that a page's footer names."""
    info = _LIST_INFO.search(footer)
    return f"{info[1]}/pipermail/{info[2]}/" if info else ""


def _pipermail_headers(head: BeautifulSoup) -> Headers:
    fields = (field.partition("=") for field in re.split("[?&]", _link_target(head, "made")))
    reply = {name.lower(): unquote(value) for name, _, value in fields}
    # The link for replying holds this message's id. Before Mailman put "Re:" into that link, it
    # held the parent's.
    id_header = "message-id" if reply.get("subject", "").lower()[:3] == "re:" else "in-reply-to"
    return {
        "subject": _text(head.h1),
        "from": _text(head.b),
        "date": _text(head.i),
        id_header: reply.get("in-reply-to", ""),
    }


def _page_answered(head: BeautifulSoup, mail: Mail) -> str:
    """The page before this one in thread order, if this one replies within the same subject.

    A page does not name its parent, so nothing else joins pages that come without their text.
    """
    previous = _link_target(head, "previous")
    link = head.find("a", href=previous)
    if not isinstance(link, Tag) or not _QUOTED_LINE.search(mail.body):
        return ""
    tag = subject_tag(mail.headers["subject"])
    same = bare_subject(_text(link), tag) == bare_subject(mail.headers["subject"], tag)
    return previous if same else ""


def _link_target(head: BeautifulSoup, relation: str) -> str:
    link = head.select_one(f'link[rel="{relation}" i]')
    return str(link.get("href", "")) if link else ""


def _text(tag: Tag | None) -> str:
    return " ".join(tag.get_text().split()) if tag else ""


def between(page: str, start: str, end: str) -> str | None:
    inside, closed, _ = page.partition(start)[2].rpartition(end)
    return inside if closed else None


def _page_address(page: str, document: Document, front_page: str = "") -> str:
    """Where a saved page came from, or "" if neither it nor `--site` says."""
    # A page that was saved under another name has no address that follows from it.
    has_own_name = _MESSAGE_PAGE.fullmatch(PurePath(document.name).name)
    if (site := site_of(document)) and (has_own_name or site.endswith(".html")):
        return _file_address(site, document.name)
    if saved := _SAVED_FROM.search(page):
        return saved[1]
    if mirrored := _MIRRORED_FROM.search(page):
        return f"https://{mirrored[1]}"
    is_in_place = front_page and has_own_name and _periods(document.name)
    return _file_address(front_page, document.name) if is_in_place else ""


def _file_address(site: str, path: str) -> str:
    """The address of a file, given that of its list, of its own folder or of itself."""
    if site.endswith(".html"):
        return site
    periods, file = _periods(path), PurePath(path).name
    folder = list_at(site).url if periods else site
    if periods and not names_a_list(site):  # the host of many lists, each copied to its folder
        periods = list(PurePath(path).parent.parts[-len(periods) - 1 :])
    return "/".join([folder.rstrip("/"), *map(quote, [*periods, file])])


def _periods(path: str) -> list[str]:
    """The folders for the year and month that a file lies in."""
    return [*takewhile(PERIOD.fullmatch, reversed(PurePath(path).parent.parts))][::-1]


def html_as_mail(html: str) -> str:
    writer = _MailWriter()
    for node, opening in _walk(BeautifulSoup(f"<body>{html}", "lxml")):
        if isinstance(node, Tag):
            writer.tag(node, opening)
        elif type(node) is NavigableString:  # not a comment or a doctype
            writer.text(node)
    return writer.finish()


def _walk(root: Tag) -> Iterator[tuple[PageElement, bool]]:
    """Each node as it opens and each tag again as it closes, at any depth."""
    stack: list[tuple[PageElement, bool]] = [(root, True)]
    while stack:
        node, opening = stack.pop()
        yield node, opening
        if opening and isinstance(node, Tag) and node.name not in _UNSEEN:
            stack.append((node, False))
            stack.extend((child, True) for child in reversed(node.contents))


class _MailWriter:
    def __init__(self) -> None:
        self._lines: list[str] = []
        self._line: list[str] = []
        self._open = {"blockquote": 0, "pre": 0}

    def tag(self, tag: Tag, opening: bool) -> None:
        if (tag.name == "br" and opening) or (tag.name in _LINES and self._line):
            self._end_line()
        if tag.name in _PARAGRAPHS and self._lines and self._lines[-1].strip("> "):
            self._end_line()
        if tag.name in self._open:
            self._open[tag.name] += 1 if opening else -1
        elif tag.name in ("td", "th"):
            self.text(" ")
        elif tag.name == "a" and not opening:
            self._link(tag)

    def text(self, text: str) -> None:
        if not self._open["pre"]:
            text = _SPACES.sub(" ", text)
            text = text if self._line else text.lstrip(" ")
        for index, line in enumerate(text.split("\n")):
            if index:
                self._end_line()
            if line:
                self._line.append(line)

    def finish(self) -> str:
        return "\n".join([*self._lines, "".join(self._line)]).replace("\xa0", " ").strip("\n")

    def _link(self, link: Tag) -> None:
        """Keep an address that the link's words hide. Archives link mail addresses, too."""
        url, words = str(link.get("href", "")), self._line[-1] if self._line else ""
        if is_web_address(url) and words and not self._open["pre"] and words.strip() not in url:
            self.text(f" <{url}>")

    def _end_line(self) -> None:
        self._lines.append(
            "> " * min(self._open["blockquote"], DEEPEST_QUOTE) + "".join(self._line)
        )
        self._line = []
