"""Which list a mail belongs to, and where that list's archive shows it."""

import base64
import hashlib
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import PurePath
from urllib.parse import unquote

from knownfix.model.urls import is_web_address
from knownfix.sources.document import Document
from knownfix.sources.mail.headers import Headers, subject_tag

HYPERKITTY_LIST = re.compile(r"(.+?/list/([^/@?]+?)(?:@|%40)([^/?#]+))(?:[/?#].*)?")
# The folder or file of one period: 2024, 05, 2024-May, 2024q2, Week-of-Mon-20240506, dev-202405.
PERIOD = re.compile(r"\d+|\d{4}(?:q\d|-\w+)|Week-of-Mon-\d{8}|.+-(?:19|20)\d{4}")

_SUFFIXES = re.compile(r"(?:\.(?:txt|mbox|mbx|eml|html?|tar|zip|t?gz|xz|bz2))+$", re.IGNORECASE)
_PAGE = re.compile(r"\.(?:html?|eml)$", re.IGNORECASE)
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
        is_front_page = is_web_address(archive) and not names_one_message(archive)
        url = self.url or (archive if is_front_page else "")
        if named:
            return MailingList(_name(*named.groups()), url, self.tag)
        return replace(self, url=url)


def names_one_message(archive: str) -> bool:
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
        return MailingList(_name(archive[2], archive[3]), f"{archive[1]}/")
    scheme, _, rest = re.split(r"[?#]", url)[0].rstrip("/").partition("://")
    host, *path = rest.split("/")
    while path and (_PAGE.search(path[-1]) or _is_period(path[-1])):
        path.pop()
    name = _list_folder([unquote(part) for part in path])
    front = "/".join([f"{scheme}://{host}", *path])
    is_file = path and _SUFFIXES.search(path[-1])
    return MailingList(_name(name, host) if name else host, front if is_file else f"{front}/")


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
        name = ("" if _PAGE.search(file) else _list_folder([file])) or folder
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


def _name(name: str, host: str) -> str:
    name = name.lower()
    return f"{name}.{host.lower().partition(':')[0]}" if name in _COMMON_NAMES else name
