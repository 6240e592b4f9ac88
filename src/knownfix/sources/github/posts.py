"""The posts of an issue or discussion, in the order of its page."""

import re
from collections.abc import Iterator

from knownfix.model.thread import Post, Role
from knownfix.sources.fields import Json, number_at, object_at, text_at
from knownfix.sources.github.shapes import (
    Page,
    account_of,
    created_at,
    events_of,
    login_of,
    nodes_at,
    nodes_in,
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


def lacks_comments(record: Json) -> bool:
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
