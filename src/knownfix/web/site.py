"""The knownfix database that a Datasette serves, and who may see it."""

import sqlite3
from contextlib import closing, suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from datasette import Request, Response

from knownfix.exceptions import DatabaseError
from knownfix.store.stamps import APPLICATION_ID
from knownfix.web.links import Links

if TYPE_CHECKING:
    from datasette.app import Datasette
    from datasette.database import Database

    from knownfix.web.readers import Readers

# Each of our pages draws on all of these: a fix, for one, quotes a post.
_SHOWN_TABLES = ("sources", "threads", "posts", "signatures", "errors", "fixes")
_NAME_IN_METADATA = "knownfix"


class Site:
    def __init__(self, datasette: "Datasette", database: "Database") -> None:
        self.datasette = datasette
        self.database: str = database.name
        self.path = Path(database.path)
        self.links = Links(datasette.urls, database.name)
        # What metadata.yml says of "knownfix", if our file has another name.
        self.metadata: dict[str, Any] = {}

    @cached_property
    def readers(self) -> "Readers":
        from knownfix.web.readers import Readers

        return Readers(self.path)

    @property
    def title(self) -> str:
        return str(self.datasette.metadata("title") or "knownfix")

    @property
    def _neighbours(self) -> list[str]:
        return sorted(self.datasette.databases.keys() - {self.database, "_internal"})

    async def start(self) -> None:
        if _NAME_IN_METADATA not in self.datasette.databases:
            self.metadata = (self.datasette.metadata("databases") or {}).get(_NAME_IN_METADATA, {})
        if not self._neighbours:
            # Trying each column costs a large table a second, and the metadata names the facets.
            # Datasette has only this one switch for all databases, and no public way to set it.
            self.datasette._settings["suggest_facets"] = False
        # Opening brings an older database up to date. If that fails, each page says why.
        with suppress(DatabaseError):
            await self.readers.run(lambda reader: reader.overview())

    async def ensure_visible(self, request: Request) -> None:
        """Raise `Forbidden` unless Datasette would show this visitor the tables themselves."""
        wider = [("view-database", self.database), "view-instance"]
        for table in _SHOWN_TABLES:
            permissions = [("view-table", (self.database, table)), *wider]
            await self.datasette.ensure_permissions(request.actor, permissions)

    async def other_databases(self, actor: Any) -> list[dict[str, str]]:
        """Menu links to what Datasette's own home page, which ours replaces, would list."""
        menu = []
        for name in self._neighbours:
            permissions = [("view-database", name), "view-instance"]
            visible, _ = await self.datasette.check_visibility(actor, permissions=permissions)
            if visible:
                menu.append({"href": self.datasette.urls.database(name), "label": name})
        return menu

    async def page(self, request: Request, name: str, status: int = 200, **shown: Any) -> Response:
        context = {"metadata": self.datasette.metadata(), **shown}
        html = await self.datasette.render_template(f"knownfix/{name}.html", context, request)
        # Not `no-store`: with it, the back button would ask to post the paste again.
        headers = {"Cache-Control": "private, no-cache", "Referrer-Policy": "no-referrer"}
        return Response.html(html, status=status, headers=headers)


def site_of(datasette: "Datasette") -> Site | None:
    """The site over the first knownfix database that this Datasette serves, if there is one."""
    if not hasattr(datasette, "knownfix_site"):
        database = next(filter(_is_ours, datasette.databases.values()), None)
        datasette.knownfix_site = database and Site(datasette, database)
    site: Site | None = datasette.knownfix_site
    return site


def _is_ours(database: "Database") -> bool:
    if database.is_memory:
        return False
    try:
        with closing(database.connect()) as conn:
            return bool(conn.execute("PRAGMA application_id").fetchone() == (APPLICATION_ID,))
    except sqlite3.DatabaseError:
        return False  # Datasette reports a file that it cannot open
