"""What the headers of a mail say, however old, scrambled or broken they are."""

import re
from collections.abc import Mapping
from email.errors import HeaderParseError
from email.header import decode_header
from email.utils import parsedate_to_datetime

from knownfix.markup.decoding import decode
from knownfix.model.dates import ZONES, utc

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


def readable(value: str) -> str:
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


def message_ids(value: str) -> list[str]:
    """The ids in a header, without brackets. Some senders leave the brackets out."""
    if "=?" in value:
        value = _ENCODED_WORDS.sub(_decoded_words, value)
    if bracketed := _BRACKETED.findall(value):
        return [id_ for written in bracketed if (id_ := "".join(written.split()))]
    words = value.split()
    return words if len(words) == 1 or all("@" in word for word in words) else []


def ancestor_ids(headers: Headers) -> list[str]:
    """The ids of the messages that this one follows, oldest first, its parent last."""
    parent = message_ids(headers.get("in-reply-to", ""))
    ids = message_ids(headers.get("references", ""))
    # Old clients wrote "In-Reply-To: <address> date", which would join all replies to a person.
    people = " ".join(headers.get(name, "") for name in ("from", "to", "cc"))
    addresses = set(re.split(r"[\s<>,]+", people))
    newest_first = dict.fromkeys(reversed(ids + parent))
    return [id_ for id_ in reversed(newest_first) if id_ not in addresses]


def sender_name(value: str) -> str:
    """The name in a From header, else the part of the address that stands for one."""
    address, name = readable(value), ""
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
    subject = readable(subject)
    while True:
        tag = _SUBJECT_TAG.match(subject)
        prefix = tag if tag and tag[1].lower() in list_tags else _REPLY_MARK.match(subject)
        if not prefix:
            return subject
        subject = subject[prefix.end() :]
