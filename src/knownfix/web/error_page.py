"""An error's page: all that the database knows of one signature."""

import sqlite3
from collections import Counter
from collections.abc import Sequence
from math import ceil
from typing import Any

from datasette import Request, Response

from knownfix.store.derived.forwarding import Forwarding, forwarding_of
from knownfix.store.moderation.notes import note_of_signature
from knownfix.store.queries.listings import load_licences
from knownfix.store.queries.signatures import (
    Occurrence,
    Remedy,
    load_occurrences,
    load_remedies,
    load_signature,
)
from knownfix.web.chart import chart_of
from knownfix.web.refusal import RefusedRequestError, row_id_in
from knownfix.web.site import Site

_FIXES_PER_PAGE = 20
_MOST_VARIANTS = 6
_MOST_THREADS = 200
_NO_SUCH_ERROR = "No thread here has that error, or none has it any more."


async def error_page(site: Site, request: Request) -> Response:
    signature_id, page = row_id_in(request, _NO_SUCH_ERROR), request.args.get("page", "")
    if name := await site.readers.run(lambda reader: note_of_signature(reader.conn, signature_id)):
        return Response.redirect(site.links.note(name))
    if shown := await site.readers.run(lambda reader: _load(reader.conn, signature_id, page)):
        return await site.page(request, "signature", **shown)
    match await site.readers.run(lambda reader: forwarding_of(reader.conn, signature_id)):
        case Forwarding(int(new_id), _):
            return Response.redirect(site.links.error(new_id), status=301)
        case Forwarding(_, thread_id):
            return await site.page(request, "former_error", 410, thread_id=thread_id)
    raise RefusedRequestError(404, _NO_SUCH_ERROR)


def _load(conn: sqlite3.Connection, signature_id: int, wanted_page: str) -> dict[str, Any] | None:
    if not (signature := load_signature(conn, signature_id)):
        return None
    occurrences, remedies = load_occurrences(conn, signature_id), load_remedies(conn, signature)
    return history(conn, occurrences, remedies, wanted_page) | {"signature": signature}


def history(
    conn: sqlite3.Connection,
    occurrences: Sequence[Occurrence],
    remedies: Sequence[Remedy],
    wanted_page: str,
) -> dict[str, Any]:
    """What the page shows below its heading."""
    variants = Counter(occurrence.line for occurrence in occurrences)
    times = sorted(occurrence.created_at for occurrence in occurrences if occurrence.created_at)
    pages = range(1, ceil(len(remedies) / _FIXES_PER_PAGE) + 1)
    page = next((page for page in pages if str(page) == wanted_page), 1)
    known_count = sum(remedy.fix.is_known for remedy in remedies)
    return {
        "remedies": remedies[(page - 1) * _FIXES_PER_PAGE : page * _FIXES_PER_PAGE],
        "known_count": known_count,
        "suggested_count": len(remedies) - known_count,
        "page": page,
        "pages": pages,
        "occurrences": occurrences[:_MOST_THREADS],
        "is_cut": len(occurrences) > _MOST_THREADS,
        "times": times,
        "variants": variants.most_common(_MOST_VARIANTS),
        "variant_count": len(variants),
        "chart": chart_of(times),
        "licences": load_licences(conn),
    }
