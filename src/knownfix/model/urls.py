"""One identity for the many addresses of a thread."""

import re
from urllib.parse import unquote

GITHUB_PREFIX = "github:"
# What others are given for a file's name or a message id: it tells threads apart, and no more.
OPAQUE_SCHEME = "opaque:"
SECTION_SCHEME = "docs:"  # begins the key of a section of documentation
# In a Discourse topic's path, /t/SLUG/ID/POST, the slug may be missing and is never a number.
SLUG = r"[^/]*[^/\d][^/]*"

_GITHUB = re.compile(r"([^/]+/[^/]+/[^/]+)/(?:issues|pull|discussions)/(\d+)(?:/.*)?")
_DISCOURSE = re.compile(rf"(.+?)/t/(?:{SLUG}/)?(\d+)(?:[/.].*)?")
_QUESTION = re.compile(r"([^/]+)/(?:(a)|q|questions)/(\d+)(?:/.*)?")
_HASH = "[A-Z2-7]{32}"
_HYPERKITTY = re.compile(rf"(.+/list/[^/]+)/(?:message|thread)/({_HASH})")
_CURRENT_VERSION = re.compile(r"/(?:latest|stable)(?=/)")
_PAGE_ENDING = re.compile(r"(?:/index)?(?:\.html?|\.md|\.rst)?/?$")


def is_web_address(text: str) -> bool:
    return text[:8].lower().startswith(("http://", "https://"))


def is_github_shorthand(text: str) -> bool:
    """Whether it is written as `github:owner/repo`."""
    return text.lower().startswith(GITHUB_PREFIX)


def without_slug(url: str) -> str:
    """A post's address in a form that outlasts the renaming of its Discourse topic."""
    return re.sub(rf"/t/{SLUG}/(?=\d)", "/t/", url, count=1)


def section_key(url: str) -> str:
    """The key of the section of documentation at this address, however the site spells it."""
    page, _, anchor = unquote(url).lower().partition("://")[2].partition("#")
    page = _PAGE_ENDING.sub("", page.removeprefix("www.").partition("?")[0])
    return f"{SECTION_SCHEME}{_CURRENT_VERSION.sub('', f'{page}/')}#{anchor}"


def thread_key(url: str) -> str:
    """The key of the thread at this address, whichever of its posts or pages it names."""
    if not is_web_address(url):
        return url
    place = url.split("://", 1)[1].partition("#")[0].removeprefix("www.")
    path = place.partition("?")[0].rstrip("/")
    if issue := _GITHUB.fullmatch(path):
        # Issues, pull requests and discussions share one sequence of numbers.
        return f"{issue[1].lower()}#{issue[2]}"
    if topic := _DISCOURSE.fullmatch(path):
        return f"{topic[1].lower()}/t/{topic[2]}"
    if post := _QUESTION.fullmatch(path):  # Stack Exchange, where an answer has its own page
        return f"{post[1].lower()}/{post[2] or 'q'}/{post[3]}"
    if mail := _HYPERKITTY.fullmatch(path.replace("%40", "@")):
        # A thread goes by the hash of its first message, and an anchor names a later one.
        anchor = url.partition("#")[2].upper()
        return f"{mail[1]}/message/{anchor if re.fullmatch(_HASH, anchor) else mail[2]}"
    return place.rstrip("/")
