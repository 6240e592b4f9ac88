"""Finding the post, pull request or commit that an address names."""

import re
import sqlite3
from pathlib import PurePath
from typing import NamedTuple

from knownfix.exceptions import InputError
from knownfix.model.thread import Post, Thread
from knownfix.model.urls import SLUG, is_web_address, thread_key
from knownfix.store.moderation.hiding import revealed
from knownfix.store.threads.loading import (
    current_thread_id,
    find_thread,
    load_thread,
    require_thread,
)

_NUMBER_ANCHOR = re.compile(r"post[-_](\d{1,9})")
_OPENING_ANCHOR = re.compile(r"(?:(?:issue|discussion)-\d+|top)?")
_TOPIC_PATH = re.compile(rf"[^?]*?/t/(?:{SLUG}/)?\d+(?:/(?P<number>\d{{1,9}}))?/?")
_LATER_PAGE = re.compile(r"[?&]page=(?![01]\b)")
_ANSWER_PATH = re.compile(r"/questions/\d+/[^/]+/(\d+)")
_SITE_PAGE = re.compile(r"(?:[^?]*/)?-/thread/(\d{1,18})/?(?:\?.*)?")
_CHANGE = re.compile(
    r"(?:https?://)?(?:www\.)?(?P<repository>[^/]+/[^/]+/[^/]+)/"
    r"(?:(?:pull/\d+/commits|commit)/(?P<commit>[\da-f]{7,64})|pull/(?P<pull>\d+))(?:[/.?#].*)?"
)


class Target(NamedTuple):
    """Something that can be marked."""

    thread_id: int
    key: str  # of the post, or else the change's URL
    post: Post | None = None


def find_targets(conn: sqlite3.Connection, url: str, thread_url: str | None) -> list[Target]:
    """The one post at an address, hidden or not, or a change in each thread that has it."""
    url = url.strip().strip("<>").encode(errors="replace").decode()
    if change := _CHANGE.fullmatch(url.lower()):
        thread_id = _find_page(conn, thread_url.partition("#")[0])[0] if thread_url else None
        if found := [one for one in _changes(conn, change) if thread_id in (None, one.thread_id)]:
            return found
        where = "That thread does not have" if thread_url else "No thread in the database has"
        raise InputError(f"{where} {url[:200]} as a fix: `knownfix show` lists a thread's fixes.")
    if thread_url:
        raise InputError("--thread goes with the address of a pull request or a commit.")
    page, _, anchor = url.partition("#")
    thread_id, page = _find_page(conn, page)
    with revealed(conn, thread_id):
        thread = load_thread(conn, thread_id)
    anchor = anchor.partition("?")[0].rstrip("/").lower()
    if _SITE_PAGE.fullmatch(page) and not _NUMBER_ANCHOR.fullmatch(anchor):
        raise InputError(f"{url[:200]} is a whole thread: add #post-3 for its post 3.")
    if (post := _post_at(thread, page, anchor)) is None:
        raise InputError(
            f"{url[:200]} names no post of “{thread.title}”:"
            " `knownfix show` lists them, each with its address."
        )
    return [Target(thread_id, post.key, post)]


def _changes(conn: sqlite3.Connection, wanted: re.Match[str]) -> list[Target]:
    """A change may be linked, named in a comment, or known only by the mark that struck it."""
    rows = conn.execute(
        """
        SELECT * FROM (
            SELECT threads.id, links.url FROM links JOIN threads ON key = thread_key
            UNION SELECT thread_id, url FROM fixes WHERE via = ''
            UNION SELECT thread_id, post_key FROM marks
        ) WHERE instr(lower(url), ?)
        """,
        [wanted["commit"][:7] if wanted["commit"] else f"/pull/{wanted['pull']}"],
    )
    return [Target(thread_id, url) for thread_id, url in rows if _is_same_change(url, wanted)]


def _is_same_change(url: str, wanted: re.Match[str]) -> bool:
    found = _CHANGE.fullmatch(url.lower())
    if not found or found.group("repository", "pull") != wanted.group("repository", "pull"):
        return False
    shorter, longer = sorted([found["commit"] or "", wanted["commit"] or ""], key=len)
    return longer.startswith(shorter)


def _find_page(conn: sqlite3.Connection, page: str) -> tuple[int, str]:
    """A page's thread, and the spelling that found it: typed without a scheme, or with folders."""
    if on_site := _SITE_PAGE.fullmatch(page):
        if thread_id := current_thread_id(conn, int(on_site[1])):
            return thread_id, page
        raise InputError(f"The database has no thread at {page[:200]}.")
    for spelling in (page, f"https://{page}", PurePath(page).name, page.partition("?")[0]):
        if (thread_id := find_thread(conn, spelling)) is not None:
            _refuse_shared_name(conn, spelling)
            return thread_id, spelling
    return require_thread(conn, page), page


def _refuse_shared_name(conn: sqlite3.Connection, name: str) -> None:
    if is_web_address(name):
        return
    keys = [key for (key,) in conn.execute("SELECT key FROM threads WHERE url = ?", [name])]
    if len(keys) > 1:
        raise InputError(
            f"Several threads were read from files called {name}."
            f" In place of the name, give one of their keys: {', '.join(keys[:10])}."
        )


def _post_at(thread: Thread, page: str, anchor: str) -> Post | None:
    """Never a guess: an address that names a missing post does not mean the opening one."""
    if numbered := _NUMBER_ANCHOR.fullmatch(anchor):
        return _numbered(thread, int(numbered[1]))
    if thread.source.traits.ranks_by_votes and not anchor.startswith("comment"):
        if answer := anchor or next(iter(_ANSWER_PATH.findall(page)), ""):
            return next((post for post in thread.posts if post.key == answer), None)
        return next((post for post in thread.posts if post.url.endswith(thread_key(page))), None)
    if thread.aliases:  # each mail has a page of its own
        key = thread_key(page)
        return next(
            (post for post in thread.posts if key in (post.key, thread_key(post.url))), None
        )
    if topic := _TOPIC_PATH.fullmatch(page.partition("?")[0]):
        if topic["number"]:
            return _numbered(thread, int(topic["number"]))
        return None if _LATER_PAGE.search(page) else _numbered(thread, 1)
    if _OPENING_ANCHOR.fullmatch(anchor):
        return None if thread.source.traits.numbers_posts else _numbered(thread, 1)
    return next((post for post in thread.posts if post.url.lower().endswith(f"#{anchor}")), None)


def _numbered(thread: Thread, number: int) -> Post | None:
    return next((post for post in thread.posts if post.number == number), None)
