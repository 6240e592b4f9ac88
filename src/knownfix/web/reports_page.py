"""For maintainers: which errors come up most, which lack a fix, and what each source covers."""

import re
import sqlite3
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import Any, NamedTuple

from datasette import Request, Response

from knownfix.exceptions import InputError
from knownfix.model.dates import moment
from knownfix.store.fixes import IS_KNOWN
from knownfix.web.overview import load_licences, source_names
from knownfix.web.readers import Reader
from knownfix.web.site import Site

_ROWS = 20
_RECENT_DAYS = {"month": 30, "quarter": 90, "year": 365}
_MOST_YEARS = 30
_END_OF_TIME = "9999"


class Ranked(NamedTuple):
    """An error, with its reports in the chosen source and period."""

    signature_id: int
    signature: str
    has_fix: bool  # a known one, in any source and at any time
    has_lead: bool  # a fix of any kind, if only a suggestion
    threads: int
    latest: str


async def reports_page(site: Site, request: Request) -> Response:
    load = partial(_load, request.args.get("source", ""), request.args.get("period", ""))
    return await site.page(request, "reports", **await site.readers.run(load))


def _load(source: str, period: str, reader: Reader) -> dict[str, Any]:
    conn, names = reader.conn, source_names(reader.conn)
    if source and source not in names:
        raise InputError(f"No source is called {source[:80]!r}.")
    ranked = _ranked(conn, source, *_bounds(period))
    return {
        "source": source,
        "source_names": names,
        "period": period,
        "periods": _periods(conn),
        "most_reported": ranked[:_ROWS],
        "unfixed": [error for error in ranked if not error.has_fix][:_ROWS],
        "overview": reader.overview(),
        "licences": load_licences(conn),
    }


def _periods(conn: sqlite3.Connection) -> dict[str, str]:
    """The label of each period that is offered: recent ones, then each year that has threads."""
    periods = {"": "All time"} | {name: f"Last {days} days" for name, days in _RECENT_DAYS.items()}
    year = _END_OF_TIME
    for _ in range(_MOST_YEARS):
        query = "SELECT substr(max(created_at), 1, 4) FROM threads WHERE created_at < ?"
        [(year,)] = conn.execute(query, [year])
        if not year:
            break
        periods[year] = year
    return periods


def _bounds(period: str) -> tuple[str, str]:
    """A period's start, and a text that sorts after all of its times."""
    if not period:
        return "", _END_OF_TIME
    if period in _RECENT_DAYS:
        return moment(datetime.now(UTC) - timedelta(days=_RECENT_DAYS[period])), _END_OF_TIME
    if re.fullmatch("[0-9]{4}", period):
        return period, f"{period}-13"
    raise InputError(f"The period must be {', '.join(_RECENT_DAYS)}, or a year such as 2024.")


def _ranked(conn: sqlite3.Connection, source: str, start: str, end: str) -> list[Ranked]:
    """The top errors with a fix and the top ones without, together, most reported first."""
    rows = conn.execute(
        f"""
        WITH reports AS (
            SELECT signature_id, count(*) AS threads, max(created_at) AS latest FROM errors
            WHERE NOT consequence AND +created_at BETWEEN :start AND :end
                AND (:source = '' OR source_id = (SELECT id FROM sources WHERE name = :source))
            GROUP BY +signature_id
        ), judged AS (
            SELECT id, threads, latest, id IN (
                SELECT signature_id FROM errors JOIN fixes ON fixes.id = fix_id WHERE {IS_KNOWN}
            ) AS has_fix
            FROM reports JOIN signatures ON id = signature_id WHERE NOT generic
        ), placed AS (
            SELECT *, row_number() OVER (
                PARTITION BY has_fix ORDER BY threads DESC, latest DESC
            ) AS place FROM judged
        )
        SELECT id, signature, has_fix, fixed_count > 0, threads, latest
        FROM placed JOIN signatures USING (id)
        WHERE place <= :rows ORDER BY threads DESC, latest DESC
        """,
        {"source": source, "start": start, "end": end, "rows": _ROWS},
    )
    return [Ranked(*row) for row in rows]
