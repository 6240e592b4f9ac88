"""What became of an issue: the merged work that closed it, or the original that it repeats."""

import re
from collections.abc import Iterator, Sequence
from functools import partial

from knownfix.model.thread import Link, Post
from knownfix.model.urls import thread_key
from knownfix.sources.fields import Json, object_at, text_at, time_at, url_at
from knownfix.sources.github.shapes import (
    Page,
    created_at,
    events_of,
    login_of,
    nodes_at,
    page_of,
    web_url,
)

_REFERENCE = (
    r"(?:(?P<repository>[\w.-]{1,100}/[\w.-]{1,100})?#|GH-"
    r"|(?P<elsewhere>https?://[\w.:-]{1,100}/[\w.-]{1,100}/[\w.-]{1,100})/(?:issues|discussions)/)"
    r"(?P<number>\d{1,12})\b"
)
_CLOSES = re.compile(
    r"(?<!not )(?<!n't )(?<!partially )(?<!partly )"
    rf"\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? {{1,3}}(?:issue )?{_REFERENCE}",
    re.IGNORECASE,
)
_TEMPLATE_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
# GitHub's own way to mark a duplicate, and the notes that Google Code left in imported issues.
_DUPLICATE_OF = re.compile(
    r"\n(?i:(?:Closing as (?:an? )?)?Dup(?:licate|e)? of|_Merged into issue) "
    rf"{_REFERENCE}(?P<doubt>[^\n.]{{0,40}}\?)?"
)
_CLOSED_BY_REVISION = re.compile(r"This issue was closed by revision ([\da-f]{7,40})\b")
_COMMIT_IN_API = re.compile(r"/repos/([\w.-]+/[\w.-]+)/commits/")


def links_of_pull_request(pull: Json) -> list[Link]:
    """A link for each issue that it closes, if it was merged."""
    if not _is_merged(pull):
        return []
    page = page_of(pull)
    words = f"{text_at(pull, 'title')}\n{text_at(pull, 'body', 'bodyText')}"
    closed = [
        _referred(found, page) for found in _CLOSES.finditer(_TEMPLATE_COMMENT.sub("", words))
    ]
    closed += filter(None, map(web_url, nodes_at(pull, "closingIssuesReferences")))
    return [_pull_request_link(pull, key) for key in dict.fromkeys(map(thread_key, closed))]


def links_of_closed_thread(record: Json, page: Page, posts: Sequence[Post]) -> tuple[Link, ...]:
    key = thread_key(page.url)
    events, reopened_at = _since_last_reopening(events_of(record))
    comments = [post for post in posts[1:] if post.created_at >= reopened_at]
    links = [
        *_noted_in(comments, page),
        *(link for event in events for link in _told_by(event, page)),
        *(_pull_request_link(pull, key) for pull in _closing_pull_requests(record)),
        *_duplicate_link(object_at(record, "duplicateOf"), key),
    ]
    if any(event.get("event") == "unmarked_as_duplicate" for event in events):
        links = [link for link in links if link.kind != "duplicate"]
    # Of two mentions of one address, the later in this list knows more.
    distinct = {thread_key(link.url): link for link in links if link.url}
    return tuple(link for target, link in distinct.items() if target != key)


def _since_last_reopening(events: list[Json]) -> tuple[list[Json], str]:
    """The events after it, and its time. What closed an issue before then did not settle it."""
    for index, event in reversed(list(enumerate(events))):
        if event.get("event") == "reopened" or event.get("__typename") == "ReopenedEvent":
            return events[index + 1 :], created_at(event)
    return events, ""


def _told_by(event: Json, page: Page) -> Iterator[Link]:
    key = thread_key(page.url)
    if event.get("event") == "closed" and event.get("commit_id"):
        yield _rest_commit_link(event, page)
    if closer := object_at(event, "closer"):
        if "/commit/" in web_url(closer):
            yield _graphql_commit_link(closer, event, key)
        elif "/pull/" in web_url(closer) and closer.get("merged") is not False:
            yield _pull_request_link(closer, key)
    if source := object_at(event, "source"):  # a mention, which alone proves nothing
        pull = object_at(source, "issue") or source
        if "/pull/" in web_url(pull) and _is_merged(pull):
            closes = any(link.thread_key == key for link in links_of_pull_request(pull))
            if closes or event.get("willCloseTarget"):
                yield _pull_request_link(pull, key)
    if original := object_at(event, "duplicateOf") or object_at(event, "canonical"):
        yield from _duplicate_link(original, key)


def _noted_in(comments: Sequence[Post], page: Page) -> Iterator[Link]:
    note = partial(Link, thread_key=thread_key(page.url))
    for post in comments:
        if revision := _CLOSED_BY_REVISION.search(post.body):
            url = f"{page.repository_url}/commit/{revision[1]}"
            yield note(kind="commit", url=url, author=post.author, created_at=post.created_at)
        original = _DUPLICATE_OF.search(f"\n{post.body}")
        if original and not original["doubt"]:
            url = _referred(original, page)
            yield note(kind="duplicate", url=url, author=post.author, created_at=post.created_at)


def _closing_pull_requests(record: Json) -> Iterator[Json]:
    for pull in nodes_at(record, "closedByPullRequestsReferences"):
        # gh does not say whether they were merged; the reason for closing then does.
        unknown = not any(name in pull for name in ("merged", "mergedAt", "state"))
        if _is_merged(pull) or (unknown and record.get("stateReason") in ("COMPLETED", None)):
            yield pull


def _referred(reference: re.Match[str], page: Page) -> str:
    repository = f"{page.host}/{reference['repository'] or page.repository}"
    return f"{reference['elsewhere'] or repository}/issues/{reference['number']}"


def _merged_at(pull: Json) -> str:
    return time_at(pull, "merged_at", "mergedAt") or time_at(
        object_at(pull, "pull_request"), "merged_at"
    )


def _is_merged(pull: Json) -> bool:
    return bool(_merged_at(pull) or pull.get("merged") or pull.get("state") == "MERGED")


def _pull_request_link(pull: Json, key: str) -> Link:
    return Link(
        thread_key=key,
        kind="pull_request",
        url=url_at(object_at(pull, "pull_request"), "html_url") or web_url(pull),
        title=text_at(pull, "title"),
        body=text_at(pull, "body", "bodyText"),
        author=login_of(pull),
        created_at=_merged_at(pull),
    )


def _rest_commit_link(event: Json, page: Page) -> Link:
    elsewhere = _COMMIT_IN_API.search(text_at(event, "commit_url"))
    repository = elsewhere[1] if elsewhere else page.repository
    return Link(
        thread_key=thread_key(page.url),
        kind="commit",
        url=f"{page.host}/{repository}/commit/{text_at(event, 'commit_id')}",
        author=login_of(event),
        created_at=created_at(event),
    )


def _graphql_commit_link(commit: Json, event: Json, key: str) -> Link:
    headline, _, rest = text_at(commit, "message").partition("\n")
    author = object_at(commit, "author")
    return Link(
        thread_key=key,
        kind="commit",
        url=web_url(commit),
        title=headline or text_at(commit, "messageHeadline"),
        body=(rest or text_at(commit, "messageBody")).strip(),
        author=login_of(author) or text_at(author, "name") or login_of(event),
        created_at=time_at(commit, "committedDate") or created_at(event),
    )


def _duplicate_link(original: Json, key: str) -> Iterator[Link]:
    if url := web_url(original):
        yield Link(thread_key=key, kind="duplicate", url=url, title=text_at(original, "title"))
