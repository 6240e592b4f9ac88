"""Reading one list of topics as far as it has changed."""

from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import count

from knownfix.exceptions import FetchError
from knownfix.model.dates import moment
from knownfix.sources.discourse.fetcher.forum import Json, ListPage
from knownfix.sources.discourse.fetcher.topics import Topics
from knownfix.sources.fetching import Batch, Job
from knownfix.sources.fields import utc


class TopicList:
    """The latest topics, or those of a category or tag."""

    def __init__(self, path: str, topics: Topics, job: Job, **filters: str) -> None:
        self.categories_seen: set[int | None] = set()
        self.is_whole = False  # whether this run has seen every topic in it
        self._path = path
        self._filters = filters
        self._topics = topics
        self._job = job
        self._page_count = 0

    def changes(self) -> Iterator[Batch]:
        yield from self._bumped()
        if not (self.is_whole and self._page_count == 1):
            yield from self._solved()

    def _bumped(self) -> Iterator[Batch]:
        """Walk from the newest activity back to where the last finished walk began."""
        name = f"list bumped {self._path}"
        caught_up, newest = self._job.memory.get(name, ""), ""
        began = moment(datetime.now(UTC))
        pins: list[Json] = []
        for page in self._pages_by_activity():
            self.categories_seen.update(item.get("category_id") for item in page.items)
            items = sorted(page.items, key=_activity, reverse=True)
            newest = newest or max(map(_activity, items), default="")
            # Pinned topics lead the list however old they are: they wait, and say nothing of time.
            oldest = min((_activity(item) for item in items if not _is_pinned(item)), default=None)
            pins += [item for item in items if _activity(item) < (oldest or "")]
            yield from self._fetch([item for item in items if _activity(item) >= (oldest or "")])
            if oldest and page.has_more and (oldest <= caught_up or oldest < self._job.since):
                break
        else:
            self.is_whole = True
        yield from self._fetch(pins)
        if self._job.since <= caught_up:
            # One imported topic with a date in the future must not end every later walk early.
            yield Batch(remember={name: min(newest, began)})

    def _pages_by_activity(self) -> Iterator[ListPage]:
        """Paging is by offset, so a deletion moves a topic onto a page that is already behind us.

        A page whose topics took time to fetch is therefore read again before the next.
        """
        previous = None
        for number in count():
            while True:
                tried = len(self._topics.tried)
                page = self._page(number, previous, order="activity")
                self._page_count = number + 1
                yield page
                if not page.has_more:
                    return
                if len(self._topics.tried) == tried:
                    break
            previous = page

    def _solved(self) -> Iterator[Batch]:
        """Accepting an answer bumps nothing, but it shifts the end of the list of solved topics."""
        name = f"list solved {self._path}"
        known = self._job.memory.get(name)
        if known and _ending(list(self._solved_pages(known["page"]))) == known["ending"]:
            return
        pages = list(self._solved_pages(0))
        yield from self._fetch([item for page in pages for item in page.items], known_too=True)
        ids = [item["id"] for page in pages for item in page.items]
        no_longer = [i for i in {*(known or {}).get("ids", [])} - {*ids} if self._topics.note(i)]
        last = max((number for number, page in enumerate(pages) if page.items), default=0)
        note = {"page": last, "ending": _ending(pages[last:]), "ids": ids}
        yield Batch(remember={name: note, **self._topics.made_due(no_longer)})

    def _solved_pages(self, first: int) -> Iterator[ListPage]:
        page = None
        for number in count(first):
            page = self._page(number, page, order="created", solved="yes")
            # Without the plugin the filter is ignored, and the list is the whole forum.
            if not all(item.get("has_accepted_answer") or _is_pinned(item) for item in page.items):
                return
            yield page
            if not page.has_more:
                return

    def _page(self, number: int, previous: ListPage | None, **query: str) -> ListPage:
        page = self._topics.forum.list_page(self._path, number, **self._filters, **query)
        if previous and page.has_more and _ending([page]) == _ending([previous]):
            raise FetchError(f"{self._job.address} gives the same topics on every page.")
        return page

    def _fetch(self, items: list[Json], *, known_too: bool = False) -> Iterator[Batch]:
        for item in items:
            is_recent = _activity(item) >= self._job.since
            is_wanted = is_recent or (known_too and self._topics.note(item["id"]))
            if is_wanted and self._topics.has_changed(item):
                yield self._topics.fetch(item["id"], item)


def _activity(item: Json) -> str:
    return utc(item.get("bumped_at") or item.get("last_posted_at") or item.get("created_at"))


def _is_pinned(item: Json) -> bool:
    return bool(item.get("pinned") or item.get("pinned_globally"))


def _ending(pages: list[ListPage]) -> list[int]:
    return [item["id"] for page in pages for item in page.items]
