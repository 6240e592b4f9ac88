"""The addresses of the site's pages, under Datasette's `base_url`."""

from typing import TYPE_CHECKING
from urllib.parse import quote, urlencode

from knownfix.model.note import NOTE_SCHEME

if TYPE_CHECKING:
    from datasette.url_builder import Urls

POSTS_PER_PAGE = 200


class Links:
    def __init__(self, urls: "Urls", database: str) -> None:
        self._urls = urls
        self._database = database

    def similar(self, text: str = "", **more: str) -> str:
        return self._path("/-/similar", text=text, **more)

    def browse(self) -> str:
        return self._path("/-/browse")

    def error(self, signature_id: int, page: int = 1) -> str:
        return self._path(f"/-/error/{signature_id}", page=page if page > 1 else "")

    def note(self, name: str, page: int = 1) -> str:
        """By its name or its address."""
        path = f"/-/note/{quote(name.removeprefix(NOTE_SCHEME), safe='')}"
        return self._path(path, page=page if page > 1 else "")

    def thread(self, thread_id: int, page: int = 1) -> str:
        return self._path(f"/-/thread/{thread_id}", page=page if page > 1 else "")

    def post(self, thread_id: int, number: int) -> str:
        return f"{self.thread(thread_id, page_of(number))}#post-{number}"

    def reports(self, source: str = "", **more: object) -> str:
        return self._path("/-/reports", source=source, **more)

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
