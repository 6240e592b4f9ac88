"""A forum's categories: their names, and which of them the public may read."""

from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

from knownfix.http.response import ForbiddenByRobotsError, NotFoundError, NotJsonError, RefusedError
from knownfix.model.answer import Json
from knownfix.sources.discourse.fetcher.forum import AccessError, Forum
from knownfix.sources.fields import text_at

_MOST_LEVELS = 3


class Category(NamedTuple):
    id: int
    name: str
    path: str  # of its list of topics
    ancestors: tuple[int, ...]
    is_empty: bool
    private: bool


def read_categories(forum: Forum) -> dict[int, Category]:
    """Nothing if the forum does not tell: its topics can be fetched all the same."""
    try:
        listed = _with_all_children(forum, {raw["id"]: raw for raw in _listed(forum)})
    except (NotFoundError, NotJsonError, ForbiddenByRobotsError, KeyError):
        return {}
    all_private = forum.key is not None and _requires_login(forum)
    return {raw["id"]: _category(raw, listed, all_private) for raw in listed.values()}


def _category(raw: Json, listed: dict[int, Json], all_private: bool) -> Category:
    lineage = [raw]
    while len(lineage) < _MOST_LEVELS and lineage[0].get("parent_category_id") in listed:
        lineage.insert(0, listed[lineage[0]["parent_category_id"]])
    slugs = (level.get("slug") or f"{level['id']}-category" for level in lineage)
    return Category(
        id=raw["id"],
        name=text_at(raw, "name"),
        path=f"/c/{'/'.join(slugs)}/{raw['id']}",
        ancestors=tuple(level["id"] for level in lineage[:-1]),
        is_empty=raw.get("topic_count") == 0,
        private=all_private or any(level.get("read_restricted") for level in lineage),
    )


def _listed(forum: Forum) -> Iterator[Json]:
    """Only some forums page the list, and a page's length does not show whether it is the last."""
    seen: set[int] = set()
    for page in count(1):
        answer = forum.get("/categories.json", include_subcategories="true", page=page)
        new = [raw for raw in answer["category_list"]["categories"] if raw["id"] not in seen]
        if not new:
            return
        seen.update(raw["id"] for raw in new)
        yield from _flattened(new, None)


def _flattened(categories: list[Json], parent_id: int | None) -> Iterator[Json]:
    for raw in categories:
        yield {"parent_category_id": parent_id} | raw
        yield from _flattened(raw.get("subcategory_list") or [], raw["id"])


def _with_all_children(forum: Forum, listed: dict[int, Json]) -> dict[int, Json]:
    """A lazy list shows five children of a parent, and only the ids of the others."""
    parents = list(listed.values())
    for parent in parents:
        for child_id in set(parent.get("subcategory_ids") or []) - listed.keys():
            try:
                child = forum.get(f"/c/{child_id}/show.json")["category"]
            except (NotFoundError, AccessError):
                child = {"id": child_id, "read_restricted": forum.key is not None}
            listed[child_id] = {"parent_category_id": parent["id"]} | child
            parents.append(listed[child_id])
    return listed


def _requires_login(forum: Forum) -> bool:
    """On such a forum no category is marked as restricted, and yet none is public."""
    refusal = forum.refusal_to_visitors("/categories.json")
    if refusal is None:
        return False
    if "crawler" not in refusal.error_message().lower():
        return forum.refusal_to_visitors("/latest.json") is not None  # one page may merely fail
    # Only crawlers are kept out, which tells nothing about people.
    try:
        return bool(forum.get("/site/basic-info.json").get("login_required"))
    except RefusedError:
        return False
