"""The maintainers' pages: reports, known problems, and the triage queue."""

import re
from functools import partial
from math import ceil
from typing import Any

from datasette import Request, Response

from knownfix.exceptions import InputError
from knownfix.maintain.periods import choices, period_called
from knownfix.maintain.reports import load_report
from knownfix.maintain.triage import DEFAULT_PERIOD, queue_of, waiting_threads
from knownfix.store.queries.pages import load_licences, source_names
from knownfix.store.queries.reports import load_years
from knownfix.store.threads import current_thread_id, find_thread
from knownfix.web.readers import Reader
from knownfix.web.site import ROW_ID, RefusedRequestError, Site

_THREADS_PER_PAGE = 50
_MOST_LOOKUPS = 500  # for one request


async def reports_page(site: Site, request: Request) -> Response:
    shown = await site.readers.run(partial(_load_report, request), slow=True)
    return await site.page(request, "reports", **shown)


async def problem_page(site: Site, request: Request) -> Response:
    shown = await site.readers.run(partial(_load_problem, request), slow=True)
    return await site.page(request, "problem", **shown)


async def triage_page(site: Site, request: Request) -> Response:
    shown = await site.readers.run(partial(_load_triage, request), slow=True)
    return await site.page(request, "triage", **shown)


def _form(request: Request, reader: Reader, default_period: str) -> dict[str, Any]:
    """What the request chose, and what its form offers."""
    page = request.args.get("page") or "1"
    if not re.fullmatch("[1-9][0-9]{0,8}", page):
        raise InputError("The page must be a number from 1 on.")
    return {
        "source": request.args.get("source", ""),
        "period": request.args.get("period") or default_period,
        "page": int(page),
        "source_names": source_names(reader.conn),
        "periods": choices(load_years(reader.conn)),
        "licences": load_licences(reader.conn),
    }


def _load_report(request: Request, reader: Reader) -> dict[str, Any]:
    form, only = _form(request, reader, "all"), request.args.get("list", "")
    source, period = form["source"], period_called(form["period"])
    report = load_report(reader.conn, reader.problems(source), source, period)
    return form | {"report": report, "only": only, "lists": report.lists(only, form["page"])}


def _load_problem(request: Request, reader: Reader) -> dict[str, Any]:
    """Any of a problem's threads names it, so an address outlasts a new grouping."""
    form, wanted = _form(request, reader, "all"), request.url_vars["id"]
    period, page = period_called(form["period"]), form["page"]
    thread_id = ROW_ID.fullmatch(wanted) and current_thread_id(reader.conn, int(wanted))
    for problem in reader.problems(form["source"]):
        if any(thread.thread_id == thread_id for thread in problem.threads):
            break
    else:
        raise RefusedRequestError(404, "There is no such problem here, or not any more.")
    recent = problem.among(thread for thread in problem.threads if period.holds(thread.created_at))
    backlog_first = sorted(recent.threads, key=lambda thread: (thread.is_fixed, not thread.is_open))
    return form | {
        "problem": problem,
        "recent": recent,
        "when": period.label,
        "remedies": problem.remedies(reader.known),
        "threads": backlog_first[(page - 1) * _THREADS_PER_PAGE : page * _THREADS_PER_PAGE],
        "pages": ceil(len(backlog_first) / _THREADS_PER_PAGE),
    }


def _load_triage(request: Request, reader: Reader) -> dict[str, Any]:
    form = _form(request, reader, DEFAULT_PERIOD)
    period, page = period_called(form["period"]), form["page"]
    waiting = waiting_threads(reader.conn, form["source"], period)
    queue = queue_of(reader.conn, waiting, period, reader.draft, _MOST_LOOKUPS)
    items = queue.items[(page - 1) * _THREADS_PER_PAGE : page * _THREADS_PER_PAGE]
    answered_in = (item.draft.advice.threads[0] for item in items if item.draft)
    return form | {
        "items": items,
        "thread_ids": {url: find_thread(reader.conn, url) for url in answered_in},
        "summary": queue.summary,
        "pages": ceil(len(queue.items) / _THREADS_PER_PAGE),
    }
