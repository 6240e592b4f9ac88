"""A thread's page: its posts, with their errors and fixes marked, and the threads near it."""

import sqlite3
from functools import partial
from typing import Any, NamedTuple

from datasette import Request, Response

from knownfix.markup.blocks import blocks_of
from knownfix.model.fix import Fix
from knownfix.model.thread import Block, Post
from knownfix.store.errors import StoredError, load_errors
from knownfix.store.fixes import load_fixes
from knownfix.store.loading import load_marks, load_thread
from knownfix.web.links import page_of
from knownfix.web.overview import load_licences
from knownfix.web.readers import Reader
from knownfix.web.refusal import RefusedRequestError
from knownfix.web.site import Site

_MOST_DUPLICATES = 50


class ShownPost(NamedTuple):
    post: Post
    blocks: list[Block]
    errors: list[StoredError]  # those that first appear here
    fix: Fix | None


class Neighbour(NamedTuple):
    thread_id: int
    title: str


async def thread_page(site: Site, request: Request) -> Response:
    load = partial(_load, int(request.url_vars["id"]), request.args.get("page", ""))
    return await site.page(request, "thread", **await site.readers.run(load))


def _load(thread_id: int, wanted_page: str, reader: Reader) -> dict[str, Any]:
    conn = reader.conn
    if not conn.execute("SELECT 1 FROM threads WHERE id = ?", [thread_id]).fetchone():
        raise RefusedRequestError(404, "There is no such thread here, or it was removed.")
    thread, marks = load_thread(conn, thread_id), load_marks(conn, thread_id)
    errors, fixes = load_errors(conn, thread_id), load_fixes(conn, thread_id)
    posts = [post for post in thread.posts if marks.get(post.key) != "hide"]
    pages = sorted({page_of(post.number) for post in posts}) or [1]
    page = next((page for page in pages if str(page) == wanted_page), pages[0])
    originals, duplicates = _duplicates(conn, thread_id)
    listed = {neighbour.thread_id for neighbour in originals + duplicates}
    similar = reader.known.similar_to_thread(thread.key).results
    return {
        "thread_id": thread_id,
        "thread": thread,
        "marks": marks,
        "post_count": len(posts),
        "posts": [_shown(post, errors, fixes) for post in posts if page_of(post.number) == page],
        "page": page,
        "pages": pages,
        "errors": errors,
        "fixes": fixes,
        "originals": originals,
        "duplicates": duplicates,
        "similar": [result for result in similar if result.thread_id not in listed],
        "licences": load_licences(conn),
    }


def _shown(post: Post, errors: list[StoredError], fixes: list[Fix]) -> ShownPost:
    fix = next((fix for fix in fixes if fix.post == post.number and not fix.via), None)
    return ShownPost(post, blocks_of(post), [e for e in errors if e.post == post.number], fix)


def _duplicates(conn: sqlite3.Connection, thread_id: int) -> tuple[list[Neighbour], ...]:
    """The thread that this one repeats, if any, and those that repeat this one."""
    queries = (
        "SELECT id, title FROM duplicates JOIN threads ON id = original_id WHERE thread_id = ?",
        "SELECT id, title FROM duplicates JOIN threads ON id = thread_id WHERE original_id = ?"
        f" ORDER BY threads.created_at DESC LIMIT {_MOST_DUPLICATES}",
    )
    return tuple([Neighbour(*row) for row in conn.execute(sql, [thread_id])] for sql in queries)
