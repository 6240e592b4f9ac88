"""The categories that a forum's main list leaves out.

No list says which they are. One that the main list has never shown is `muted`, and its own list is
read in every run. The others are `quiet` while the main list shows nothing of theirs, and are
looked into in turn, since a category can be muted at any time.
"""

from collections.abc import Iterator

from knownfix.http.response import NotFoundError
from knownfix.model.answer import Json
from knownfix.sources.discourse.fetcher.categories import Category
from knownfix.sources.discourse.fetcher.forum import AccessError
from knownfix.sources.discourse.fetcher.lists import TopicList
from knownfix.sources.discourse.fetcher.topics import Topics
from knownfix.sources.failures import LOCAL_FAILURES
from knownfix.sources.fetching import Batch, Job

_QUIET_EACH_RUN = 25


def sort_categories(categories: list[Category], seen: set[int | None], job: Job) -> Json:
    """The memos that say which of these are muted, given those `seen` in the main list."""
    shown = {*job.memory.get("list shown", []), *filter(None, seen)}
    turns = {category_id: n for n, (category_id, _) in enumerate(job.memory.get("list quiet", []))}
    quiet = sorted((c for c in categories if c.id in shown), key=lambda c: turns.get(c.id, -1))
    failing = {c.id for c in categories if any(name.endswith(c.path) for name in job.failing)}
    own = [c for c in categories if c.id in failing or not (c.id in shown or c.is_empty)]
    return {
        "list shown": sorted(shown),
        "list quiet": [[category.id, category.path] for category in quiet],
        "list muted": [category.path for category in own],
    }


def muted_changes(seen: set[int | None], topics: Topics, job: Job) -> Iterator[Batch]:
    yield _newly_muted(seen, topics, job)
    muted, worth_watching = job.memory.get("list muted", []), []
    for path in dict.fromkeys(muted):
        listing = _own_list(path, topics, job)
        try:
            yield from listing.changes()
        except (NotFoundError, AccessError):  # deleted or closed since it was listed
            yield Batch(recovered=[listing.name])
        except LOCAL_FAILURES as error:
            yield topics.failures.report(listing.name, error)
        if listing.categories_seen or listing.name in job.failing:
            worth_watching.append(path)
    yield Batch(remember={"list muted": worth_watching})


def _newly_muted(seen: set[int | None], topics: Topics, job: Job) -> Batch:
    """A change that only a category's own list shows is the sign that it is muted."""
    quiet = dict(job.memory.get("list quiet", []))
    muted = {}
    for category_id in [i for i in quiet if i not in seen][:_QUIET_EACH_RUN]:
        path = quiet.pop(category_id)
        if _shows_changes(_own_list(path, topics, job)):
            muted[category_id] = path
        else:
            quiet[category_id] = path  # to the end of the queue
    return Batch(
        remember={
            "list shown": [i for i in job.memory.get("list shown", []) if i not in muted],
            "list quiet": [*map(list, quiet.items())],
            "list muted": [*job.memory.get("list muted", []), *muted.values()],
        }
    )


def _shows_changes(listing: TopicList) -> bool:
    try:
        return listing.starts_with_changes()
    except (NotFoundError, AccessError):
        return False
    except LOCAL_FAILURES:
        return True  # so that it is read, or reported, with the muted ones


def _own_list(path: str, topics: Topics, job: Job) -> TopicList:
    return TopicList(path, topics, job, no_subcategories="true")
