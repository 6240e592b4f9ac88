"""What the walk over a repository needs of an API, be it GraphQL or REST."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, Protocol

from knownfix.exceptions import FetchError
from knownfix.http.response import UnavailableError
from knownfix.model.answer import Json


class EventsMissingError(FetchError):
    """An issue came with its comments, but without the events that say what closed it."""

    def __init__(self, record: Json, cause: FetchError) -> None:
        super().__init__(f"It is stored, but not what closed it. {cause}")
        self.record = record


class CommentsMissingError(UnavailableError):
    """Nothing that is stored is deleted for this: only the thread's own absence says that."""

    def __init__(self) -> None:
        super().__init__("GitHub has it, but does not find all of its comments.")


class ListPage(NamedTuple):
    records: list[Json]  # most recently updated first
    next_cursor: str | None
    has_hole: bool = False  # it has an entry of which GitHub would not even give the number


class Repository(NamedTuple):
    lists: tuple[str, ...]  # the names of the lists that this API can read of it
    sections: tuple[str, ...]  # where a missing thread is a deleted one: issues, discussions
    private: bool | None  # None if this API cannot tell
    switched_off: tuple[str, ...] = ()  # the sections that its owner does not use


class Api(Protocol):
    threads_at_once: int  # how many `by_ids` takes

    def repository(self) -> Repository: ...

    def check(self) -> None:
        """Raise a FetchError unless GitHub answers for the repository at all."""

    def is_closed(self) -> bool:
        """Whether GitHub itself says that there is no such repository to be seen."""

    def has_requests_to_spare(self) -> bool: ...

    def by_ids(self, ids: Sequence[str], section: str) -> list[Json]:
        """Those of these threads that can be had with one request, as a list has them."""

    def page(self, name: str, cursor: str | None, since: str) -> ListPage:
        """A page of a list. It may hold records from before `since`."""

    def completed(self, record: Json) -> Json | None:
        """A listed record with all of its comments and events, or None if it has just gone."""

    def thread(self, number: int, section: str) -> Json | None:
        """A complete record, or None only if GitHub says that it has none of this number."""

    def answers(self) -> Iterator[tuple[int, dict[int, str]]]:
        """How many discussions are answered, with a page of their numbers and answers' ids."""


def updated_at(record: Json) -> str:
    return str(record.get("updatedAt") or record["updated_at"])


def section_of(record: Json) -> str:
    return "discussions" if record.get("url", "").split("/")[-2:-1] == ["discussions"] else "issues"
