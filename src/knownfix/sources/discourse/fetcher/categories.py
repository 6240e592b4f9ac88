"""A forum's categories: their names, and which of them the public may read."""

from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

from knownfix.http.response import ForbiddenByRobotsError, NotFoundError, NotJsonError, RefusedError
from knownfix.sources.discourse.fetcher.forum import AccessError, Forum, Json
from knownfix.sources.fields import text_at

_PARENTS_A_PAGE = 20  # where categories load lazily


class Category(NamedTuple):
    id: int
    name: str
    slug: str
    parent_id: int | None
    is_empty: bool
    private: bool


def read_categories(forum: Forum) -> dict[int, Category]:
    """Nothing if the forum does not tell: its topics can be fetched all the same."""
    try:
        listed = _with_all_children(forum, {raw["id"]: raw for raw in _listed(forum)})
    except (NotFoundError, NotJsonError, ForbiddenByRobotsError, KeyError):
        return {}
    all_private = forum.key is not None and _requires_login(forum)

    def is_restricted(raw: Json) -> bool:
        parent = listed.get(raw.get("parent_category_id") or 0, {})
        return all_private or bool(raw.get("read_restricted") or parent.get("read_restricted"))

    return {
        category_id: Category(
            id=category_id,
            name=text_at(raw, "name"),
            slug=raw.get("slug") or f"{category_id}-category",
            parent_id=raw.get("parent_category_id"),
            is_empty=raw.get("topic_count") == 0,
            private=is_restricted(raw),
        )
        for category_id, raw in listed.items()
    }


def _listed(forum: Forum) -> Iterator[Json]:
    seen: set[int] = set()
    for page in count(1):
        answer = forum.get("/categories.json", include_subcategories="true", page=page)
        parents = [raw for raw in answer["category_list"]["categories"] if raw["id"] not in seen]
        seen.update(raw["id"] for raw in parents)
        yield from _flattened(parents, None)
        if len(parents) != _PARENTS_A_PAGE:
            return


def _flattened(categories: list[Json], parent_id: int | None) -> Iterator[Json]:
    for raw in categories:
        yield {"parent_category_id": parent_id} | raw
        yield from _flattened(raw.get("subcategory_list") or [], raw["id"])


def _with_all_children(forum: Forum, listed: dict[int, Json]) -> dict[int, Json]:
    """A lazy list shows five children of a parent, and only the ids of the others."""
    for parent in list(listed.values()):
        for child_id in set(parent.get("subcategory_ids") or []) - listed.keys():
            try:
                child = forum.get(f"/c/{child_id}/show.json")["category"]
            except (NotFoundError, AccessError):
                child = {"id": child_id, "read_restricted": forum.key is not None}
            listed[child_id] = {"parent_category_id": parent["id"]} | child
    return listed


def _requires_login(forum: Forum) -> bool:
    """On such a forum no category is marked as restricted, and yet none is public."""
    try:
        forum.get("/categories.json", anonymous=True)
    except RefusedError as error:
        if "crawler" not in error.response.complaint().lower():
            return True
        # Only crawlers are kept out, which tells nothing about people.
        try:
            return bool(forum.get("/site/basic-info.json").get("login_required"))
        except RefusedError:
            return False
    return False
