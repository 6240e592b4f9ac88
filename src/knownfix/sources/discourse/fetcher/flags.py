"""Finding the topics that were solved or closed, neither of which counts as activity.

Each has a list of its own. Ordered by creation, its last page shifts whenever a topic joins or
leaves it, so one request shows whether anything has, and how long the list now is.
"""

from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from knownfix.model.answer import Json
from knownfix.sources.discourse.fetcher.forum import TopicPage


class Flag(NamedTuple):
    name: str
    field: str  # of a list's item
    query: Mapping[str, str]  # which lists only the topics that have it


FLAGS = (
    Flag("solved", "has_accepted_answer", {"solved": "yes"}),
    Flag("closed", "closed", {"status": "closed"}),
)


class Change(NamedTuple):
    items: list[Json]  # from the start of the list, as far as it differs
    memo: Json  # all its `ids`, the number of its last `page`, and the ids on that: its `ending`


def flagged_since(known: Json | None, pages: Callable[[int], Iterator[TopicPage]]) -> Change | None:
    """How the list differs from the `known` memo. `pages` reads it from a given page on."""
    known_ids, last_page = (known["ids"], known["page"]) if known else ([], 0)
    tail = [page.ids for page in pages(last_page) if page.items] if known else []
    ending = [topic_id for ids in tail for topic_id in ids]
    if known and ending == known["ending"]:
        return None
    positions = {topic_id: position for position, topic_id in enumerate(known_ids)}
    items: list[Json] = []
    memo: Json = {"page": 0, "ending": [], "ids": []}
    for number, page in enumerate(page for page in pages(0) if page.items):
        items += page.items
        memo = {"page": number, "ending": page.ids, "ids": memo["ids"] + page.ids}
        if tail and number < last_page and page.ids[-1] in positions:
            # Most changes are to young topics. Stop once the known rest explains the last page.
            ids = memo["ids"] + known_ids[positions[page.ids[-1]] + 1 :]
            if ids[last_page * len(page.ids) :] == ending:
                memo = {"page": last_page + len(tail) - 1, "ending": tail[-1], "ids": ids}
                break
    return Change(items, memo)
