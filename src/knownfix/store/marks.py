"""Moderators' marks: set one by its address, and keep it when its thread changes."""

import re
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import PurePath
from typing import NamedTuple

from sqlite_utils import Database

from knownfix.exceptions import InputError
from knownfix.model.thread import Mark, Post, Thread
from knownfix.model.urls import SLUG, is_web_address, thread_key
from knownfix.store.decisions import StoredMark, decide, read_marks, write_marks
from knownfix.store.derived import StoredError, load_errors
from knownfix.store.hidden import gone_posts, revealed, set_gone_posts, take_orphans
from knownfix.store.post_identity import paired, successors
from knownfix.store.threads import (
    current_thread_id,
    find_thread,
    load_marks,
    load_thread,
    require_thread,
)

_MOST_ERRORS_NAMED = 10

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

_FLAGS: dict[Mark, str] = {"fix": "--fix", "not_fix": "--not-fix", "hide": "--hide"}


class Target(NamedTuple):
    """Something that can be marked."""

    thread_id: int
    key: str  # of the post, or else the change's URL
    post: Post | None = None


def set_mark(
    db: Database,
    url: str,
    word: Mark | None,
    *,
    errors: Sequence[str] = (),
    thread: str | None = None,
) -> list[Target]:
    """Mark what is at this address, or with None clear its mark. Call `refresh` afterwards."""
    with db.atomic():
        targets = _find_targets(db.conn, url, thread)
        for target in targets:
            _store(db.conn, target, word, errors)
    return targets


def _store(
    conn: sqlite3.Connection, target: Target, word: Mark | None, errors: Sequence[str]
) -> None:
    is_hidden = load_marks(conn, target.thread_id).get(target.key) == "hide"
    if is_hidden and word == "fix":
        raise InputError("That is hidden, so it cannot be the fix. To show it again, use --clear.")
    if is_hidden and word:
        return  # what is hidden is no fix either
    found = load_errors(conn, target.thread_id)
    lines = [_chosen_error(found, words).line for words in errors]
    decide(conn, target.thread_id, target.key, word, lines)


def _chosen_error(errors: Sequence[StoredError], words: str) -> StoredError:
    wanted = _plain(words)
    texts = {error: (_plain(error.line), _plain(error.signature)) for error in errors}
    whole = [error for error in errors if wanted in texts[error]]
    # The words may also be a longer line, as pasted with its time stamp.
    found = whole or [
        error
        for error, (line, signature) in texts.items()
        if wanted in line or wanted in signature or line in wanted
    ]
    if len(found) == 1 and wanted:
        return found[0]
    if not errors:
        raise InputError("No error was found in that thread, so --error has none to choose.")
    listed = "".join(f"\n  {error.line}" for error in (found or errors)[:_MOST_ERRORS_NAMED])
    problem = "fits more than one" if found else "fits none"
    raise InputError(f"“{words[:200]}” {problem} of the thread's errors. Choose from:{listed}")


def _plain(text: str) -> str:
    return " ".join(text.casefold().split())


def _find_targets(conn: sqlite3.Connection, url: str, thread_url: str | None) -> list[Target]:
    """The one post at an address, hidden or not, or a change in each thread that has it."""
    url = _as_typed(url)
    if change := _CHANGE.fullmatch(url.lower()):
        thread_id = thread_at(conn, thread_url) if thread_url else None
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


def thread_at(conn: sqlite3.Connection, url: str) -> int:
    """The thread at an address, at its source or on our site."""
    return _find_page(conn, _as_typed(url).partition("#")[0])[0]


def _as_typed(url: str) -> str:
    return url.strip().strip("<>").encode(errors="replace").decode()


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
        key = thread_key(f"{page}#{anchor}" if is_web_address(page) else page)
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


def carry_marks(conn: sqlite3.Connection, stored: Mapping[int, Thread], new: Thread) -> list[str]:
    """Move the marks of these threads to the same posts of what replaces the first of them.

    Returns a warning for each mark whose post is no longer there.
    """
    marks: dict[str, StoredMark] = {}
    gone = [post for thread_id in stored for post in gone_posts(conn, thread_id)]
    gone += take_orphans(conn, new)
    warnings = []
    for thread_id, old in stored.items():
        for key, mark, post in _followed(read_marks(conn, thread_id), old, new):
            if key:
                marks[key] = mark
            elif post:
                warnings.append(_loss(post, mark.mark, new))
                gone += [post] if mark.mark == "hide" else []
    _write_with_returned(conn, next(iter(stored)), new, marks, gone)
    return warnings


def hide_returned(conn: sqlite3.Connection, thread_id: int, thread: Thread) -> None:
    """Mark in a new thread the posts that were hidden before it was deleted."""
    if orphans := take_orphans(conn, thread):
        _write_with_returned(conn, thread_id, thread, {}, orphans)


def losses_on_deletion(conn: sqlite3.Connection, thread_id: int, thread: Thread) -> list[str]:
    """A warning for each mark that goes with a revealed thread. A hidden post's is kept."""
    posts = {post.key: post for post in thread.posts}
    return [
        f"{thread.url} is gone, so the {_FLAGS[mark]} mark on"
        f" {_post_label(posts[key]) if key in posts else key} is lost."
        for key, mark in load_marks(conn, thread_id).items()
        if mark != "hide" or key not in posts
    ]


def _write_with_returned(
    conn: sqlite3.Connection,
    thread_id: int,
    new: Thread,
    marks: dict[str, StoredMark],
    gone: Sequence[Post],
) -> None:
    """A hidden post can come back: with an older export, or when the site restores it."""
    numbered = [replace(post, key=f"gone {index}") for index, post in enumerate(gone)]
    back = paired(numbered, [post for post in new.posts if post.key not in marks])
    hides = {post.key: StoredMark("hide", post.created_at) for post in back.values()}
    write_marks(conn, thread_id, marks | hides)
    still_gone = [post for post, one in zip(gone, numbered, strict=True) if one.key not in back]
    set_gone_posts(conn, thread_id, still_gone)


def _followed(
    marks: Mapping[str, StoredMark], old: Thread, new: Thread
) -> Iterator[tuple[str, StoredMark, Post | None]]:
    """Each mark, between its key in the new copy, if it has one, and its post in the old."""
    found = successors(old, new) if marks else {}
    posts = {post.key: post for post in old.posts}
    for key, mark in marks.items():
        if is_web_address(key) and key not in posts:
            yield key, mark, None
        else:
            yield found[key].key if key in found else "", mark, posts.get(key)


def _post_label(post: Post) -> str:
    return f"post {post.number} by {post.author}" if post.author else f"post {post.number}"


def _loss(post: Post, mark: Mark, thread: Thread) -> str:
    which = _post_label(post)
    if mark == "hide":
        return (
            f"{thread.url} no longer has the hidden {which}. If that comes back, it stays hidden."
        )
    return f"{thread.url} no longer has {which}, so its {_FLAGS[mark]} mark is lost."
