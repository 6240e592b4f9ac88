"""A message's page in a MHonArc archive, such as Debian's."""

import html
import re

from bs4 import BeautifulSoup

from knownfix.markup.decoding import decode_page
from knownfix.sources.document import Document, Items, PassedOver, Problem
from knownfix.sources.mail.flattening import flatten
from knownfix.sources.mail.headers import Headers
from knownfix.sources.mail.lists import list_at, list_of
from knownfix.sources.mail.message import Mail, as_thread
from knownfix.sources.mail.pages import CUT_OFF, between, page_address

_MARKS = ("<!-- mhonarc v", "<!--x-subject:", "<!--x-message-id:", "<!--x-head-end-->")
_HEAD_COMMENT = re.compile(r"<!--X-([\w-]{1,40}): ?([^<]*(?:<(?!!--)[^<]*)*?) ?-->")


def recognises(head: str) -> bool:
    head = head.lower()
    return head.lstrip().startswith("<") and any(mark in head for mark in _MARKS)


def read(document: Document) -> Items:
    page = decode_page(document.content)
    if mail := read_page(page, page_address(page, document)):
        mailing_list = list_at(mail.page) if mail.page else list_of(document)
        yield as_thread(mail, mailing_list.named_by(mail.headers))
    elif "<!--X-Head-End-->" in page:
        yield Problem(document.name, CUT_OFF)
    else:
        yield PassedOver(document.name)


def read_page(page: str, url: str) -> Mail | None:
    """The mail on a page, or None if it has none: an index, or a check for robots."""
    body = between(page, "<!--X-Body-of-Message-->", "<!--X-Body-of-Message-End-->")
    if body is None:
        return None
    # Parsers leave comments as they are, with every "-" written "&#45;".
    comments = [
        (name.lower(), html.unescape(value))
        for name, value in _HEAD_COMMENT.findall(page.partition("<!--X-Head-End-->")[0])
    ]
    hidden, shown = dict(comments), _shown_headers(page)
    headers = {
        **shown,
        **{name: hidden[name] for name in ("subject", "message-id") if hidden.get(name)},
    }
    if references := [f"<{value}>" for name, value in comments if name == "reference"]:
        headers |= {"references": " ".join(references), "in-reply-to": ""}
    return Mail(headers, flatten(body), url, received=hidden.get("date", ""))


def _shown_headers(page: str) -> Headers:
    head = between(page, "<!--X-Head-of-Message-->", "<!--X-Head-of-Message-End-->") or ""
    soup = BeautifulSoup(f"<body>{head}", "lxml")
    for magnifier in soup.select('a[href*="msgid-search"]'):  # Debian's, inside the ids
        if "@" not in magnifier.get_text():
            magnifier.clear()
    fields = (item.get_text().partition(":") for item in soup.find_all(["li", "tr"], limit=100))
    return {name.strip().lower(): " ".join(value.split()) for name, _, value in fields}
