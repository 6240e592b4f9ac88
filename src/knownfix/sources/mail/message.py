"""One mail, from whichever format, as a piece of a thread."""

import hashlib
from dataclasses import dataclass

from knownfix.model.thread import Post, Source, Thread
from knownfix.model.urls import is_web_address
from knownfix.sources.fields import clean
from knownfix.sources.mail.headers import (
    Headers,
    ancestor_ids,
    bare_subject,
    message_ids,
    sender_name,
    sent_at,
)
from knownfix.sources.mail.lists import MailingList, names_one_message


@dataclass(frozen=True, slots=True)
class Mail:
    headers: Headers
    body: str
    page: str = ""  # its address in an archive
    received: str = ""  # when the archive got it, for a mail whose own date is unreadable

    @property
    def id(self) -> str:
        """Its Message-ID, else one made from its content, the same each time it is read."""
        if ids := message_ids(self.headers.get("message-id", "")):
            return ids[0]
        written = [self.headers.get(name, "") for name in ("from", "date", "subject")]
        content = " ".join([*written, *self.body.split()])
        return hashlib.sha256(content.encode(errors="replace")).hexdigest()[:32]


def as_thread(mail: Mail, mailing_list: MailingList) -> Thread:
    """A one-post piece, which the store joins to the others that share one of its ids."""
    key = _key(mail.id)
    ancestors = [other for id_ in ancestor_ids(mail.headers) if (other := _key(id_)) != key]
    post = Post(
        key=key,
        number=1,
        url=clean(_page(mail, mailing_list)) or key,
        body=clean(mail.body).lstrip("\n").rstrip(),
        markup="mail",
        author=clean(sender_name(mail.headers.get("from", ""))),
        role="bot" if mail.headers.get("auto-submitted", "no").lower() != "no" else "member",
        created_at=sent_at(mail.headers.get("date", "")) or sent_at(mail.received),
        reply_to=ancestors[-1] if ancestors else "",
    )
    subject = bare_subject(mail.headers.get("subject", ""), mailing_list.name, mailing_list.tag)
    return Thread(
        key=key,
        source=Source(
            clean(mailing_list.name),
            "mail",
            mailing_list.url,
            has_local_name=mailing_list.has_local_name,
        ),
        url=post.url,
        title=clean(subject) or "(no subject)",
        posts=(post,),
        updated_at=post.created_at,
        partial=True,
        aliases=(key, *ancestors),
    )


def _key(message_id: str) -> str:
    return f"mid:{clean(message_id)}"


def _page(mail: Mail, mailing_list: MailingList) -> str:
    archived_at, archive = (
        "".join(mail.headers.get(name, "").split()).strip("<>")
        for name in ("archived-at", "list-archive")
    )
    stated = (mail.page, archived_at, archive if names_one_message(archive) else "")
    known = (url for url in stated if is_web_address(url))
    return next(known, "") or mailing_list.page_of(mail.id)
