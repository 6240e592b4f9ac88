"""A note's page: the note, and its errors as one."""

import sqlite3
from typing import Any
from urllib.parse import unquote

from datasette import Request, Response

from knownfix.notes.lookup import fix_of
from knownfix.store.moderation.notes import load_note, signatures_and_threads
from knownfix.store.queries.signatures import load_occurrences, load_remedies, load_signature
from knownfix.web.error_page import history
from knownfix.web.refusal import RefusedRequestError
from knownfix.web.site import Site


async def note_page(site: Site, request: Request) -> Response:
    name, page = request.url_vars["id"], request.args.get("page", "")
    shown = await site.readers.run(lambda reader: _load(reader.conn, unquote(name), page))
    return await site.page(request, "note", **shown)


def _load(conn: sqlite3.Connection, name: str, wanted_page: str) -> dict[str, Any]:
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
    return history(conn, occurrences, remedies, wanted_page) | {
        "note": note,
        "note_fix": fix_of(note) if note.is_answer else None,
        "thread_count": len(occurrences),
    }
