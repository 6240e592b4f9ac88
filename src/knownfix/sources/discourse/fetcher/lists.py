"""Reading one list of topics as far as it has changed."""

from collections.abc import Generator, Iterator
from itertools import count

from knownfix.exceptions import FetchError
from knownfix.model.answer import Json
from knownfix.model.dates import now, utc
from knownfix.sources.discourse.fetcher.flags import FLAGS, Flag, flagged_since
from knownfix.sources.discourse.fetcher.forum import PageLimitError, TopicPage
from knownfix.sources.discourse.fetcher.topics import Topics
from knownfix.sources.failures import LOCAL_FAILURES, gap
from knownfix.sources.fetching import Batch, Job

SITEMAP_READ = "list sitemap"

_MOST_FAILED_PAGES_IN_A_ROW = 3


class TopicList:
    """The latest topics, or those of a category or tag."""

    def __init__(self, path: str, topics: Topics, job: Job, **filters: str) -> None:
        self.categories_seen: set[int | None] = set()
        self.name = f"the list {topics.forum.base}{path}"
        self.name_of_oldest = f"the oldest topics of {topics.forum.base}{path}"
        self._path = path
        self._filters = filters
        self._topics = topics
        self._job = job
        self._is_one_page = False
        self._failure: FetchError | None = None

    def changes(self) -> Iterator[Batch]:
        """Only a first page that fails raises: the walk goes round any other."""
        is_caught_up = yield from self._bumped()
        for flag in () if self._is_one_page else FLAGS:
            try:
                yield from self._flagged(flag)
            except LOCAL_FAILURES as error:
                yield self._failed(error)
        if is_caught_up and not self._failure:
            yield Batch(recovered=[self.name])

    def starts_with_changes(self) -> bool:
        items = self._page(0, None, order="activity").items
        return any(self._is_recent(item) and self._topics.has_changed(item) for item in items)

    def _bumped(self) -> Generator[Batch, None, bool]:
        """Walk from the newest activity back to where the last finished walk began."""
        name = f"list bumped {self._path}"
        caught_up, newest = self._job.memory.get(name, ""), ""
        began = now()
        pins: list[Json] = []
        without_page: list[str] = []  # the next walk goes back to these, to see if they are listed
        for page in self._pages_by_activity():
            if isinstance(page, Batch):
                yield page
                continue
            self.categories_seen.update(item.get("category_id") for item in page.items)
            items = sorted(page.items, key=_activity, reverse=True)
            newest = newest or max(map(_activity, items), default="")
            # Pinned topics lead the list however old they are: they wait, and say nothing of time.
            oldest = min((_activity(item) for item in items if not _is_pinned(item)), default=None)
            pins += [item for item in items if _activity(item) < (oldest or "")]
            yield from self._fetch([item for item in items if _activity(item) >= (oldest or "")])
            without_page += [_activity(i) for i in items if self._topics.lacks_page(i["id"])]
            if oldest and page.has_more and (oldest <= caught_up or oldest < self._job.since):
                break
        yield from self._fetch(pins)
        if self._failure or self._job.since > caught_up:
            return False
        # One imported topic with a date in the future must not end every later walk early.
        yield Batch(remember={name: min(newest, began, *without_page)})
        return True

    def _pages_by_activity(self) -> Iterator[TopicPage | Batch]:
        """Each page, or the batch that reports why it is missing.

        Paging is by offset, so a deletion moves a topic onto a page that is already behind us.
        A page whose topics took time to fetch is therefore read again before the next.
        """
        previous, number, failed_in_a_row = None, 0, 0
        while failed_in_a_row < _MOST_FAILED_PAGES_IN_A_ROW:
            try:
                page = self._page(number, previous, order="activity")
            except PageLimitError as error:
                yield gap(self.name_of_oldest, error).remembering({SITEMAP_READ: None})
                return
            except LOCAL_FAILURES as error:
                if not number:
                    raise
                yield self._failed(error)
                number, failed_in_a_row = number + 1, failed_in_a_row + 1
                continue
            tried, failed_in_a_row = len(self._topics.tried), 0
            self._is_one_page = not (number or page.has_more)
            yield page
            if not page.has_more:
                return
            if len(self._topics.tried) == tried:
                previous, number = page, number + 1

    def _flagged(self, flag: Flag) -> Iterator[Batch]:
        name = f"list {flag.name} {self._path}"
        known = self._job.memory.get(name)
        if change := flagged_since(known, lambda first: self._flagged_pages(flag, first)):
            yield from self._fetch(change.items, known_too=True)
            no_longer = {*(known or {}).get("ids", [])} - {*change.memo["ids"]}
            due = self._topics.made_due([i for i in no_longer if self._topics.memo(i)])
            yield Batch(remember={name: change.memo, **due})

    def _flagged_pages(self, flag: Flag, first: int) -> Iterator[TopicPage]:
        page = None
        for number in count(first):
            try:
                page = self._page(number, page, order="created", **flag.query)
            except PageLimitError:
                return
            # A forum that lacks the filter ignores it, and lists every topic.
            if not all(item.get(flag.field) or _is_pinned(item) for item in page.items):
                return
            yield page
            if not page.has_more:
                return

    def _page(self, number: int, previous: TopicPage | None, **query: str) -> TopicPage:
        page = self._topics.forum.list_page(self._path, number, **self._filters, **query)
        if previous and page.has_more and page.ids == previous.ids:
            raise FetchError(f"{self._job.address} gives the same topics on every page.")
        return page

    def _fetch(self, items: list[Json], *, known_too: bool = False) -> Iterator[Batch]:
        for item in items:
            is_wanted = self._is_recent(item) or (known_too and self._topics.memo(item["id"]))
            if is_wanted and self._topics.has_changed(item):
                yield self._topics.fetch(item["id"], item)

    def _is_recent(self, item: Json) -> bool:
        return _activity(item) >= self._job.since

    def _failed(self, error: FetchError) -> Batch:
        self._failure = error
        return gap(self.name, error)


def _activity(item: Json) -> str:
    return utc(item.get("bumped_at") or item.get("last_posted_at") or item.get("created_at"))


def _is_pinned(item: Json) -> bool:
    return bool(item.get("pinned") or item.get("pinned_globally"))
