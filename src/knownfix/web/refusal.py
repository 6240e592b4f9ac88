"""A request that the site turns down."""

import re
from typing import TYPE_CHECKING

from datasette import Request, Response

from knownfix.exceptions import InputError

if TYPE_CHECKING:
    from knownfix.web.site import Site

ROW_ID = re.compile("[0-9]{1,18}")  # no longer than SQLite's integers


class RefusedRequestError(InputError):
    """Bad input that has an HTTP status of its own."""

    def __init__(self, status: int, sentence: str) -> None:
        super().__init__(sentence)
        self.status = status


def status_of(problem: InputError) -> int:
    return problem.status if isinstance(problem, RefusedRequestError) else 400


def row_id_in(request: Request, if_none: str) -> int:
    """The id in a page's address. Whatever cannot be one gets a 404 with this sentence."""
    digits = request.url_vars["id"]
    if not ROW_ID.fullmatch(digits):
        raise RefusedRequestError(404, if_none)
    return int(digits)


async def failure(site: "Site", request: Request, status: int, sentence: str) -> Response:
    if wants_json(request):
        return Response.json({"ok": False, "error": sentence, "status": status}, status=status)
    return await site.page(request, "failure", status, sentence=sentence)


def wants_json(request: Request) -> bool:
    return bool(request.path.endswith(".json"))
