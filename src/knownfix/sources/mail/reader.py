"""Read files of mail, with their MIME parts: an mbox, pipermail's text of a month, or an .eml."""

import codecs
import re
from collections.abc import Iterator
from email.message import Message
from email.parser import BytesParser
from email.policy import Compat32
from itertools import groupby
from typing import NamedTuple, cast

from asn1crypto.cms import ContentInfo  # type: ignore[import-untyped]

from knownfix.markup.charset import decode
from knownfix.markup.mail import attachment_heading
from knownfix.model.urls import is_web_address
from knownfix.sources.document import Document, Items, Problem
from knownfix.sources.mail.message import Headers, Mail, as_thread, decoded_header, list_of
from knownfix.sources.mail.pages import html_as_mail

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

LONGEST_ATTACHMENT = 1_000_000
DEEPEST_NESTING = 50
_LONGEST_PARAMETERS = 2_000

# Many clients send every attachment as application/octet-stream.
_TEXT_FILE = re.compile(r"\.(?:log|txt|out|err|rout|fail|diff|patch|trace)$", re.IGNORECASE)
_NOT_WORDS = {"text/calendar", "text/vcard", "text/x-vcard", "text/rfc822-headers"}
_WRAPPED_TYPES = {"application/pkcs7-mime", "application/x-pkcs7-mime", "multipart/encrypted"}
_OBJECT_ID_TAG = "\x06"  # of ASN.1, and in no written text
_QUOTE_MARKS = re.compile(r"(>*) ?(.*)", re.DOTALL)


class _Entry(NamedTuple):
    start: int
    received: str
    content: bytes


class UnreadableMailError(ValueError):
    """A mail that cannot be parsed. The error's text gives the reason."""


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
            yield _parse_mail(entry.content, entry.received)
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


class _ShortParameters(Compat32):
    """The library's time to split a header's parameters grows with the square of their number."""

    def header_source_parse(self, sourcelines: list[str]) -> tuple[str, str]:
        name, value = super().header_source_parse(sourcelines)
        return name, value[:_LONGEST_PARAMETERS] if name.lower().startswith("content-") else value


def _parse_mail(content: bytes, received: str) -> Mail:
    try:
        message = BytesParser(policy=_POLICY).parsebytes(content)
        body = "\n\n".join(_texts(message, depth=0))
    except RecursionError:
        raise UnreadableMailError(f"its parts are nested over {DEEPEST_NESTING} deep") from None
    except (TypeError, ValueError):  # how the library meets a boundary that makes no sense
        raise UnreadableMailError("its Content-Type header is broken") from None
    if not body.strip() and any(map(_is_wrapped, message.walk())):
        raise UnreadableMailError("it is encrypted, or its S/MIME wrapping is damaged")
    return Mail(_headers(message), body, received=received)


def _headers(message: Message) -> Headers:
    headers: dict[str, str] = {}
    charset = _parameter(message, "charset")
    for name, value in message.raw_items():
        text = (
            value if value.isascii() else decode(value.encode("ascii", "surrogateescape"), charset)
        )
        headers.setdefault(name.lower(), " ".join(text.split()))
    return headers


def _texts(part: Message, depth: int) -> Iterator[str]:
    if depth > DEEPEST_NESTING:
        raise RecursionError
    children = cast(list[Message], part.get_payload()) if part.is_multipart() else []
    if _is_wrapped(part):
        if signed := _signed_content(part):
            yield from _texts(BytesParser(policy=_POLICY).parsebytes(signed), depth + 1)
    elif not children:
        yield from _leaf_texts(part)
    elif part.get_content_subtype() == "alternative":
        # The plain version comes first, but is sometimes left empty.
        ranked = sorted(children, key=lambda child: child.get_content_type() != "text/plain")
        versions = ("\n\n".join(_texts(child, depth + 1)) for child in ranked)
        yield next((version for version in versions if version.strip()), "")
    elif part.get_content_type() == "message/rfc822":
        forwarded = "\n\n".join(text for child in children for text in _texts(child, depth + 1))
        yield "\n".join(f"> {line}" for line in forwarded.splitlines())
    else:
        texts = (text for child in children for text in _texts(child, depth + 1))
        # HyperKitty exports S/MIME twice: as an attachment, and its raw bytes as the text.
        is_doubled = any(map(_is_wrapped, children))
        yield from (text for text in texts if not (is_doubled and _OBJECT_ID_TAG in text))


def _is_wrapped(part: Message) -> bool:
    return (
        part.get_content_type() in _WRAPPED_TYPES or _parameter(part, "name").lower() == "smime.p7m"
    )


def _signed_content(part: Message) -> bytes:
    """What S/MIME's opaque signing wraps. The signature is not checked."""
    try:
        wrapping = ContentInfo.load(part.get_payload(decode=True))
        content = wrapping["content"]["encap_content_info"]["content"].native
    except (LookupError, TypeError, ValueError):  # encrypted, or damaged
        return b""
    return content if isinstance(content, bytes) else b""


def _leaf_texts(part: Message) -> Iterator[str]:
    kind = part.get_content_type()
    name = decoded_header(_parameter(part, "filename") or _parameter(part, "name"))
    # A multipart that has no parts lost its boundary, and holds the text itself.
    is_text = kind.startswith(("text/", "multipart/")) and kind not in _NOT_WORDS
    if not (is_text or _TEXT_FILE.search(name)):
        return
    content = part.get_payload(decode=True)
    text = decode(content, _parameter(part, "charset")) if isinstance(content, bytes) else ""
    text = text.replace("\r\n", "\n")
    if kind == "text/html":
        yield html_as_mail(text)
    elif name or part.get_content_disposition() == "attachment":
        yield f"{attachment_heading(name)}\n{_shortened(text)}"
    elif _parameter(part, "format").lower() == "flowed":
        yield _unflowed(text, delete_space=_parameter(part, "delsp").lower() == "yes")
    else:
        yield text


def _parameter(part: Message, name: str) -> str:
    header = "content-disposition" if name == "filename" else "content-type"
    try:
        value = part.get_param(name, "", header)
    except (TypeError, ValueError):  # a parameter in pieces that are numbered wrongly
        return ""
    if isinstance(value, tuple):
        charset, _, written = value
        return decode(written.encode("latin-1", "replace"), charset)
    return value


def _shortened(log: str) -> str:
    """The end of a long log, which is where it fails."""
    return log if len(log) <= LONGEST_ATTACHMENT else log[-LONGEST_ATTACHMENT:].partition("\n")[2]


def _unflowed(text: str, *, delete_space: bool) -> str:
    """Undo format=flowed (RFC 3676), where a line that ends in a space goes on in the next."""
    lines = (found.groups() for line in text.split("\n") if (found := _QUOTE_MARKS.match(line)))
    whole = []
    for marks, same_depth in groupby(lines, key=lambda line: line[0]):
        pieces = (_with_line_end(words, delete_space) for _, words in same_depth)
        joined = "".join(pieces).removesuffix("\n").split("\n")
        whole += [f"{marks} {line}" if marks else line for line in joined]
    return "\n".join(whole)


def _with_line_end(words: str, delete_space: bool) -> str:
    if not words.endswith(" ") or words.isspace() or words == "-- ":
        return f"{words}\n"
    return words[:-1] if delete_space else words


_POLICY = _ShortParameters()
