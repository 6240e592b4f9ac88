"""What the saved pages of list archives have in common."""

import re
from itertools import takewhile
from pathlib import PurePath
from urllib.parse import quote

from knownfix.sources.document import Document
from knownfix.sources.mail.lists import PERIOD, list_at, names_a_list, site_of

# The notes that browsers and HTTrack leave in a page that they save.
_SAVED_FROM = re.compile(r"<!-- saved from url=\(\d+\)(https?://\S+) -->")
_MIRRORED_FROM = re.compile(r"<!-- Mirrored from (\S+) by HTTrack")
_MESSAGE_PAGE = re.compile(r"(?:msg)?\d+\.html?", re.IGNORECASE)

CUT_OFF = "the page is cut off before the end of its message"


def between(page: str, start: str, end: str) -> str | None:
    inside, closed, _ = page.partition(start)[2].rpartition(end)
    return inside if closed else None


def page_address(page: str, document: Document, front_page: str = "") -> str:
    """Where a saved page came from, or "" if neither it nor `--site` says."""
    # A page that was saved under another name has no address that follows from it.
    has_own_name = _MESSAGE_PAGE.fullmatch(PurePath(document.name).name)
    if (site := site_of(document)) and (has_own_name or site.endswith(".html")):
        return _under(site, document.name)
    if saved := _SAVED_FROM.search(page):
        return saved[1]
    if mirrored := _MIRRORED_FROM.search(page):
        return f"https://{mirrored[1]}"
    is_in_place = front_page and has_own_name and _periods(document.name)
    return _under(front_page, document.name) if is_in_place else ""


def _under(site: str, path: str) -> str:
    """The address of a file, given that of its list, of its own folder or of itself."""
    if site.endswith(".html"):
        return site
    periods, file = _periods(path), PurePath(path).name
    folder = list_at(site).url if periods else site
    if periods and not names_a_list(site):  # the host of many lists, each copied to its folder
        periods = list(PurePath(path).parent.parts[-len(periods) - 1 :])
    return "/".join([folder.rstrip("/"), *map(quote, [*periods, file])])


def _periods(path: str) -> list[str]:
    """The folders for the year and month that a file lies in."""
    return [*takewhile(PERIOD.fullmatch, reversed(PurePath(path).parent.parts))][::-1]
