"""The knownfix database that a Datasette serves."""

import sqlite3
from collections.abc import Sequence
from contextlib import closing, suppress
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from datasette import Request, Response

from knownfix.exceptions import KnownfixError
from knownfix.store.queries.table_queries import application_id, table_names
from knownfix.store.stamps import APPLICATION_ID
from knownfix.web import compat
from knownfix.web.links import Links

if TYPE_CHECKING:
    from datasette.app import Datasette
    from datasette.database import Database

    from knownfix.web.readers import Readers

# Each of our pages draws on all of these: a fix, for one, quotes a post.
SHOWN_TABLES = ("sources", "threads", "posts", "signatures", "errors", "fixes", "passages", "notes")


class Site:
    def __init__(self, datasette: "Datasette", database: "Database") -> None:
        from knownfix.web.exports import checked_query
        from knownfix.web.metadata import complete_metadata
        from knownfix.web.public_copy import PublicCopy

        self.datasette = datasette
        self.database: str = database.name
        self.path = Path(database.path)
        self.public_copy = PublicCopy(
            self.path, self._use, partial(self.may_see, None, SHOWN_TABLES)
        )
        self.links = Links(datasette.urls, database.name)
        with closing(database.connect()) as conn:
            complete_metadata(datasette, database.name, table_names(conn))
        compat.intercept_queries(database, checked_query)
        compat.keep_page_links_relative(datasette)
        compat.print_plain_tracebacks()
        if not self._neighbours:  # Datasette has one set of settings for all databases
            # Trying each column costs a large table a second, and the metadata names the facets.
            compat.change_default(datasette, "suggest_facets", False)
            compat.change_default(datasette, "max_csv_mb", 0)

    @cached_property
    def readers(self) -> "Readers":
        from knownfix.web.readers import Readers

        return Readers(self.path)

    @property
    def metadata(self) -> dict[str, Any]:
        return compat.metadata_of(self.datasette)

    @property
    def title(self) -> str:
        return str(self.metadata.get("title") or "knownfix")

    @property
    def tables(self) -> dict[str, Any]:
        """What the metadata says of each table, in its order."""
        return dict(self.metadata["databases"][self.database]["tables"])

    @property
    def _neighbours(self) -> list[str]:
        return sorted(self.datasette.databases.keys() - {self.database, "_internal"})

    async def start(self) -> None:
        # Opening brings an older database up to date. If that fails, each page says why.
        with suppress(KnownfixError):
            await self.public_copy.keep_current()
            await self.readers.run(lambda reader: reader.overview())

    async def may_see(self, actor: Any, tables: Sequence[str]) -> bool:
        may_differ = compat.tables_may_differ(self.datasette, self.database)
        for table in tables if may_differ else tables[:1]:
            if not await compat.is_allowed(
                self.datasette, actor, "view-table", self.database, table
            ):
                return False
        return True

    async def other_databases(self, actor: Any) -> list[dict[str, str]]:
        """Menu links to what Datasette's own home page, which ours replaces, would list."""
        return [
            {"href": self.datasette.urls.database(name), "label": name}
            for name in self._neighbours
            if await compat.is_allowed(self.datasette, actor, "view-database", name)
        ]

    async def page(self, request: Request, name: str, status: int = 200, **shown: Any) -> Response:
        context = {"metadata": self.metadata, **shown}
        html = await self.datasette.render_template(f"knownfix/{name}.html", context, request)
        headers = {"Cache-Control": "private, no-cache", "Referrer-Policy": "no-referrer"}
        return Response.html(html, status=status, headers=headers)

    def _use(self, path: Path) -> None:
        """Serve this file from now on, under the same name."""
        from knownfix.web.readers import Readers

        compat.change_file(self.datasette, self.database, path)
        self.path, self.readers = path, Readers(path)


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
            return application_id(conn) == APPLICATION_ID
    except sqlite3.DatabaseError:
        return False  # Datasette reports a file that it cannot open
