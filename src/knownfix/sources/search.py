"""What all live searches share. Each kind of site has a `search.py`, with a `Searcher`'s functions.

A searcher never touches the database: it yields the threads that it fetches, the likeliest first.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

from knownfix.exceptions import FetchError
from knownfix.http.client import Http
from knownfix.model.thread import Record
from knownfix.sources.fetcher import Target

_ENOUGH_HITS = 20


class Hit(NamedTuple):
    """A thread as a site's search or sitemap lists it."""

    key: str  # as `thread_key` gives it
    title: str
    text: str  # as much of the thread as the listing shows
    record: Any  # what its searcher needs to fetch it


@dataclass(frozen=True, slots=True, kw_only=True)
class Search:
    """One lookup at one source."""

    address: str
    http: Http
    queries: Sequence[str]  # all that may be sent: a few words each, from strict to loose
    closeness: Callable[[Sequence[str]], Sequence[float]]  # of texts to the user's; runs here
    memory: dict[str, Any]  # JSON values that last for a day, and the keys of the threads fetched
    sent: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # remarks for the user

    def hits(self, ask: Callable[[str], Iterable[Hit]]) -> list[Hit]:
        """Send ever looser queries until enough threads match. The closest come first."""
        found: dict[str, Hit] = {}
        for query in self.queries:
            self.sent.append(query)
            try:
                for hit in ask(query):
                    found.setdefault(hit.key, hit)
            except FetchError as failure:
                if not found:
                    raise
                self.notes.append(str(failure))
                break
            if len(found) >= _ENOUGH_HITS:
                break
        return self.closest([*found.values()])

    def closest(self, hits: Sequence[Hit]) -> list[Hit]:
        """By their titles and texts. Equals stay in the site's order."""
        titles = self.closeness([hit.title for hit in hits])
        texts = self.closeness([hit.text for hit in hits])
        order = sorted(range(len(hits)), key=lambda at: -titles[at] - texts[at])
        return [hits[at] for at in order]

    def unfetched(self, hits: Iterable[Hit]) -> list[Hit]:
        return [hit for hit in hits if hit.key not in self.memory]


class Searcher(Protocol):
    def locate(self, name: str) -> Target | None:
        """The whole source, if the name or address can be one of this kind."""

    def search(self, job: Search) -> Iterator[Record]:
        """The threads that are likeliest to be about the user's problem."""
