"""For a visitor with no error in hand: each community, with its categories and tags."""

from typing import Any

from datasette import Request, Response

from knownfix.store.queries.listings import load_licences
from knownfix.store.threads.sources import source_urls
from knownfix.web.readers import Reader
from knownfix.web.site import Site


async def browse_page(site: Site, request: Request) -> Response:
    return await site.page(request, "browse", **await site.readers.run(_load))


def _load(reader: Reader) -> dict[str, Any]:
    return {
        "overview": reader.overview(),
        "addresses": source_urls(reader.conn),
        "licences": load_licences(reader.conn),
    }
