"""The Datasette plugin: its hooks, which do nothing where no knownfix database is served.

Every Datasette on this machine imports this module, so the rest is imported on demand.
"""

import sqlite3
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Any

from datasette import Request, hookimpl

from knownfix.store.queries.pages import HAS_TAG
from knownfix.web.compat import App, TagFacet
from knownfix.web.site import site_of

if TYPE_CHECKING:
    from datasette.app import Datasette
    from datasette.filters import FilterArguments
    from jinja2 import Environment

# mypy cannot see through Datasette's decorator.
# mypy: disallow-untyped-decorators = false


@hookimpl
def startup(datasette: "Datasette") -> Callable[[], Awaitable[None]] | None:
    site = site_of(datasette)
    return site.start if site else None


@hookimpl
def register_routes(datasette: "Datasette") -> list[tuple[str, Any]]:
    if not (site := site_of(datasette)):
        return []
    from knownfix.web.routes import routes

    return routes(site)


@hookimpl
def skip_csrf(datasette: "Datasette", scope: dict[str, Any]) -> bool:
    """A lookup is posted only for its size. It changes nothing, so it needs no token."""
    lookups = ("/-/similar", "/-/similar.json")
    paths = (*lookups, *map(datasette.urls.path, lookups))
    return site_of(datasette) is not None and scope["path"] in paths


@hookimpl
def prepare_connection(conn: sqlite3.Connection, database: str, datasette: "Datasette") -> None:
    site = site_of(datasette)
    if site and database == site.database:
        from knownfix.store.hidden import deny_withheld

        conn.set_authorizer(deny_withheld)


@hookimpl
def prepare_jinja2_environment(env: "Environment", datasette: "Datasette") -> None:
    if site := site_of(datasette):
        from knownfix.web.routes import prepare_templates

        prepare_templates(env, site)


@hookimpl
def extra_css_urls(datasette: "Datasette") -> list[str]:
    """These load before the owner's own."""
    site = site_of(datasette)
    return site.links.style_sheets() if site else []


@hookimpl
def menu_links(datasette: "Datasette", actor: Any) -> Awaitable[list[dict[str, str]]] | None:
    site = site_of(datasette)
    return site.other_databases(actor) if site else None


@hookimpl
def render_cell(
    datasette: "Datasette", database: str, table: str | None, row: Any, column: str, value: Any
) -> str | None:
    site = site_of(datasette)
    if not (site and table and database == site.database):
        return None
    from knownfix.web.tables import cell

    return cell(site.links, table, row, column, value)


@hookimpl
def asgi_wrapper(datasette: "Datasette") -> Callable[[App], App]:
    if not (site := site_of(datasette)):
        return lambda app: app
    from knownfix.web.routes import wrapped

    return lambda app: wrapped(site, app)


@hookimpl
def register_facet_classes() -> list[type]:
    return [TagFacet]  # idle unless a table's metadata names it


@hookimpl
def filters_from_request(
    datasette: "Datasette", request: Request, database: str, table: str
) -> "FilterArguments | None":
    from datasette.filters import FilterArguments

    site, tag = site_of(datasette), request.args.get("tags__arraycontains")
    is_tagged = site and tag and (database, table) == (site.database, "threads")
    return FilterArguments([HAS_TAG], {"tag": tag}) if is_tagged else None
