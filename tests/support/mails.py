"""Mails, and the files and pages in which archives keep them."""

import base64
import html
from dataclasses import dataclass, field, replace
from datetime import datetime
from email.utils import format_datetime
from urllib.parse import quote

from asn1crypto.cms import ContentInfo

from knownfix.model.thread import Thread, group_copies
from knownfix.sources.document import Document, head_of
from knownfix.sources.files import format_of
from knownfix.store.merge import merge


@dataclass
class Letter:
    name: str
    day: str = "2024-05-06"
    parent: str = ""
    subject: str = "Build fails"
    body: str = "It fails."
    author: str = "Asker"
    headers: dict = field(default_factory=dict)

    @property
    def id(self):
        return f"{self.name}@example.org"

    @property
    def moment(self):
        return datetime.fromisoformat(f"{self.day}T10:00:00+00:00")

    def as_eml(self, at="@"):
        headers = {
            "From": f"{self.author.lower()}{at}example.org ({self.author})",
            "Date": format_datetime(self.moment),
            "Subject": self.subject,
            "In-Reply-To": self.parent and f"<{self.parent}@example.org>",
            "Message-ID": f"<{self.id}>",
        } | self.headers
        return "".join(f"{k}: {v}\n" for k, v in headers.items() if v) + f"\n{self.body}\n"


def signed(letter):
    """The letter as S/MIME's opaque signing wraps it, though by no signer."""
    content = f"Content-Type: text/plain\r\n\r\n{letter.body}\r\n".encode()
    data = {
        "version": "v1",
        "digest_algorithms": [],
        "encap_content_info": {"content_type": "data", "content": content},
        "signer_infos": [],
    }
    wrapped = ContentInfo({"content_type": "signed_data", "content": data}).dump()
    headers = {
        "Content-Type": 'application/pkcs7-mime; smime-type=signed-data; name="smime.p7m"',
        "Content-Transfer-Encoding": "base64",
    }
    return replace(letter, body=base64.encodebytes(wrapped).decode(), headers=headers)


def mbox_of(*letters, at="@"):
    return "".join(
        f"From {letter.author.lower()}{at}example.org  {letter.moment.ctime()}\n{letter.as_eml(at)}\n"
        for letter in letters
    )


def pipermail_text(*letters):
    return mbox_of(*letters, at=" at ")


def mhonarc_page(letter, body=None, follow_ups=()):
    def comment(name, value):
        return f"<!--X-{name}: {html.escape(value, quote=False).replace('-', '&#45;')} -->\n"

    reference = comment("Reference", f"{letter.parent}@example.org") if letter.parent else ""
    links = "".join(f'<li><a href="{page}">Re</a></li>' for page in follow_ups)
    return f"""<!-- MHonArc v2.6.19 -->
{comment("Subject", letter.subject)}<!--X-From-R13: Oyre <nyreNrknzcyr.bet> -->
{comment("Date", format_datetime(letter.moment))}{comment("Message-Id", letter.id)}{reference}<!--X-Head-End-->
<!DOCTYPE html><html><body>
<!--X-Head-of-Message--><ul>
<li><em>From</em>: {letter.author} &lt;<a href="mailto:x%40example.org">x@example.org</a>&gt;</li>
<li><em>Date</em>: {format_datetime(letter.moment)}</li>
<li><em>Message-id</em>: &lt;<a href="/msgid-search/{letter.id}">[&#128270;]</a>&nbsp;{letter.id}&gt;</li>
</ul><!--X-Head-of-Message-End-->
<!--X-Body-of-Message-->
{body or f"<pre>{html.escape(letter.body)}</pre>"}
<!--X-Body-of-Message-End-->
<!--X-Follow-Ups--><ul>{links}</ul><!--X-Follow-Ups-End--><!--X-References--><!--X-References-End-->
</body></html>"""


def mhonarc_index(*pages):
    links = "".join(f'<li><a href="{page}">link</a></li>' for page in pages)
    return f"<!-- MHonArc v2.6.19 -->\n<html><body><ul>{links}</ul></body></html>"


def pipermail_page(letter, previous="", old=False):
    subject = html.escape(letter.subject)
    reply = quote(letter.subject if old else f"Re: {letter.subject}")
    named = f"{letter.parent}@example.org" if old else f"<{letter.id}>"
    return f"""<!DOCTYPE HTML PUBLIC "-//W3C//DTD HTML 4.01 Transitional//EN">
<HTML><HEAD><TITLE>{subject}</TITLE>
<LINK REL="Index" HREF="index.html" >
<LINK REL="made" HREF="mailto:builders%40example.org?Subject={reply}&In-Reply-To={quote(named)}">
<LINK REL="Previous" HREF="{previous}"></HEAD>
<BODY><H1>{subject}</H1><B>{letter.author}</B> <I>{letter.moment:%a %b %d 12:00:00 CEST %Y}</I>
<UL><LI>Previous message: <A HREF="{previous}">{subject}</A></UL>
<!--beginarticle-->
<PRE>{html.escape(letter.body)}
</PRE>
<!--endarticle-->
<a href="https://lists.example.org/mailman/listinfo/builders">More information</a></BODY></HTML>"""


def findings_in(content, name="builders.mbox", site=None):
    data = content if isinstance(content, bytes) else content.encode()
    return list(format_of(head_of(data)).read(Document(name, data, site)))


def joined(findings):
    pieces = [finding for finding in findings if isinstance(finding, Thread)]
    return [merge([], copies, current=False) for copies in group_copies(pieces)]


def names_in(thread):
    """The names of a thread's letters, in its order."""
    return [post.key.removeprefix("mid:").partition("@")[0] for post in thread.posts]
