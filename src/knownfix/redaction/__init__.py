"""Take secrets and personal details out of text that is about to leave this machine."""

import os
import re
from bisect import bisect_left
from collections.abc import Iterable
from functools import lru_cache

from knownfix.model.prefilter import Prefilter
from knownfix.model.urls import SLUG
from knownfix.redaction.addresses import address_finders
from knownfix.redaction.labelled import label_finders
from knownfix.redaction.secrets import Span, login_finders, token_finders

TOKEN_REMOVED = "[token removed]"
ADDRESS_REMOVED = "[address removed]"

_SECRETS = [(finders(), TOKEN_REMOVED) for finders in (token_finders, login_finders, label_finders)]
# What is removed, in order: from any text, and from a list's archive.
_STAGES = {
    is_archive: [*_SECRETS, (address_finders(from_archive=is_archive), ADDRESS_REMOVED)]
    for is_archive in (False, True)
}
# Most texts have no secret at all.
_PREFILTER = Prefilter({one for stages in _STAGES.values() for found, _ in stages for one in found})

_MARKDOWN_ESCAPE = re.compile(r"\\(?=[_*#!+.-])")
_URL_LOGIN = re.compile(r"(?<=://)[^/?#]*@")
_TOPIC_SLUG = re.compile(rf"(?<=/t/){SLUG}(?=/\d)")
_QUESTION_SLUG = re.compile(r"(/questions/\d+)/[^/?#]+")
_LINKED_SLUG = re.compile(r"/t/(?P<slug>[\w%-]{1,300}+)(?=/\d)")
# What a slug makes of a key or a mail address.
_SECRET_IN_SLUG = re.compile(r"(?<![^-])(?=[a-z]*\d)[a-z\d]{20}|-\w+-(?:com|org|net|edu|gov)\b")


def redacted(text: str, *, from_archive: bool = False) -> str:
    """The text without secrets, people's mail addresses or this user's home directory.

    `from_archive` says that a list's archive may have put a word in place of every `@`.
    """
    if not text:
        return text
    text = _LINKED_SLUG.sub(_without_secret_slug, _without_home(text))
    shown, likely = _scanned(text)
    for finders, replacement in _STAGES[from_archive] if likely else ():
        if spans := [span for one in likely if one in finders for span in finders[one](shown)]:
            text = _cut(text, spans, replacement)
            shown, likely = _scanned(text)
    return text


def redacted_url(url: str, title: str = "") -> str:
    """The address of a thread or post, without a login or a slug that gives a secret away.

    A slug has lost the case and signs by which a secret is known, so pass the thread's title as
    it was read. The address still works: Discourse resolves `/t/-/ID`.
    """
    url = _URL_LOGIN.sub("", url, count=1)
    if _has_secret(title):
        url = _QUESTION_SLUG.sub(r"\1", _TOPIC_SLUG.sub("-", url))
    return _LINKED_SLUG.sub(_without_secret_slug, url)


@lru_cache(maxsize=2)  # each post of a thread asks, with its title and with none
def _has_secret(title: str) -> bool:
    return redacted(title) != title


def _without_secret_slug(link: re.Match[str]) -> str:
    return "/t/-" if _SECRET_IN_SLUG.search(link["slug"]) else link[0]


def _without_home(text: str) -> str:
    home = os.path.expanduser("~").rstrip(os.sep)  # noqa: PTH111 (pathlib raises if there is none)
    if home.count(os.sep) < 2 or home not in text:  # "/root" names nobody
        return text
    return re.sub(rf"{re.escape(home)}(?![\w-])", "~", text)


def _scanned(text: str) -> tuple[str, list[re.Pattern[str]]]:
    """The text as a reader sees it, without Markdown's escapes, and what may match in that."""
    shown = _MARKDOWN_ESCAPE.sub("", text)
    return shown, _PREFILTER.passed(shown)


def _cut(text: str, spans: Iterable[Span], replacement: str) -> str:
    """Replace these spans of the text as a reader sees it."""
    escapes = [found.start() - count for count, found in enumerate(_MARKDOWN_ESCAPE.finditer(text))]
    kept, position = [], 0
    for span in sorted(spans):
        start, end = (index + bisect_left(escapes, index) for index in span)
        if start >= position:
            kept += [text[position:start], replacement]
        position = max(position, end)
    return "".join([*kept, text[position:]])
