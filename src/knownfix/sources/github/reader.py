"""An issue, discussion or pull request, as REST, GraphQL or `gh --json` gives it."""

from collections.abc import Iterator, Sequence

from knownfix.exceptions import InputError
from knownfix.model.thread import Link, Record, State, Thread
from knownfix.model.urls import thread_key
from knownfix.sources.fields import Json, list_at, names_in, object_at, text_at, time_at, title_at
from knownfix.sources.github.outcomes import links_of_closed_thread, links_of_pull_request
from knownfix.sources.github.posts import lacks_comments, posts_of
from knownfix.sources.github.shapes import Page, nodes_at, page_of


def read_record(record: Json) -> Iterator[Record]:
    """A thread, or for a pull request the links to the issues that it fixed."""
    page = page_of(record)
    if page.section == "pull" or record.get("pull_request"):
        yield from links_of_pull_request(record)
    else:
        yield _thread(record, page)


def _thread(record: Json, page: Page) -> Thread:
    if not any(name in record for name in ("title", "body", "bodyText")):
        raise InputError("the record has neither a `title` nor a `body`")
    posts = posts_of(record, page)
    closed = _is_closed(record)
    links = links_of_closed_thread(record, page, posts) if closed else ()
    return Thread(
        key=thread_key(page.url),
        source=page.source,
        url=page.url,
        title=title_at(record),
        posts=posts,
        state=_closed_as(record, links) if closed else "open",
        updated_at=time_at(record, "updated_at", "updatedAt"),
        category=text_at(object_at(record, "category"), "name"),
        tags=_labels(record),
        milestone=_milestone(record),
        private=is_private(object_at(record, "repository")),
        links=links,
        partial=lacks_comments(record),
    )


def _labels(record: Json) -> tuple[str, ...]:
    is_connection = isinstance(record.get("labels"), dict)
    return names_in(nodes_at(record, "labels") if is_connection else list_at(record, "labels"))


def _milestone(record: Json) -> str:
    if isinstance(record.get("milestone"), dict):
        return text_at(object_at(record, "milestone"), "title").strip()
    return text_at(record, "milestone").strip()  # an export may have kept only the title


def _is_closed(record: Json) -> bool:
    if state := text_at(record, "state").strip().lower():
        if state not in ("open", "closed"):
            raise InputError(f"`state` should be open or closed, not {state[:40]!r}")
        return state == "closed"
    return bool(record.get("closed") or record.get("closedAt") or record.get("duplicateOf"))


def _closed_as(record: Json, links: Sequence[Link]) -> State:
    reason = text_at(record, "state_reason", "stateReason").lower()
    if reason == "duplicate" or any(link.kind == "duplicate" for link in links):
        return "duplicate"
    return "not_planned" if reason == "not_planned" else "closed"


def is_private(repository: Json) -> bool:
    hidden = text_at(repository, "visibility").lower() in ("private", "internal")
    return hidden or bool(repository.get("private") or repository.get("isPrivate"))
