"""Reading an archive's index pages: their links, and the periods that those stand for."""

import re
from contextlib import suppress
from datetime import date, timedelta
from typing import NamedTuple
from urllib.parse import urldefrag, urljoin

from bs4 import BeautifulSoup, Tag

from knownfix.http.response import Response
from knownfix.model.dates import END_OF_TIME

# An archive goes on filing mail under the period before the newest, when it comes late.
OPEN_PERIODS = 2

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_NAMED = re.compile(
    r"(?P<day>\d{8})|(?P<year>\d{4})(?:q(?P<quarter>[1-4])|[-/]?(?P<month>\d\d|[a-z]{3}))?"
)


class Anchor(NamedTuple):
    path: str  # from the page's own folder
    url: str
    tag: Tag


def anchors_on(page: Response) -> list[Anchor]:
    """The links to what lies in or below the page's folder: a walk never leaves its archive."""
    folder = folder_of(page.url)
    anchors = []
    for tag in BeautifulSoup(page.text, "lxml").find_all("a", href=True):
        with suppress(ValueError):
            base = folder if page.url.rstrip("/") == folder.rstrip("/") else page.url
            url = urldefrag(urljoin(base, str(tag["href"]).strip())).url
            if url.startswith(folder):
                anchors.append(Anchor(url.removeprefix(folder), url, tag))
    return anchors


def folder_of(url: str) -> str:
    url = url.partition("?")[0]
    return urljoin(url, ".") if url.endswith(("/", ".html", ".htm")) else f"{url}/"


def end_of(period: str) -> str:
    """A day after all the mail of 2024, 2024q2, 2024-May, 2024/05 or Week-of-Mon-20240506."""
    named = _NAMED.search(period.lower())
    if named is None:
        return END_OF_TIME
    if named["day"]:
        with suppress(ValueError, OverflowError):
            return (date.fromisoformat(named["day"]) + timedelta(days=8)).isoformat()
        return END_OF_TIME
    year, month = divmod(int(named["year"]) * 12 + _last_month(named), 12)
    return f"{year:04}-{month + 1:02}-02"  # the archive's time zone may lag a day behind UTC


def _last_month(named: re.Match[str]) -> int:
    if named["quarter"]:
        return int(named["quarter"]) * 3
    if named["month"] in _MONTHS:
        return _MONTHS.index(named["month"]) + 1
    return int(named["month"]) if named["month"] and named["month"].isdigit() else 12
