"""Private threads and hidden posts, and the traces that they leave in public ones."""

import re
import sqlite3
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from knownfix.model.thread import Post, Thread
from knownfix.model.urls import thread_key
from knownfix.publishing.quotations import without_quotations
from knownfix.store.loading import load_marks, load_thread

LINK_REMOVED = "[link removed]"

_REST = r"[^\s<>\"'()\[\]]{1,2000}(?<![.,;:!?])"
_TARGET = rf"(?:https?:)?/{_REST}"  # a forum's links to itself often have no host
# With its words, which are often the title of the thread that it leads to.
_LINK = re.compile(
    rf'<a\s[^<>]{{0,300}}?href="({_TARGET})"[^<>]{{0,1000}}>(?s:.{{0,1000}}?)</a>'
    rf"|\[[^\[\]]{{0,300}}\]\(({_TARGET})\)|(https?://{_REST})"
)
_QUOTED_TOPIC = re.compile(r'data-topic="(\d+)"')


class Withheld:
    """What a database must keep to itself."""

    def __init__(self, conn: sqlite3.Connection) -> None:
        self._conn = conn
        self._private: dict[str, int] = dict(
            conn.execute(
                "SELECT key, id FROM threads WHERE private UNION ALL"
                " SELECT alias, id FROM aliases JOIN threads ON id = thread_id WHERE private"
            )
        )
        self._with_hidden: dict[str, int] = dict(
            conn.execute(
                "SELECT key, id FROM threads"
                " WHERE id IN (SELECT thread_id FROM marks WHERE mark = 'hide')"
            )
        )
        # A repository is private as a whole, with its pull requests and commits.
        repositories = conn.execute(
            "SELECT sources.url FROM sources JOIN threads ON source_id = sources.id"
            " WHERE kind = 'github' GROUP BY sources.id HAVING min(private)"
        )
        self._private_places = tuple(f"{url.lower()}/" for (url,) in repositories if url)
        self.private_threads = len(set(self._private.values()))
        [(self.hidden_posts,)] = conn.execute("SELECT count(*) FROM marks WHERE mark = 'hide'")

    def taken_from(self, thread: Thread) -> Thread | None:
        """What is left of a public thread, if anything is."""
        hidden = self._posts_of(thread.key)
        hidden_keys = {post.key for post in hidden}
        posts = [post for post in thread.posts if post.key not in hidden_keys]
        if not posts:
            return None
        # Links go first: cutting a quotation writes its post anew, and parts them from their words.
        unlinked = partial(self._unlinked, page=thread.url)
        posts = [replace(post, body=unlinked(post.body)) for post in posts]
        if quotable := [*hidden, *self._quoted_from_elsewhere(thread)]:
            posts = without_quotations(posts, quotable, since=hidden[0].number if hidden else 0)
        # A link that was read from a comment bears its author and time.
        struck = {(post.author, post.created_at) for post in hidden}
        links = (
            replace(link, title=unlinked(link.title), body=unlinked(link.body))
            for link in thread.links
            if not self._is_private(link.url) and (link.author, link.created_at) not in struck
        )
        return replace(thread, posts=tuple(posts), links=tuple(links))

    def _posts_of(self, key: str) -> Sequence[Post]:
        """The withheld posts of the thread with this key."""
        if key in self._private:
            return load_thread(self._conn, self._private[key]).posts
        if key not in self._with_hidden:
            return []
        marks = load_marks(self._conn, self._with_hidden[key])
        posts = load_thread(self._conn, self._with_hidden[key]).posts
        return [post for post in posts if marks.get(post.key) == "hide"]

    def _quoted_from_elsewhere(self, thread: Thread) -> list[Post]:
        """Discourse names the topic that a quotation or a preview is from."""
        forum = thread.key.rpartition("/")[0]
        topics = {topic for post in thread.posts for topic in _QUOTED_TOPIC.findall(post.body)}
        keys = {f"{forum}/{topic}" for topic in topics} - {thread.key}
        return [post for key in keys for post in self._posts_of(key)]

    def _is_private(self, url: str) -> bool:
        return thread_key(url) in self._private or f"{url.lower()}/".startswith(
            self._private_places
        )

    def _unlinked(self, text: str, page: str) -> str:
        def public(link: re.Match[str]) -> str:
            url = _absolute(link[1] or link[2] or link[3], page)
            return LINK_REMOVED if self._is_private(url) else link[0]

        return _LINK.sub(public, text) if self._private else text


def _absolute(url: str, page: str) -> str:
    """Not `urljoin`, which raises on some of the addresses that people type."""
    if url.startswith("//"):
        return f"https:{url}"
    return "/".join(page.split("/")[:3]) + url if url.startswith("/") else url
