"""An error's page: all that the database knows of one signature."""

import sqlite3
from collections import Counter
from typing import Any, NamedTuple

from datasette import Request, Response

from knownfix.model.fix import Evidence, Fix
from knownfix.store.fixes import FIX_COLUMNS, fix_from_row
from knownfix.web.chart import chart_of
from knownfix.web.overview import load_licences
from knownfix.web.refusal import RefusedRequestError
from knownfix.web.site import Site

_MOST_FIXES = 20
_MOST_VARIANTS = 6
_MOST_THREADS = 200


class Signature(NamedTuple):
    id: int
    text: str
    kind: str
    code: str
    generic: bool


class ErrorReport(NamedTuple):
    """The error in one thread."""

    thread_id: int
    title: str
    source: str
    post: int
    line: str
    created_at: str
    evidence: Evidence | None


class Remedy(NamedTuple):
    """A fix, with the thread where it met the error."""

    thread_id: int
    title: str
    source: str
    fix: Fix


async def error_page(site: Site, request: Request) -> Response:
    signature_id = int(request.url_vars["id"])
    shown = await site.readers.run(lambda reader: _load(reader.conn, signature_id))
    return await site.page(request, "signature", **shown)


def _load(conn: sqlite3.Connection, signature_id: int) -> dict[str, Any]:
    row = conn.execute(
        "SELECT id, signature, kind, code, generic FROM signatures WHERE id = ?", [signature_id]
    ).fetchone()
    if row is None:
        raise RefusedRequestError(404, "No thread here has that error, or none has it any more.")
    signature, sightings = Signature(*row), _sightings(conn, signature_id)
    variants = Counter(sighting.line for sighting in sightings)
    return {
        "signature": signature,
        "remedies": _remedies(conn, signature),
        "sightings": sightings[:_MOST_THREADS],
        "thread_count": len(sightings),
        "times": sorted(sighting.created_at for sighting in sightings if sighting.created_at),
        "variants": variants.most_common(_MOST_VARIANTS),
        "variant_count": len(variants),
        "chart": chart_of(sighting.created_at for sighting in sightings),
        "licences": load_licences(conn),
    }


def _sightings(conn: sqlite3.Connection, signature_id: int) -> list[ErrorReport]:
    rows = conn.execute(
        """
        SELECT threads.id, title, name, errors.post, line, errors.created_at, evidence FROM errors
        JOIN threads ON threads.id = errors.thread_id
        JOIN sources ON sources.id = errors.source_id
        LEFT JOIN fixes ON fixes.id = fix_id
        WHERE signature_id = ? ORDER BY errors.created_at DESC
        """,
        [signature_id],
    )
    return [ErrorReport(*row) for row in rows]


def _remedies(conn: sqlite3.Connection, signature: Signature) -> list[Remedy]:
    """Each fix once, best first, under its own thread rather than one that borrows it."""
    rows = conn.execute(
        f"""
        SELECT threads.id, title, name, {", ".join(f"fixes.{name}" for name in FIX_COLUMNS)}
        FROM errors
        JOIN threads ON threads.id = errors.thread_id
        JOIN sources ON sources.id = errors.source_id
        JOIN fixes ON fixes.thread_id = errors.thread_id
        WHERE signature_id = ?
            AND (fixes.id = fix_id OR ? IN (SELECT value FROM json_each(fixes.signatures)))
        ORDER BY evidence != 'moderator', objection != '', evidence = 'suggested',
            confidence DESC, via != '', fixes.created_at DESC
        """,
        [signature.id, signature.text],
    )
    remedies: dict[str, Remedy] = {}
    for thread_id, title, source, *columns in rows:
        fix = fix_from_row(columns)
        remedies.setdefault(fix.url, Remedy(thread_id, title, source, fix))
    return list(remedies.values())[:_MOST_FIXES]
