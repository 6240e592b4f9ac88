"""What part of which forum an address names."""

import re
from typing import NamedTuple
from urllib.parse import urlsplit

from knownfix.http.origins import origin
from knownfix.model.urls import SLUG

# Whatever comes before one of these routes is the forum's base, which may be a subfolder.
_TOPIC = re.compile(rf"(.*?)/t/(?:{SLUG}/)?(\d{{1,18}})(?:/.*)?")
_LIST = re.compile(r"(.*?)(/(?:c|tag|tags)/.+?)(?:/l/\w+)?")
_FRONT_PAGE = re.compile(r"(.*?)(?:/(?:latest|categories|top|new|hot|tags|about))?")


class ForumUrl(NamedTuple):
    base: str
    path: str = ""  # `/c/help/5`, `/tag/cuda` or `/t/12`; empty for the whole forum

    @property
    def topic_id(self) -> int | None:
        return int(self.path[3:]) if self.path.startswith("/t/") else None

    @property
    def category_id(self) -> int | None:
        category = re.fullmatch(r"/c/(?:.*/)?(\d{1,18})", self.path)
        return int(category[1]) if category else None


def forum_url(address: str) -> ForumUrl:
    site, path = origin(address), urlsplit(address).path.rstrip("/").removesuffix(".json")
    topic, listing = _TOPIC.fullmatch(path), _LIST.fullmatch(path)
    # A category or tag can itself be called `t`: the route that comes first decides.
    if topic and not (listing and len(listing[1]) < len(topic[1])):
        return ForumUrl(site + topic[1], f"/t/{topic[2]}")
    if listing:
        return ForumUrl(site + listing[1], listing[2])
    front_page = _FRONT_PAGE.fullmatch(path)
    return ForumUrl(site + (front_page[1] if front_page else path))
