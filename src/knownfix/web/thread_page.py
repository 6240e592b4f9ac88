"""A thread's page: its posts, with their errors and fixes marked, and the threads near it."""

from functools import partial
from typing import Any, NamedTuple

from datasette import Request, Response

from knownfix.exceptions import InputError
from knownfix.markup.blocks import blocks_of
from knownfix.model.fix import Fix
from knownfix.model.thread import Block, Post, Thread
from knownfix.store.derived.errors import StoredError, load_errors
from knownfix.store.derived.fixes import load_fixes
from knownfix.store.derived.thread_versions import load_versions
from knownfix.store.queries.listings import duplicates_of, load_licences, original_of
from knownfix.store.threads.loading import current_thread_id, load_marks, load_thread
from knownfix.web.links import page_of
from knownfix.web.readers import Reader
from knownfix.web.refusal import RefusedRequestError, row_id_in
from knownfix.web.site import Site

_NO_SUCH_THREAD = "There is no such thread here, or it was removed."


class ShownPost(NamedTuple):
    post: Post
    blocks: list[Block]
    parent: Post | None  # the post that it answers
    errors: list[StoredError]  # those that first appear here
    fix: Fix | None


async def thread_page(site: Site, request: Request) -> Response:
    asked_id, page = row_id_in(request, _NO_SUCH_THREAD), request.args.get("page", "")
    shown = await site.readers.run(partial(_load, asked_id, page))
    if shown["thread_id"] != asked_id:  # it was merged into that one
        return Response.redirect(site.links.thread(shown["thread_id"]), status=301)
    return await site.page(request, "thread", **shown)


async def thread_json(site: Site, request: Request) -> Response:
    if not (url := request.args.get("url")):
        raise InputError('Give the address of a thread as "url".')
    return Response.json(await site.readers.run(lambda reader: reader.known.thread(url)))


def _load(asked_id: int, wanted_page: str, reader: Reader) -> dict[str, Any]:
    conn = reader.conn
    if not (thread_id := current_thread_id(conn, asked_id)):
        raise RefusedRequestError(404, _NO_SUCH_THREAD)
    thread, errors = load_thread(conn, thread_id), load_errors(conn, thread_id)
    fixes = [fix for fix in load_fixes(conn, thread_id) if not fix.is_weak]
    fixes.sort(key=lambda fix: not fix.is_known)
    pages = sorted({page_of(post.number) for post in thread.posts})
    page = next((page for page in pages if str(page) == wanted_page), pages[0])
    original, duplicates = original_of(conn, thread_id), duplicates_of(conn, thread_id)
    listed = {heading.thread_id for heading in (original, *duplicates) if heading}
    similar = reader.known.similar_to_thread(thread.key).results
    return {
        "thread_id": thread_id,
        "thread": thread,
        "marks": load_marks(conn, thread_id),
        "versions": load_versions(conn, thread_id),
        "posts": _shown_posts(thread, page, errors, fixes),
        "page": page,
        "pages": pages,
        "errors": errors,
        "fixes": fixes,
        "fix_for": {s: fix for fix in reversed(fixes) if fix.is_known for s in fix.signatures},
        "original": original,
        "duplicates": duplicates,
        "similar": [result for result in similar if result.thread_id not in listed],
        "licences": load_licences(conn),
    }


def _shown_posts(
    thread: Thread, page: int, errors: list[StoredError], fixes: list[Fix]
) -> list[ShownPost]:
    by_key = {post.key: post for post in thread.posts}
    fix_at = {fix.post: fix for fix in reversed(fixes) if not fix.via}
    return [
        ShownPost(
            post,
            blocks_of(post),
            by_key.get(post.reply_to),
            [error for error in errors if error.post == post.number],
            fix_at.get(post.number),
        )
        for post in thread.posts
        if page_of(post.number) == page
    ]
