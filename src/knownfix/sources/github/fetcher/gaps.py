"""Reading a list from the newest update down, in as many runs as it takes.

A list's progress is `top`, the newest update seen, and `gaps`: the stretches below it that are
still unread, newest first. A gap runs from its `ceiling`, on the page at `cursor`, to its `floor`.
"""

from collections.abc import Iterator
from typing import NamedTuple

from knownfix.exceptions import FetchError
from knownfix.model.answer import Json
from knownfix.model.dates import END_OF_TIME
from knownfix.sources.github.fetcher.api import Api, ListPage, updated_at


class Step(NamedTuple):
    updated_at: str
    record: Json | None
    remember: Json  # the progress to store together with the record
    is_hole: bool = False  # an entry of the list cannot be read


def unread(api: Api, name: str, progress: Json) -> Iterator[Step]:
    top = progress.get("top", "")
    gaps = [{"ceiling": END_OF_TIME, "cursor": None, "floor": top}, *progress.get("gaps", [])]
    while gaps:
        gap = gaps.pop(0)
        for record, cursor in _within(gap, api, name):
            if record is None:
                yield Step(END_OF_TIME, None, {}, is_hole=True)
                continue
            top = max(top, updated := updated_at(record))
            rest = gap | {"ceiling": updated, "cursor": cursor}
            yield Step(updated, record, {f"list {name}": {"top": top, "gaps": [rest, *gaps]}})
        yield Step(END_OF_TIME, None, {f"list {name}": {"top": top, "gaps": [*gaps]}})


def _within(gap: Json, api: Api, name: str) -> Iterator[tuple[Json | None, str | None]]:
    """Both ends are included, since several updates can share one second. A hole is None."""
    for cursor, page in _pages(gap, api, name):
        if page.has_hole:
            yield None, cursor
        for record in page.records:
            if updated_at(record) < gap["floor"]:
                return
            if updated_at(record) <= gap["ceiling"]:
                yield record, cursor


def _pages(gap: Json, api: Api, name: str) -> Iterator[tuple[str | None, ListPage]]:
    cursor = gap["cursor"]
    try:
        page = api.page(name, cursor, gap["floor"])
    except FetchError:
        if cursor is None:
            raise
        # GitHub has many ways to refuse an old cursor, and the ceiling finds the place as well.
        cursor, page = None, api.page(name, None, gap["floor"])
    yield cursor, page
    visited = {cursor}
    while cursor := page.next_cursor:
        if cursor in visited:
            raise FetchError("GitHub's pages lead in a circle.")
        visited.add(cursor)
        page = api.page(name, cursor, gap["floor"])
        yield cursor, page
