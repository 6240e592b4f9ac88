"""Keeping the posts that a moderator hid out of Datasette's table and row pages."""

from datasette import Request, Response
from datasette.filters import FilterArguments
from datasette.utils import tilde_decode

from knownfix.web.site import Site

_HIDDEN = (
    "SELECT posts.id FROM marks CROSS JOIN posts"
    " ON posts.thread_id = marks.thread_id AND posts.key = marks.post_key WHERE mark = 'hide'"
)


async def without_hidden_posts(site: Site) -> FilterArguments | None:
    # Only if there are any: with a condition, counting the posts has to visit each.
    hidden = await site.datasette.get_database(site.database).execute(f"{_HIDDEN} LIMIT 1")
    return FilterArguments([f"id NOT IN ({_HIDDEN})"]) if hidden.rows else None


def post_row(site: Site, request: Request) -> Response:
    """Datasette's row page takes no filter, so the table stands in for it."""
    table = site.links.table("posts", id=tilde_decode(request.url_vars["id"]))
    address = table.replace("?", f"{request.url_vars['format'] or ''}?", 1)
    return Response.redirect(f"{address}&{request.query_string}".rstrip("&"))
