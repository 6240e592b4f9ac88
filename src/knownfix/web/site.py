"""The knownfix database that a Datasette serves: its addresses, permissions and failures."""

import re
import sqlite3
from collections.abc import Sequence
from contextlib import closing, suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import quote, urlencode

from datasette import Forbidden, Request, Response

from knownfix.exceptions import InputError, KnownfixError
from knownfix.model.answer import Json
from knownfix.model.note import NOTE_SCHEME
from knownfix.store.hidden import has_withheld
from knownfix.store.queries.pages import application_id, table_names
from knownfix.store.stamps import APPLICATION_ID
from knownfix.web import compat

if TYPE_CHECKING:
    from datasette.app import Datasette
    from datasette.database import Database
    from datasette.url_builder import Urls

    from knownfix.web.readers import Readers


# Each of our pages draws on all of these: a fix, for one, quotes a post.
SHOWN_TABLES = ("sources", "threads", "posts", "signatures", "errors", "fixes", "passages", "notes")

POSTS_PER_PAGE = 200

ROW_ID = re.compile("[0-9]{1,18}")  # no longer than SQLite's integers

_SQLITES_OWN = re.compile("^sqlite_|_fts_")  # no rule of access names these


class Site:
    def __init__(self, datasette: "Datasette", database: "Database") -> None:
        from knownfix.web.public_copy import PublicCopy

        self.datasette = datasette
        self.database: str = database.name
        self.path = Path(database.path)
        self.public_copy = PublicCopy(self.path, self._use, self.is_open)
        self.links = Links(datasette.urls, database.name)
        with closing(database.connect()) as conn:
            _complete_metadata(datasette, database.name, table_names(conn))
        compat.keep_page_links_relative(datasette)
        compat.allow_hiding_the_sorted_column()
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
        return dict(self.datasette.metadata())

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

    async def is_open(self) -> bool:
        """Whether visitors need not sign in."""
        return await self.may_see(None, SHOWN_TABLES)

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


def _complete_metadata(datasette: "Datasette", database: str, tables: list[str]) -> None:
    """Lay the owner's metadata over the bundled one, so that a short file describes every table.

    The section `knownfix` applies to our database under any file name. Tables that the bundled
    file does not describe are internals, and are not listed.
    """
    from knownfix.ingest.bundle import bundled
    from knownfix.share.metadata import DEFAULT_NAME, SECTION, read_metadata

    section = read_metadata(bundled(DEFAULT_NAME))["databases"][SECTION]
    section["tables"] |= {
        name: {"hidden": True} for name in tables if name not in section["tables"]
    }
    theirs = datasette.metadata()
    sections = theirs.get("databases") or {}
    for name in [database] if SECTION in datasette.databases else [SECTION, database]:
        section = _laid_over(section, sections.get(name) or {})
    compat.set_metadata(datasette, theirs | {"databases": sections | {database: section}})


def _laid_over(below: Json, above: Json) -> Json:
    tables = dict(below["tables"])
    for name, settings in (above.get("tables") or {}).items():
        inherited = dict(tables.get(name, {}))
        if settings and settings.keys() & {"sort", "sort_desc"}:  # Datasette takes only one
            inherited.pop("sort", None)
            inherited.pop("sort_desc", None)
        tables[name] = inherited | (settings or {})
    return below | above | {"tables": tables}


class Links:
    def __init__(self, urls: "Urls", database: str) -> None:
        self._urls = urls
        self._database = database

    def similar(self, text: str = "", check: str = "", **more: str) -> str:
        return self._path("/-/similar", check=check, text=text, **more)

    def browse(self) -> str:
        return self._path("/-/browse")

    def error(self, signature_id: int, page: int = 1, **more: object) -> str:
        return self._path(f"/-/error/{signature_id}", page=page if page > 1 else "", **more)

    def note(self, name: str, page: int = 1, **more: object) -> str:
        """By its name or its address."""
        path = f"/-/note/{quote(name.removeprefix(NOTE_SCHEME), safe='')}"
        return self._path(path, page=page if page > 1 else "", **more)

    def thread(self, thread_id: int, page: int = 1) -> str:
        return self._path(f"/-/thread/{thread_id}", page=page if page > 1 else "")

    def post(self, thread_id: int, number: int) -> str:
        return f"{self.thread(thread_id, page_of(number))}#post-{number}"

    def reports(self, source: str = "", **more: object) -> str:
        return self._path("/-/reports", source=source, **more)

    def problem(self, thread_id: int, source: str = "", **more: object) -> str:
        return self._path(f"/-/problem/{thread_id}", source=source, **more)

    def triage(self, source: str = "", **more: object) -> str:
        return self._path("/-/triage", source=source, **more)

    def tables(self) -> str:
        return str(self._urls.database(self._database))

    def database_name(self) -> str:
        """As addresses spell it."""
        return self.tables().rpartition("/")[2]

    def table(self, name: str, **filters: object) -> str:
        return self._path(self._urls.table(self._database, name), **filters)

    def static(self, name: str) -> str:
        return str(self._urls.static_plugins("knownfix", name))

    def style_sheets(self) -> list[str]:
        """In Datasette's own type of text, by which it knows that `base_url` is there already."""
        sheets = ("theme.css", "datasette.css", "pages.css")
        return [self._urls.static_plugins("knownfix", sheet) for sheet in sheets]

    def _path(self, path: str, /, **arguments: object) -> str:
        query = urlencode({name: value for name, value in arguments.items() if value != ""})
        return f"{self._urls.path(path)}?{query}" if query else str(self._urls.path(path))


def page_of(post_number: int) -> int:
    """Pages go by post numbers, so that a post's address needs no query to work out."""
    return max(post_number - 1, 0) // POSTS_PER_PAGE + 1


async def ensure_visible(site: Site, request: Request) -> None:
    """Raise `Forbidden` unless the visitor may see all the tables, which quote one another."""
    await _ensure_tables(site, request, SHOWN_TABLES)


async def ensure_all_visible(site: Site, request: Request) -> None:
    """For SQL and the download, which reach every table."""
    tables = await site.datasette.get_database(site.database).table_names()
    await _ensure_tables(site, request, [name for name in tables if not _SQLITES_OWN.search(name)])


async def ensure_downloadable(site: Site, request: Request) -> None:
    await ensure_all_visible(site, request)
    action = "view-database-download"
    has_hidden_posts = await site.readers.run(lambda reader: has_withheld(reader.conn))
    if has_hidden_posts or not (
        site.datasette.setting("allow_download")
        and await compat.is_allowed(site.datasette, request.actor, action, site.database)
    ):
        raise Forbidden("The database cannot be downloaded.")


async def _ensure_tables(site: Site, request: Request, tables: Sequence[str]) -> None:
    """Every request for data passes here, so this is also where the public copy is updated."""
    if not await site.may_see(request.actor, tables):
        raise Forbidden("You do not have permission to view this.")
    if not await site.public_copy.keep_current():
        raise RefusedRequestError(503, "The site is being updated. Try again in a minute.")


class RefusedRequestError(InputError):
    """Bad input that has an HTTP status of its own."""

    def __init__(self, status: int, sentence: str) -> None:
        super().__init__(sentence)
        self.status = status


def status_of(problem: InputError) -> int:
    return problem.status if isinstance(problem, RefusedRequestError) else 400


async def failure(site: Site, request: Request, status: int, sentence: str) -> Response:
    if wants_json(request):
        response = Response.json({"ok": False, "error": sentence, "status": status}, status=status)
    else:
        response = await site.page(request, "failure", status, sentence=sentence)
    if status == 503:
        response.headers["Retry-After"] = "60"
    return response


def wants_json(request: Request) -> bool:
    return bool(request.path.endswith(".json"))
