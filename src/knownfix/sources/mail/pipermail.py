"""A message's page in a pipermail (Mailman 2) archive."""

import re
from dataclasses import replace
from pathlib import PurePath
from urllib.parse import unquote

from bs4 import BeautifulSoup, Tag

from knownfix.markup.decoding import decode_page
from knownfix.sources.document import Document, Items, PassedOver, Problem
from knownfix.sources.mail.flattening import flatten
from knownfix.sources.mail.headers import Headers, bare_subject, subject_tag
from knownfix.sources.mail.lists import list_at, list_of
from knownfix.sources.mail.message import Mail, as_thread
from knownfix.sources.mail.pages import CUT_OFF, between, page_address

_START, _END = "<!--beginarticle-->", "<!--endarticle-->"
_HEAD_LINK = re.compile(r'<link rel="index"\s+href="[^"]*"\s*/?>\s*<link rel="made"', re.IGNORECASE)
_LIST_INFO = re.compile(r'"(https?://[^/"]+)[^"]{0,200}/listinfo/([\w.-]+)/?"')
ARTICLE = re.compile(r"\d+\.html")
_QUOTED_LINE = re.compile(r"^ *>", re.MULTILINE)


def recognises(head: str) -> bool:
    return head.lstrip().startswith("<") and (_START in head or bool(_HEAD_LINK.search(head)))


def read(document: Document) -> Items:
    page = decode_page(document.content)
    article = between(page, _START, _END)
    if article is None:
        yield Problem(document.name, CUT_OFF) if _START in page else PassedOver(document.name)
        return
    head = BeautifulSoup(f"<html>{page.partition(_START)[0]}", "lxml")
    front_page = _front_page(page.rpartition(_END)[2])
    mail = Mail(_headers(head), flatten(article), page_address(page, document, front_page))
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


def _headers(head: BeautifulSoup) -> Headers:
    fields = (field.partition("=") for field in re.split("[?&]", _target(head, "made")))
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
    previous = _target(head, "previous")
    link = head.find("a", href=previous)
    if not isinstance(link, Tag) or not _QUOTED_LINE.search(mail.body):
        return ""
    tag = subject_tag(mail.headers["subject"])
    same = bare_subject(_text(link), tag) == bare_subject(mail.headers["subject"], tag)
    return previous if same else ""


def _target(head: BeautifulSoup, relation: str) -> str:
    link = head.select_one(f'link[rel="{relation}" i]')
    return str(link.get("href", "")) if link else ""


def _text(tag: Tag | None) -> str:
    return " ".join(tag.get_text().split()) if tag else ""
