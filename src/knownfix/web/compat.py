"""All that depends on the internals of Datasette 0.65."""

import re
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from datasette import Forbidden, Request, Response, utils
from datasette.database import QueryInterrupted
from datasette.facets import Facet
from datasette.utils.asgi import asgi_send_file

from knownfix.model.answer import Json
from knownfix.store.queries.pages import tag_counts_query

if TYPE_CHECKING:
    from datasette.app import Datasette
    from datasette.database import Database


Send = Callable[[Json], Awaitable[None]]
App = Callable[[Json, Any, Send], Awaitable[None]]

_FILE_CHUNK = 1 << 18


class OtherViews:
    """The views that would answer a request if ours did not."""

    def __init__(self, datasette: "Datasette", our_pattern: str) -> None:
        self._datasette = datasette
        self._our_pattern = our_pattern
        self._routes: list[Any] = []

    def resolve(self, request: Request) -> tuple[Callable[..., Awaitable[Any]], Request] | None:
        """The view, and the request as it would get it from a proxy that strips `base_url`.

        Given the whole path, Datasette puts `base_url` twice in its facet and sort links.
        """
        if not self._routes:
            routes = self._datasette._routes()
            self._routes = [route for route in routes if route[0].pattern != self._our_pattern]
        path = route_path(request)
        match, view = utils.resolve_routes(self._routes, path)
        if not match:
            return None
        route = {"kwargs": match.groupdict()}
        return view, changed(request, path=path, raw_path=path.encode(), url_route=route)


class TagFacet(Facet):  # type: ignore[misc]
    """A facet over lists of tags. Datasette's own unpacks every row's list, and times out."""

    type = "tag"

    async def facet_results(self) -> tuple[list[dict[str, Any]], list[str]]:
        """The facets that were counted, and the columns that took too long."""
        facets, timed_out = [], []
        for given in self.get_configs():
            column = given["config"]["simple"]
            try:
                facets.append(await self._facet(column))
            except QueryInterrupted:
                timed_out.append(column)
        return facets, timed_out

    async def _facet(self, column: str) -> dict[str, Any]:
        size = self.get_facet_size()
        sql = tag_counts_query(self.sql, column, size + 1)
        time_limit = self.ds.setting("facet_time_limit_ms")
        counts = await self.ds.execute(
            self.database, sql, self.params, custom_time_limit=time_limit
        )
        return {
            "name": column,
            "type": "array",  # as Datasette's own would be shown and exported
            "hideable": False,
            "results": [self._choice(column, tag, count) for tag, count in counts.rows[:size]],
            "truncated": len(counts) > size,
        }

    def _choice(self, column: str, tag: str, count: int) -> dict[str, Any]:
        argument = f"{column}__arraycontains"
        is_selected = (argument, tag) in self.get_querystring_pairs()
        toggle = utils.path_with_removed_args if is_selected else utils.path_with_added_args
        path = self.ds.urls.path(toggle(self.request, {argument: tag}))
        return {
            "value": tag,
            "label": tag,
            "count": count,
            "selected": is_selected,
            "toggle_url": self.ds.absolute_url(self.request, path),
        }


async def is_allowed(
    datasette: "Datasette", actor: Any, action: str, database: str, table: str | None = None
) -> bool:
    """A rule on a table comes before one on the database, and that before one on the instance."""
    narrowest = (action, (database, table) if table else database)
    try:
        await datasette.ensure_permissions(
            actor, [narrowest, ("view-database", database), "view-instance"]
        )
    except Forbidden:
        return False
    return True


def set_metadata(datasette: "Datasette", metadata: Json) -> None:
    """Replace the owner's metadata, before Datasette starts."""
    datasette._metadata_local = metadata


def change_default(datasette: "Datasette", setting: str, value: object) -> None:
    """Give a setting another value, unless the owner has."""
    from datasette.app import DEFAULT_SETTINGS

    if datasette.setting(setting) == DEFAULT_SETTINGS[setting]:
        datasette._settings[setting] = value


def intercept_queries(database: "Database", interceptor: Callable[..., Awaitable[Any]]) -> None:
    """Have `interceptor(database, execute, sql, ...)` run each query of Datasette's pages."""
    database.execute = partial(interceptor, database, database.execute)


def change_file(datasette: "Datasette", name: str, path: Path) -> None:
    """Have a database read another file, and forget all that it knew of the old one."""
    from concurrent.futures import ThreadPoolExecutor

    database = datasette.get_database(name)
    fresh = type(database)(datasette, str(path), is_mutable=database.is_mutable)
    vars(database).update(vars(fresh), name=name, route=database.route)
    if datasette.executor:  # each of its threads keeps a connection, under the database's name
        datasette.executor = ThreadPoolExecutor(datasette.setting("num_sql_threads"))


def keep_page_links_relative(datasette: "Datasette") -> None:
    """Datasette spells out the host in facet and next-page links, which a proxy may hide."""
    absolute_url = datasette.absolute_url

    def url(request: Request, path: str) -> str:
        is_page = "table" in request.url_vars and not request.url_vars.get("format")
        return path if is_page else str(absolute_url(request, path))

    datasette.absolute_url = url


def database_pattern(datasette: "Datasette", database: str) -> str:
    """Every spelling of a database in an address, where `~6B` is as good as `k`."""
    route = datasette.get_database(database).route.encode()
    plain = (re.escape(chr(byte)) + ("|[+]" if byte == ord(" ") else "") for byte in route)
    return "".join(
        f"(?:{as_is}|(?i:~{byte:02x}))" for as_is, byte in zip(plain, route, strict=True)
    )


def route_path(request: Request) -> str:
    """The path below `base_url`."""
    return str(request.scope.get("route_path") or request.path)


def changed(request: Request, **scope: object) -> Request:
    return Request(request.scope | scope, request.receive)


def mend_download(response: Response) -> None:
    """Datasette says both that a file is chunked and how long it is, which nginx refuses."""
    response.headers.pop("Transfer-Encoding", None)


async def send_file(send: Send, path: Path, content_type: str) -> None:
    headers = {"cache-control": "private, no-cache"}
    await asgi_send_file(
        send, path, content_type=content_type, chunk_size=_FILE_CHUNK, headers=headers
    )


def allow_other_origins(response: Response) -> None:
    utils.add_cors_headers(response.headers)
    response.headers["Access-Control-Allow-Headers"] = "Authorization, Content-Type"


def link_with(datasette: "Datasette", request: Request, arguments: Json) -> str:
    """This page with some arguments replaced, under `base_url`. None removes an argument."""
    return datasette.urls.path(utils.path_with_replaced_args(request, arguments))  # type: ignore[no-any-return]


def allow_hiding_the_sorted_column() -> None:
    """For the next page's link, Datasette expects an IndexError from a row that lacks it."""
    from datasette.views import table

    class NoSuchColumnError(KeyError, IndexError):
        pass

    class Row(utils.CustomRow):  # type: ignore[misc]
        def __missing__(self, column: str) -> None:
            raise NoSuchColumnError(column)

    table.CustomRow = Row


def can_sign_in() -> bool:
    """Whether an installed plugin says who a visitor is."""
    return _has_plugin_for("actor_from_request")


def tables_may_differ(datasette: "Datasette", database: str) -> bool:
    """Whether a visitor might see one table and not another. Each check takes a millisecond."""
    if _has_plugin_for("permission_allowed"):
        return True
    tables = datasette.metadata("tables", database=database) or {}
    return any("allow" in settings for settings in tables.values())


def _has_plugin_for(hook: str) -> bool:
    from datasette.plugins import pm

    plugins = getattr(pm.hook, hook).get_hookimpls()
    return any(not plugin.plugin_name.startswith("datasette.") for plugin in plugins)


def print_plain_tracebacks() -> None:
    """With Rich, Datasette typesets a page of traceback for each 404, while every visitor waits."""
    from datasette.plugins import pm

    pm.get_plugin("datasette.handle_exception").rich = None
