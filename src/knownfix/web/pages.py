"""The pages that show what is stored: the sources, an error, a note and a thread."""

import sqlite3
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import pairwise
from math import ceil
from typing import Any, NamedTuple, TypeVar
from urllib.parse import unquote

from datasette import Request, Response

from knownfix.exceptions import InputError
from knownfix.markup.blocks import blocks_of
from knownfix.model.fix import Fix
from knownfix.model.note import NOTE_SCHEME
from knownfix.model.thread import Block, Post, Thread
from knownfix.store.derived import StoredError, load_errors, load_fixes, load_versions
from knownfix.store.notes import (
    load_note,
    notes_of_signature,
    notes_of_thread,
    signatures_and_threads,
)
from knownfix.store.queries.pages import (
    Occurrence,
    Remedy,
    duplicates_of,
    load_licences,
    load_occurrences,
    load_remedies,
    load_signature,
    original_of,
)
from knownfix.store.redirects import Redirect, redirect_of
from knownfix.store.threads import (
    current_thread_id,
    last_post_number,
    load_marks,
    load_thread,
    source_urls,
)
from knownfix.web.readers import Reader
from knownfix.web.site import ROW_ID, RefusedRequestError, Site, page_of

_FIXES_PER_PAGE = 20
_MOST_VARIANTS = 6
_THREADS_PER_PAGE = 200
_NO_SUCH_ERROR = "No thread here has that error, or none has it any more."

_MOST_BARS = 36
_FEWEST_BARS = 12
_MONTHS_IN = {"month": 1, "quarter": 3, "year": 12}

_NO_SUCH_THREAD = "There is no such thread here, or it was removed."

Row = TypeVar("Row")


class Bar(NamedTuple):
    label: str
    reports: int


class Chart(NamedTuple):
    unit: str
    bars: list[Bar]
    peak: int
    earlier: int  # reports from before the first bar


class ShownPost(NamedTuple):
    post: Post
    blocks: list[Block]
    parent: Post | None  # the post that it answers
    errors: list[StoredError]  # those that first appear here
    fix: Fix | None
    missing: range  # the numbers just before it that have no post, as a hidden one has none


async def browse_page(site: Site, request: Request) -> Response:
    return await site.page(request, "browse", **await site.readers.run(_load_sources))


def _load_sources(reader: Reader) -> dict[str, Any]:
    return {
        "overview": reader.overview(),
        "addresses": source_urls(reader.conn),
        "licences": load_licences(reader.conn),
    }


async def error_page(site: Site, request: Request) -> Response:
    signature_id = _row_id(request, _NO_SUCH_ERROR)
    notes = await site.readers.run(lambda reader: notes_of_signature(reader.conn, signature_id))
    if len(notes) == 1 and notes[0]:  # every thread with this error is on that note's page
        return Response.redirect(site.links.note(notes[0].name))
    if shown := await site.readers.run(partial(_load_error, signature_id, request)):
        answers = [note for note in notes if note and note.is_answer]
        return await site.page(request, "signature", notes=answers, **shown)
    match await site.readers.run(lambda reader: redirect_of(reader.conn, signature_id)):
        case Redirect(int(new_id), _):
            return Response.redirect(site.links.error(new_id), status=301)
        case Redirect(_, thread_id):
            return await site.page(request, "former_error", 410, thread_id=thread_id)
    raise RefusedRequestError(404, _NO_SUCH_ERROR)


def _load_error(signature_id: int, request: Request, reader: Reader) -> dict[str, Any] | None:
    conn = reader.conn
    if not (signature := load_signature(conn, signature_id)):
        return None
    occurrences, remedies = load_occurrences(conn, signature_id), load_remedies(conn, signature)
    return _history(conn, occurrences, remedies, request) | {"signature": signature}


def _history(
    conn: sqlite3.Connection,
    occurrences: Sequence[Occurrence],
    remedies: Sequence[Remedy],
    request: Request,
) -> dict[str, Any]:
    """The fixes, threads and chart that the pages of an error and of a note share."""
    variants = Counter(occurrence.line for occurrence in occurrences)
    times = sorted(occurrence.created_at for occurrence in occurrences if occurrence.created_at)
    fixes, page, pages = _paged(remedies, _FIXES_PER_PAGE, request.args.get("page"))
    threads, thread_page, thread_pages = _paged(
        occurrences, _THREADS_PER_PAGE, request.args.get("threads")
    )
    known_count = sum(remedy.fix.is_known for remedy in remedies)
    return {
        "remedies": fixes,
        "known_count": known_count,
        "suggested_count": len(remedies) - known_count,
        "page": page,
        "pages": pages,
        "occurrences": threads,
        "thread_page": thread_page,
        "thread_pages": thread_pages,
        "times": times,
        "variants": variants.most_common(_MOST_VARIANTS),
        "variant_count": len(variants),
        "chart": chart_of(times),
        "licences": load_licences(conn),
    }


def _paged(rows: Sequence[Row], size: int, wanted: str | None) -> tuple[Sequence[Row], int, range]:
    """The rows of the wanted page or else of the first, its number, and those of all pages."""
    pages = range(1, ceil(len(rows) / size) + 1)
    page = next((page for page in pages if str(page) == wanted), 1)
    return rows[(page - 1) * size : page * size], page, pages


async def note_page(site: Site, request: Request) -> Response:
    name = unquote(request.url_vars["id"])
    shown = await site.readers.run(lambda reader: _load_note(reader.conn, name, request))
    return await site.page(request, "note", **shown)


def _load_note(conn: sqlite3.Connection, name: str, request: Request) -> dict[str, Any]:
    if not (note := load_note(conn, name)):
        raise RefusedRequestError(404, "There is no such note here, or it was deleted.")
    occurrences, remedies = [], []
    for signature_id, thread_ids in signatures_and_threads(conn, name).items():
        if signature := load_signature(conn, signature_id):
            had, fixed = load_occurrences(conn, signature_id), load_remedies(conn, signature)
            occurrences += [one for one in had if one.thread_id in thread_ids]
            remedies += [one for one in fixed if one.thread_id in thread_ids]
    # A thread counts once, by a line of it that was fixed if it has one.
    occurrences.sort(key=lambda one: bool(one.evidence))
    by_thread = {one.thread_id: one for one in occurrences}
    occurrences = sorted(by_thread.values(), key=lambda one: one.created_at, reverse=True)
    remedies = list({one.fix.url: one for one in remedies}.values())
    remedies.sort(
        key=lambda one: (not one.fix.is_known, bool(one.fix.objection), -one.fix.confidence)
    )
    return _history(conn, occurrences, remedies, request) | {
        "note": note,
        "thread_count": len(occurrences),
    }


def chart_of(times: Iterable[str]) -> Chart | None:
    """Bars of the shortest period that keeps them few, or nothing if no time is known."""
    months = [int(time[:4]) * 12 + int(time[5:7]) - 1 for time in times if time]
    if not months:
        return None
    span = max(months) - min(months)
    unit = next((unit for unit, size in _MONTHS_IN.items() if span < size * _MOST_BARS), "year")
    counts = Counter(month // _MONTHS_IN[unit] for month in months)
    last = max(counts)
    # One mail with a wrong clock must not make a chart of a thousand bars.
    first = max(min(*counts, last - _FEWEST_BARS + 1), last - 2 * _MOST_BARS)
    bars = [Bar(_bar_label(unit, period), counts[period]) for period in range(first, last + 1)]
    reports = [bar.reports for bar in bars]
    return Chart(unit, bars, max(reports), len(months) - sum(reports))


def _bar_label(unit: str, period: int) -> str:
    year, month = divmod(period * _MONTHS_IN[unit], 12)
    within = {"month": f"-{month + 1:02}", "quarter": f" Q{month // 3 + 1}", "year": ""}
    return f"{year}{within[unit]}"


async def thread_page(site: Site, request: Request) -> Response:
    asked_id, page = _row_id(request, _NO_SUCH_THREAD), request.args.get("page", "")
    shown = await site.readers.run(partial(_load_thread, asked_id, page))
    if shown["thread_id"] != asked_id:  # it was merged into that one
        return Response.redirect(site.links.thread(shown["thread_id"]), status=301)
    return await site.page(request, "thread", **shown)


async def thread_json(site: Site, request: Request) -> Response:
    if not (url := request.args.get("url")):
        raise InputError('Give the address of a thread as "url".')
    return Response.json(await site.readers.run(lambda reader: reader.known.thread(url)))


def _load_thread(asked_id: int, wanted_page: str, reader: Reader) -> dict[str, Any]:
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
    found = (load_note(conn, r.url.removeprefix(NOTE_SCHEME)) for r in similar if r.is_note)
    return {
        "notes": list(dict.fromkeys([*filter(None, found), *notes_of_thread(conn, thread_id)])),
        "thread_id": thread_id,
        "thread": thread,
        "marks": load_marks(conn, thread_id),
        "versions": load_versions(conn, thread_id),
        "posts": _shown_posts(thread, page, errors, fixes),
        "missing_at_end": range(thread.posts[-1].number, last_post_number(conn, thread_id) + 1)[1:],
        "page": page,
        "pages": pages,
        "errors": errors,
        "fixes": fixes,
        "fix_for": {s: fix for fix in reversed(fixes) if fix.is_known for s in fix.signatures},
        "original": original,
        "duplicates": duplicates,
        "similar": [
            result for result in similar if result.thread_id not in listed and not result.is_note
        ],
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
            range(previous.number + 1, post.number),
        )
        for previous, post in pairwise((thread.posts[0], *thread.posts))
        if page_of(post.number) == page
    ]


def _row_id(request: Request, if_none: str) -> int:
    """The id in a page's address. Whatever cannot be one gets a 404 with this sentence."""
    digits = request.url_vars["id"]
    if not ROW_ID.fullmatch(digits):
        raise RefusedRequestError(404, if_none)
    return int(digits)
