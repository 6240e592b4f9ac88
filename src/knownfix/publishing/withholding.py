"""The traces that private threads leave in public ones."""

import re
import sqlite3
from dataclasses import replace
from functools import partial
from html import escape

from knownfix.model.thread import Thread
from knownfix.model.urls import thread_key
from knownfix.redaction.quotations import quoted_threads, without_quotations
from knownfix.store.public_copy import private_repositories, private_threads
from knownfix.store.threads.loading import load_thread

LINK_REMOVED = "[link removed]"

_REST = r"[^\s<>\"'()\[\]]{1,2000}(?<![.,;:!?])"
_TARGET = rf"(?:https?:)?/{_REST}"  # a forum's links to itself often have no host
# With its words, which are often the title of the thread that it leads to.
_LINK = re.compile(
    rf'<a\s[^<>]{{0,300}}?href="({_TARGET})"[^<>]{{0,1000}}>(?s:.{{0,1000}}?)</a>'
    rf"|\[[^\[\]]{{0,300}}\]\(({_TARGET})\)|(https?://{_REST})"
)


class PrivateThreads:
    def __init__(self, conn: sqlite3.Connection) -> None:
        self._conn = conn
        self._ids = private_threads(conn)
        # A repository is private as a whole, with its pull requests and commits.
        self._repositories = tuple(f"{url.lower()}/" for url in private_repositories(conn))

    def taken_from(self, thread: Thread) -> Thread:
        """A public thread without its links to private ones, or its quotations of them."""
        if not self._ids:
            return thread
        # Links go first: cutting a quotation writes its post anew, and parts them from their words.
        unlinked = partial(self._unlinked, page=thread.url)
        posts = [replace(post, body=unlinked(post.body)) for post in thread.posts]
        quoted = [self._load(key) for key in sorted(quoted_threads(thread) & self._ids.keys())]
        posts = without_quotations(posts, [], [post for other in quoted for post in other.posts])
        links = (
            replace(link, title=unlinked(link.title), body=unlinked(link.body))
            for link in thread.links
            if not self._is_private(link.url)
        )
        return replace(thread, posts=tuple(posts), links=tuple(links))

    def _load(self, key: str) -> Thread:
        return load_thread(self._conn, self._ids[key])

    def _is_private(self, url: str) -> bool:
        return thread_key(url) in self._ids or f"{url.lower()}/".startswith(self._repositories)

    def _unlinked(self, text: str, page: str) -> str:
        keys = set()

        def public(link: re.Match[str]) -> str:
            url = _absolute(link[1] or link[2] or link[3], page)
            keys.add(thread_key(url))
            return LINK_REMOVED if self._is_private(url) else link[0]

        text = _LINK.sub(public, text)
        # The title may stand beside its link, as it does in a post that was written anew.
        titles = (self._load(key).title for key in sorted(keys & self._ids.keys()))
        for title in (title for title in titles if " " in title):  # one word could be anybody's
            for spelling in (escape(title, quote=False), title):
                text = text.replace(spelling, LINK_REMOVED)
        return text


def _absolute(url: str, page: str) -> str:
    """Not `urljoin`, which raises on some of the addresses that people type."""
    if url.startswith("//"):
        return f"https:{url}"
    return "/".join(page.split("/")[:3]) + url if url.startswith("/") else url
