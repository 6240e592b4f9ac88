"""Files of mail: an mbox, pipermail's text of a month, or a single message (.eml)."""

import codecs
import re
from collections.abc import Iterator
from typing import NamedTuple

from knownfix.markup.decoding import decode
from knownfix.model.urls import is_web_address
from knownfix.sources.document import Document, Items, Problem
from knownfix.sources.mail.lists import list_of
from knownfix.sources.mail.message import Mail, as_thread
from knownfix.sources.mail.mime import UnreadableMailError, parse_mail

# Archives do not always escape a body's "From ", so a message starts only where the line ends
# in a date and headers follow.
_ENVELOPE = (
    r"^From [^\n]{0,300}?(\w{3},? +(?:\w{3} +\d\d?|\d\d? \w{3} \d{4}) +\d\d?:\d\d[^\n]{0,30})\n"
    r"(?=[\w-]+:)"
)
_ENVELOPE_BYTES = re.compile(_ENVELOPE.encode(), re.MULTILINE)
_ENVELOPE_TEXT = re.compile(_ENVELOPE, re.MULTILINE)
# `git format-patch` dates every patch so, and people paste patches into their mail.
_PATCH_DATE = b"Mon Sep 17 00:00:00 2001"
_SENDER_OR_ID = re.compile(rb"^(?:from|message-id):", re.IGNORECASE | re.MULTILINE)
_ESCAPED_FROM = re.compile(rb"^>(>*From )", re.MULTILINE)
_HEADER_NAME = re.compile(r"^([\w-]+):", re.MULTILINE)
_FIRST_HEADER = re.compile(_HEADER_NAME.pattern.encode(), re.MULTILINE)
_TRANSPORT = {"delivered-to", "message-id", "mime-version", "received", "return-path"}
_LINES_OF_PREAMBLE = 5


class _Entry(NamedTuple):
    start: int
    received: str
    content: bytes


def recognises(head: str) -> bool:
    head = head.replace("\r\n", "\n").replace("\r", "\n").lstrip()
    envelope = _ENVELOPE_TEXT.search(head)
    if envelope and head.count("\n", 0, envelope.start()) <= _LINES_OF_PREAMBLE:
        return True
    # What is left of a spoilt envelope may come first, but not a copied page's address or markup.
    return not is_web_address(head) and head[:1] not in "<{[" and _opens_as_mail(head)


def _opens_as_mail(head: str) -> bool:
    block = head.partition("\n\n")[0]
    names = {name.lower() for name in _HEADER_NAME.findall(block)}
    if not any(map(_HEADER_NAME.match, block.split("\n", 2)[:2])):
        return False
    return {"from", "date", "subject"} <= names or bool(len(names) > 1 and names & _TRANSPORT)


def read(document: Document) -> Items:
    mails = []
    for mail in read_mails(document):
        if isinstance(mail, Problem):
            yield mail
        else:
            mails.append(mail)
    mailing_list = list_of(document, [mail.headers.get("subject", "") for mail in mails])
    for mail in mails:
        yield as_thread(mail, mailing_list.named_by(mail.headers))


def read_mails(document: Document) -> Iterator[Mail | Problem]:
    content = _as_sent(document.content)
    line, counted_to = 1, 0
    for entry in _entries(content):
        line, counted_to = line + content.count(b"\n", counted_to, entry.start), entry.start
        try:
            yield parse_mail(entry.content, entry.received)
        except UnreadableMailError as error:
            yield Problem(f"{document.name}:{line}", f"this mail cannot be read: {error}")


def _as_sent(content: bytes) -> bytes:
    """Undo what an editor did to the file. It stays bytes, since each part has its own charset."""
    if content.startswith((codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        content = decode(content).encode()
    content = content.replace(b"\r\n", b"\n")
    return content if b"\n" in content else content.replace(b"\r", b"\n")


def _entries(content: bytes) -> Iterator[_Entry]:
    opening = content.lstrip()
    is_single = _FIRST_HEADER.match(opening) and _has_mail_headers(opening)
    envelopes = [] if is_single else _envelopes(content)
    starts = [*(envelope.start() for envelope in envelopes), len(content)]
    # Before the first envelope lies a single mail, a title, or a mail whose envelope is spoilt.
    bare = content[: starts[0]].lstrip()
    header = _FIRST_HEADER.search(bare)
    if header and (not envelopes or _has_mail_headers(bare)):
        yield _Entry(0, "", bare[header.start() :])
    for envelope, end in zip(envelopes, starts[1:], strict=True):
        message = _ESCAPED_FROM.sub(rb"\1", content[envelope.end() : end])
        yield _Entry(envelope.start(), decode(envelope[1]), message)


def _has_mail_headers(content: bytes) -> bool:
    return bool(_SENDER_OR_ID.search(content.partition(b"\n\n")[0]))


def _envelopes(content: bytes) -> list[re.Match[bytes]]:
    found = list(_ENVELOPE_BYTES.finditer(content))
    is_patch_series = _PATCH_DATE in content.lstrip().partition(b"\n")[0]
    ends = [envelope.start() for envelope in found[1:]] + [len(content)]
    return [
        envelope
        for envelope, end in zip(found, ends, strict=False)
        if _has_mail_headers(content[envelope.end() : end])
        and (envelope[1] != _PATCH_DATE or is_patch_series)
    ]
