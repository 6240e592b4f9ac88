"""For maintainers: unanswered threads, each with a reply that is ready to post."""

from functools import partial
from math import ceil
from typing import Any

from datasette import Request, Response

from knownfix.reports.periods import period_called
from knownfix.store.threads.loading import find_thread
from knownfix.triage.drafts import DEFAULT_PERIOD, drafts_for, summary, waiting_threads
from knownfix.web.readers import Reader
from knownfix.web.reports_page import form_of
from knownfix.web.site import Site

_LOOKUPS_PER_PAGE = 100


async def triage_page(site: Site, request: Request) -> Response:
    shown = await site.readers.run(partial(_load, request), slow=True)
    return await site.page(request, "triage", **shown)


def _load(request: Request, reader: Reader) -> dict[str, Any]:
    form = form_of(request, reader, DEFAULT_PERIOD)
    period, page = period_called(form["period"]), form["page"]
    waiting = waiting_threads(reader.conn, form["source"], period)
    looked_up = waiting[(page - 1) * _LOOKUPS_PER_PAGE : page * _LOOKUPS_PER_PAGE]
    drafts = list(drafts_for(looked_up, reader.known, reader.conn))
    among = f" of the {len(looked_up)} that this page covers" if looked_up != waiting else ""
    return form | {
        "drafts": drafts,
        "thread_ids": {
            url: find_thread(reader.conn, url) for d in drafts for url in d.advice.threads
        },
        "summary": summary(len(waiting), len(drafts), period, among),
        "pages": ceil(len(waiting) / _LOOKUPS_PER_PAGE),
    }
