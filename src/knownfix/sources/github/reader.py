"""Read a GitHub issue, discussion or pull request: its posts, and what closed it."""

import re
from collections.abc import Iterator, Sequence
from functools import partial

from knownfix.exceptions import InputError
from knownfix.model.thread import Link, Post, Record, Role, State, Thread
from knownfix.model.urls import thread_key
from knownfix.sources.fields import (
    Json,
    list_at,
    names_in,
    number_at,
    object_at,
    text_at,
    time_at,
    title_at,
    url_at,
)
from knownfix.sources.github.fields import (
    Page,
    account_of,
    created_at,
    events_of,
    login_of,
    nodes_at,
    nodes_in,
    page_of,
    web_url,
)

OPENING_KEY = "opening"
_COMMENT_FIELDS = ("comments", "comment_data", "comments_data")
_ANCHOR = re.compile(r"\w+-\d+")
_GH_LIST_COMMENTS = 100  # where `gh issue list` stops, without saying so

_STAFF = frozenset({"OWNER", "MEMBER", "COLLABORATOR"})
# A comment folded away as outdated or resolved may well hold the fix.
_UNWANTED = frozenset({"spam", "abuse"})
_PRAISE = frozenset({"+1", "heart", "hooray", "rocket", "THUMBS_UP", "HEART", "HOORAY", "ROCKET"})
# Many bots are plain accounts, and gh drops the mark of those that are not.
_BOTS = frozenset({"bors", "dependabot", "github-actions", "gopherbot", "rustbot", "stale"})
_BOT_ENDINGS = ("[bot]", "-bot", "_bot", "-robot")
# How posts moved from Google Code begin. The importer's account wrote them for someone else.
_IMPORT_HEADING = re.compile(
    r'(?:<a id="c\d+"></a>Comment \d+|(?=by ))(?: ?by \*\*(?P<author>[^*\n]{1,100})\*\*)?:(?:\n+|$)'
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


def read_record(record: Json) -> Iterator[Record]:
    """A thread, or for a pull request the links to the issues that it fixed."""
    page = page_of(record)
    if page.section == "pull" or record.get("pull_request"):
        yield from _links_of_pull_request(record)
    else:
        yield _thread(record, page)


def _thread(record: Json, page: Page) -> Thread:
    if not any(name in record for name in ("title", "body", "bodyText")):
        raise InputError("the record has neither a `title` nor a `body`")
    posts = posts_of(record, page)
    closed = _is_closed(record)
    links = _links_of_closed_thread(record, page, posts) if closed else ()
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
        partial=_lacks_comments(record),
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


def posts_of(record: Json, page: Page) -> tuple[Post, ...]:
    answer_key = _key(object_at(record, "answer"), page)
    posts = {OPENING_KEY: _post(record, OPENING_KEY, 1, page.url)}
    for comment, parent in _comments(record, page):
        number = len(posts) + 1
        key = _key(comment, page) or str(number)
        if key not in posts and _is_shown(comment):
            url = f"{page.url}#{key}" if _ANCHOR.fullmatch(key) else page.url
            accepted = comment.get("isAnswer") is True or key == answer_key
            posts[key] = _post(comment, key, number, url, parent, accepted)
    return tuple(posts.values())


def _lacks_comments(record: Json) -> bool:
    """Whether the thread has comments that this copy of it leaves out."""
    comments = record.get("comments")
    if isinstance(comments, dict):
        replies = (object_at(comment, "replies") for comment in nodes_at(record, "comments"))
        return any(map(_has_more, (comments, *replies)))
    if isinstance(comments, list):
        return len(comments) == _GH_LIST_COMMENTS and "html_url" not in record
    held = len(_top_comments(record))
    if comments is None:
        return not held and all(record.get(name) is None for name in _COMMENT_FIELDS)
    return held < number_at(record, "comments")


def has_only_a_count(record: Json) -> bool:
    """Whether the record says that there are comments, and holds none."""
    comments = record.get("comments")
    if isinstance(comments, list) or _top_comments(record):
        return False
    if isinstance(comments, dict):
        return _has_more(comments) or number_at(comments, "totalCount") > 0
    return number_at(record, "comments") > 0


def _has_more(connection: Json) -> bool:
    paging = object_at(connection, "pageInfo")
    if paging:
        return bool(paging.get("hasNextPage") or paging.get("hasPreviousPage"))
    return number_at(connection, "totalCount") > len(nodes_in(connection))


def _top_comments(record: Json) -> list[Json]:
    return nodes_at(record, *_COMMENT_FIELDS) or [
        event
        for event in events_of(record)
        if event.get("event") == "commented" or event.get("__typename") == "IssueComment"
    ]


def _comments(record: Json, page: Page) -> Iterator[tuple[Json, str]]:
    """Each comment, with the key of the one that it replies to."""
    for comment in _top_comments(record):
        yield comment, ""
        if "replies" in comment:
            yield from ((reply, _key(comment, page)) for reply in nodes_at(comment, "replies"))
    answer = object_at(record, "answer")
    if text_at(answer, "body", "bodyText") and _key(answer, page):
        yield answer, ""  # it may lie beyond the comments that were fetched


def _key(comment: Json, page: Page) -> str:
    """The comment's anchor on its page, which every API agrees on."""
    if anchor := web_url(comment).partition("#")[2]:
        return anchor
    identity = comment.get("databaseId") or comment.get("id")
    if isinstance(identity, int):
        return f"{'discussion' if page.section == 'discussions' else 'issue'}comment-{identity}"
    return text_at(comment, "id")


def _is_shown(comment: Json) -> bool:
    if comment.get("deletedAt"):
        return False
    if not (comment.get("isMinimized") or comment.get("minimized")):
        return True
    reason = text_at(comment, "minimizedReason") or text_at(
        object_at(comment, "minimized"), "reason"
    )
    return reason.lower() not in _UNWANTED


def _post(
    entry: Json, key: str, number: int, url: str, reply_to: str = "", accepted: bool = False
) -> Post:
    body = text_at(entry, "body", "bodyText")
    author = login_of(entry)
    role = _role(entry, author)
    heading = _IMPORT_HEADING.match(body)
    if heading and (role == "bot" or not heading["author"]):
        body = body[heading.end() :]
        if heading["author"]:
            author, role = heading["author"], "member"
    return Post(
        key=key,
        number=number,
        url=url,
        body=body,
        markup="text" if "bodyText" in entry and not entry.get("body") else "markdown",
        author=author,
        role=role,
        created_at=created_at(entry),
        reply_to=reply_to,
        likes=_likes(entry),
        accepted=accepted,
    )


def _role(entry: Json, login: str) -> Role:
    account = account_of(entry)
    is_app = account.get("is_bot") or "Bot" in (account.get("type"), account.get("__typename"))
    if is_app or login in _BOTS or str(account.get("login")).endswith(_BOT_ENDINGS):
        return "bot"
    association = text_at(entry, "author_association", "authorAssociation")
    return "staff" if association in _STAFF else "member"


def _likes(entry: Json) -> int:
    likes = number_at(entry, "upvoteCount")
    if entry.get("reactionGroups"):
        groups = nodes_at(entry, "reactionGroups")
        likes += sum(_reactors(group) for group in groups if text_at(group, "content") in _PRAISE)
    elif entry.get("reactions"):
        reactions = object_at(entry, "reactions")
        likes += sum(number_at(reactions, name) for name in (*_PRAISE, "totalCount"))
    return likes


def _reactors(group: Json) -> int:
    return number_at(object_at(group, "users") or object_at(group, "reactors"), "totalCount")


def _links_of_pull_request(pull: Json) -> list[Link]:
    """A link for each issue that it closes, if it was merged."""
    if not _is_merged(pull):
        return []
    page = page_of(pull)
    words = f"{text_at(pull, 'title')}\n{text_at(pull, 'body', 'bodyText')}"
    closed = [
        _referenced_url(found, page) for found in _CLOSES.finditer(_TEMPLATE_COMMENT.sub("", words))
    ]
    closed += filter(None, map(web_url, nodes_at(pull, "closingIssuesReferences")))
    return [_pull_request_link(pull, key) for key in dict.fromkeys(map(thread_key, closed))]


def _links_of_closed_thread(record: Json, page: Page, posts: Sequence[Post]) -> tuple[Link, ...]:
    key = thread_key(page.url)
    events, reopened_at = _since_last_reopening(events_of(record))
    comments = [post for post in posts[1:] if post.created_at >= reopened_at]
    links = [
        *_comment_links(comments, page),
        *(link for event in events for link in _event_links(event, page)),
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


def _event_links(event: Json, page: Page) -> Iterator[Link]:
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
            closes = any(link.thread_key == key for link in _links_of_pull_request(pull))
            if closes or event.get("willCloseTarget"):
                yield _pull_request_link(pull, key)
    if original := object_at(event, "duplicateOf") or object_at(event, "canonical"):
        yield from _duplicate_link(original, key)


def _comment_links(comments: Sequence[Post], page: Page) -> Iterator[Link]:
    note = partial(Link, thread_key=thread_key(page.url))
    for post in comments:
        if revision := _CLOSED_BY_REVISION.search(post.body):
            url = f"{page.repository_url}/commit/{revision[1]}"
            yield note(kind="commit", url=url, author=post.author, created_at=post.created_at)
        original = _DUPLICATE_OF.search(f"\n{post.body}")
        if original and not original["doubt"]:
            url = _referenced_url(original, page)
            yield note(kind="duplicate", url=url, author=post.author, created_at=post.created_at)


def _closing_pull_requests(record: Json) -> Iterator[Json]:
    for pull in nodes_at(record, "closedByPullRequestsReferences"):
        # gh does not say whether they were merged; the reason for closing then does.
        unknown = not any(name in pull for name in ("merged", "mergedAt", "state"))
        if _is_merged(pull) or (unknown and record.get("stateReason") in ("COMPLETED", None)):
            yield pull


def _referenced_url(reference: re.Match[str], page: Page) -> str:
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
