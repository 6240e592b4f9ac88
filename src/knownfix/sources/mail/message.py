"""One mail as a piece of a thread: what its headers say, and which list it belongs to."""

import base64
import hashlib
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from email.errors import HeaderParseError
from email.header import decode_header
from email.utils import parsedate_to_datetime
from pathlib import PurePath
from urllib.parse import unquote

from knownfix.markup.charset import decode
from knownfix.model.dates import ZONES, utc
from knownfix.model.thread import Post, Source, Thread
from knownfix.model.urls import is_web_address
from knownfix.sources.document import Document
from knownfix.sources.fields import clean

# By lower-case name, unfolded, with encoded words still encoded.
Headers = Mapping[str, str]

_LONGEST_TEXT = 2_000
_ENCODED_WORDS = re.compile(r"(?:=\?[^?\s]+\?[bq]\?[^?]*\?=(?:\s+(?==\?))?)+", re.IGNORECASE)
_BRACKETED = re.compile(r"<([^<>]+)>")
_REPLY_MARK = re.compile(r"\s*(?:re|aw|sv|antw|odp|res|回复|答复)(?:\[\d+\])?\s*[:：]\s*", re.I)
_SUBJECT_TAG = re.compile(r"\s*\[([A-Za-z][\w.+-]*)\]\s*")
_NAME_FIRST = re.compile(r"(.*?)<([^<>]*)>\s*")
_NAME_LAST = re.compile(r"([^(]*)\((.*)\)\s*")
# Archives hide the "@": "x at y.org", "x en y.org", "x @end|ng |rom y@org".
_HOST = re.compile(r" @end\S+ \Srom .*|(?<=\S)@.*| (?:at|en|em|à|a|bei|op|chez) \S+\.\w+$")
# The standard library knows only the American names, and takes the others for UTC.
_OFFSETS = {name: f"{hours:+03}00" for name, hours in ZONES.items()}

HYPERKITTY_LIST = re.compile(r"(.+?/list/([^/@?]+?)(?:@|%40)([^/?#]+))(?:[/?#].*)?")
# The folder or file of one period: 2024, 05, 2024-May, 2024q2, Week-of-Mon-20240506, dev-202405.
PERIOD = re.compile(r"\d+|\d{4}(?:q\d|-\w+)|Week-of-Mon-\d{8}|.+-(?:19|20)\d{4}")

_SUFFIXES = re.compile(r"(?:\.(?:txt|mbox|mbx|eml|html?|tar|zip|t?gz|xz|bz2))+$", re.IGNORECASE)
_PAGE_SUFFIX = re.compile(r"\.(?:html?|eml)$", re.IGNORECASE)
_LIST_ID = re.compile(r"(?:.*<)?([\w+-]+)\.([\w.-]+)>?")
_LIST_ADDRESS = re.compile(r"[<\s]*(?:mailto:)?([\w.+-]+)@([\w.-]+)")
_NOT_A_NAME = {
    "", "..", "archive", "archives", "cur", "html", "mail-archive", "mbox", "messages", "msgs",
    "new", "pipermail",
}  # fmt: skip
_NOT_A_LIST_TAG = {
    "", "ann", "announce", "bug", "ext", "external", "fwd", "help", "ot", "patch", "question",
    "rfc", "solved",
}  # fmt: skip
# Every project has lists of these names, so they need their host to tell them apart.
_COMMON_NAMES = {"announce", "dev", "devel", "discuss", "general", "help", "user", "users"}


@dataclass(frozen=True, slots=True)
class Mail:
    headers: Headers
    body: str
    page: str = ""  # its address in an archive
    received: str = ""  # when the archive got it, for a mail whose own date is unreadable

    @property
    def id(self) -> str:
        """Its Message-ID, else one made from its content, the same each time it is read."""
        if ids := _message_ids(self.headers.get("message-id", "")):
            return ids[0]
        written = [self.headers.get(name, "") for name in ("from", "date", "subject")]
        content = " ".join([*written, *self.body.split()])
        return hashlib.sha256(content.encode(errors="replace")).hexdigest()[:32]


@dataclass(frozen=True, slots=True)
class MailingList:
    name: str
    url: str = ""
    tag: str = ""  # what it puts in brackets before each subject
    has_local_name: bool = False  # that of a file or a folder

    def page_of(self, message_id: str) -> str:
        """A message's page, if the archive is HyperKitty's, where it follows from the id."""
        if archive := HYPERKITTY_LIST.fullmatch(self.url):
            digest = hashlib.sha1(message_id.encode(errors="replace"), usedforsecurity=False)
            return f"{archive[1]}/message/{base64.b32encode(digest.digest()).decode()}/"
        return ""

    def named_by(self, headers: Headers) -> "MailingList":
        """This list, corrected by what one of its mails says of it."""
        address = headers.get("list-post") or headers.get("x-mailing-list", "")
        named = _LIST_ADDRESS.match(address) or _LIST_ID.fullmatch(headers.get("list-id", ""))
        archive = headers.get("list-archive", "").strip("<>")
        is_front_page = is_web_address(archive) and not _names_one_message(archive)
        url = self.url or (archive if is_front_page else "")
        if named:
            return MailingList(_list_name(*named.groups()), url, self.tag)
        return replace(self, url=url)


def as_thread(mail: Mail, mailing_list: MailingList) -> Thread:
    """A one-post piece, which the store joins to the others that share one of its ids."""
    key = _key(mail.id)
    ancestors = [other for id_ in _ancestor_ids(mail.headers) if (other := _key(id_)) != key]
    post = Post(
        key=key,
        number=1,
        url=clean(_page_url(mail, mailing_list)) or key,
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


def _page_url(mail: Mail, mailing_list: MailingList) -> str:
    archived_at, archive = (
        "".join(mail.headers.get(name, "").split()).strip("<>")
        for name in ("archived-at", "list-archive")
    )
    stated = (mail.page, archived_at, archive if _names_one_message(archive) else "")
    known = (url for url in stated if is_web_address(url))
    return next(known, "") or mailing_list.page_of(mail.id)


def decoded_header(value: str) -> str:
    """A header as its writer typed it."""
    return " ".join(_ENCODED_WORDS.sub(_decoded_words, value[:_LONGEST_TEXT]).split())


def _decoded_words(words: re.Match[str]) -> str:
    try:
        pieces = decode_header(words[0])
    except (HeaderParseError, ValueError):
        return words[0]
    return "".join(
        piece if isinstance(piece, str) else decode(piece, charset) for piece, charset in pieces
    )


def _message_ids(value: str) -> list[str]:
    """The ids in a header, without brackets. Some senders leave the brackets out."""
    if "=?" in value:
        value = _ENCODED_WORDS.sub(_decoded_words, value)
    if bracketed := _BRACKETED.findall(value):
        return [id_ for written in bracketed if (id_ := "".join(written.split()))]
    words = value.split()
    return words if len(words) == 1 or all("@" in word for word in words) else []


def _ancestor_ids(headers: Headers) -> list[str]:
    """The ids of the messages that this one follows, oldest first, its parent last."""
    parent = _message_ids(headers.get("in-reply-to", ""))
    ids = _message_ids(headers.get("references", ""))
    # Old clients wrote "In-Reply-To: <address> date", which would join all replies to a person.
    people = " ".join(headers.get(name, "") for name in ("from", "to", "cc"))
    addresses = set(re.split(r"[\s<>,]+", people))
    newest_first = dict.fromkeys(reversed(ids + parent))
    return [id_ for id_ in reversed(newest_first) if id_ not in addresses]


def sender_name(value: str) -> str:
    """The name in a From header, else the part of the address that stands for one."""
    address, name = decoded_header(value), ""
    if written := _NAME_FIRST.fullmatch(address):
        name, address = written.groups()
    elif written := _NAME_LAST.fullmatch(address):
        address, name = written.groups()
    name = re.sub(r" via \S+$", "", name.strip('" ')).replace("\\", "").strip("\"' ")
    return _HOST.sub("", name or address.strip()).strip("\"'<(@ ")


def sent_at(value: str) -> str:
    """A mail's date in UTC, or "" if it cannot be read."""
    words = [_OFFSETS.get(word, word) for word in value[:_LONGEST_TEXT].split()]
    try:
        return utc(parsedate_to_datetime(" ".join(words)))
    except (ValueError, OverflowError, IndexError):
        return utc(value)


def subject_tag(subject: str) -> str:
    """The word in brackets that a list puts before every subject, in lower case."""
    tag = _SUBJECT_TAG.match(bare_subject(subject))
    return tag[1].lower() if tag else ""


def bare_subject(subject: str, *list_tags: str) -> str:
    """A subject without the reply marks and the list's own tags before it."""
    subject = decoded_header(subject)
    while True:
        tag = _SUBJECT_TAG.match(subject)
        prefix = tag if tag and tag[1].lower() in list_tags else _REPLY_MARK.match(subject)
        if not prefix:
            return subject
        subject = subject[prefix.end() :]


def _names_one_message(archive: str) -> bool:
    """Debian's List-Archive header leads to the mail itself, not to the list."""
    return "/msgid-search/" in archive


def site_of(document: Document) -> str:
    """What `--site` gave, which people also type without its `https://`."""
    site = (document.site or "").strip()
    return site if is_web_address(site) or not site else f"https://{site}"


def names_a_list(site: str) -> bool:
    """A bare host does not: it has many lists, or is the forum that other files are from."""
    return "/" in site.partition("://")[2].rstrip("/")


def list_at(url: str) -> MailingList:
    """The list whose archive, or a period or a file of it, is at this address."""
    if archive := HYPERKITTY_LIST.fullmatch(url):
        return MailingList(_list_name(archive[2], archive[3]), f"{archive[1]}/")
    scheme, _, rest = re.split(r"[?#]", url)[0].rstrip("/").partition("://")
    host, *path = rest.split("/")
    while path and (_PAGE_SUFFIX.search(path[-1]) or _is_period(path[-1])):
        path.pop()
    name = _list_folder([unquote(part) for part in path])
    front = "/".join([f"{scheme}://{host}", *path])
    is_file = path and _SUFFIXES.search(path[-1])
    return MailingList(_list_name(name, host) if name else host, front if is_file else f"{front}/")


def list_of(document: Document, subjects: Sequence[str] = ()) -> MailingList:
    """The list that a file is from, by `--site`, else by its subjects' tag, else by its path."""
    tag = shared_tag(subjects)
    if names_a_list(site := site_of(document)):
        return replace(list_at(site), tag=tag)
    *folders, file = PurePath(document.name).parts or [""]
    folder = _list_folder(folders)
    if tag:
        name = folder if _abbreviates(tag, folder) else tag
    else:
        name = ("" if _PAGE_SUFFIX.search(file) else _list_folder([file])) or folder
    is_local = name != tag and not _is_in_footer(name, document)
    return MailingList(name or "mail", tag=tag, has_local_name=is_local)


def _is_in_footer(name: str, document: Document) -> bool:
    """Whether the mails themselves call their list so."""
    footer = "{0} mailing list|/listinfo/{0}".format(re.escape(name))
    return bool(re.search(footer.encode(), document.content, re.IGNORECASE))


def _list_folder(path: Sequence[str]) -> str:
    names = (_stem(part).strip("/").lower() for part in reversed(path) if not _is_period(part))
    return next((name for name in names if name not in _NOT_A_NAME), "")


def _is_period(part: str) -> bool:
    return bool(PERIOD.fullmatch(_stem(part)))


def _stem(file_name: str) -> str:
    return _SUFFIXES.sub("", file_name[:255])


def shared_tag(subjects: Sequence[str]) -> str:
    for tag, count in Counter(map(subject_tag, subjects)).most_common(1):
        if count > len(subjects) / 2 and tag not in _NOT_A_LIST_TAG:
            return tag
    return ""


def _abbreviates(tag: str, name: str) -> bool:
    """Whether the tag is the name with letters left out, as "Bld-dev" is of "build-devel"."""
    letters = iter(name)
    return tag[0] == name[:1] and all(letter in letters for letter in tag)


def _list_name(name: str, host: str) -> str:
    name = name.lower()
    return f"{name}.{host.lower().partition(':')[0]}" if name in _COMMON_NAMES else name
