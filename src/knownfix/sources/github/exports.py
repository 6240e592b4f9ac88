"""Read GitHub exports: JSON that is wrapped or has its comments apart, and gh2md's Markdown."""

import re
from collections.abc import Iterator
from itertools import pairwise

from knownfix.exceptions import InputError
from knownfix.markup.charset import decode
from knownfix.model.thread import Thread
from knownfix.model.urls import thread_key
from knownfix.model.wording import counted
from knownfix.sources.document import Document, Item, Items, Notice, Parts, Problem, Replies
from knownfix.sources.fields import Json, clean, object_at, url_at
from knownfix.sources.github.fields import Page, created_at, nodes_at, nodes_in, page_at
from knownfix.sources.github.reader import has_only_a_count, is_private, posts_of, read_record
from knownfix.sources.spool import Spool

_CONNECTIONS = ("items", "issues", "discussions", "pullRequests", "search")
_SINGLE_NODES = ("issue", "discussion", "pull", "pullRequest", "issueOrPullRequest", "node")
_CONTAINERS = ("data", "repository")
_LISTS_BESIDE = {"comments": "comment_data", "events": "event_data", "timeline": "timeline"}
_ISSUE_IN_API = re.compile(r"(https?://)(?:api\.)?([^/]+)(?:/api/v3)?/repos(/.+)")
_ISSUES, _COMMENTS = "issues", "comments"

_HEADING = re.compile(
    r"^# \[\\?#\d+(?: \w+)?\]\((?P<url>[^\s()]+)\) `(?P<state>\w+)`:(?P<title>.*)\n"
    r"\s*+(?:\*\*Labels\*\*:(?P<labels>.*))?",
    re.MULTILINE,
)
_BYLINE = re.compile(
    r"^#### (?:<img [^\n>]*+> ?)?\[(?P<name>.{0,200}?)\]\((?P<profile>\S{0,200}?)\)"
    r" (?P<verb>opened issue|commented) at \[(?P<date>[^\n\]]{1,40})\]\((?P<url>[^\s()]+)\):",
    re.MULTILINE,
)
_RULE = re.compile(r"-{3,}|_{3,}|\*{3,}")
_FOOTNOTE = re.compile(r"\[?Export of Github issues? for \[.*")
_MOST_LINES_ABOVE = 10


def is_exported(record: Json) -> bool:
    return _is_record(record) or _is_comment(record)


def _is_record(record: Json) -> bool:
    url = record.get("html_url") or record.get("url")
    if isinstance(url, str) and page_at(url) and "#" not in url:
        return True
    return "title" in record and any(name in record for name in ("number", "bodyText", "html_url"))


def records_in(response: Json) -> list[Json]:
    """The records in a GraphQL response, a part of one, a search result or a backup."""
    if response.get("errors") and "data" in response and not response["data"]:
        raise InputError("a GraphQL response that failed: it has `errors` and no data")
    for name in _CONTAINERS:
        if isinstance(response.get(name), dict):
            response = response[name]
    try:
        records = nodes_at(response, *_CONNECTIONS) or nodes_in(response)
        singles = filter(None, (object_at(response, name) for name in _SINGLE_NODES))
        records += [{**single, **_lists_beside(response)} for single in singles]
    except InputError:  # some other JSON, which happens to have `items` or `nodes`
        return []
    if is_private(response):
        records = [{**record, "repository": {"isPrivate": True}} for record in records]
    return [record for record in records if _is_record(record)]


def read_exported(record: Json, where: str) -> Iterator[Item | Parts]:
    """What a record holds, unless it must wait for its comments or its issue.

    A record that waits is read all the same, so that a fault in it is named with its line.
    """
    if not _is_record(record):
        page = _page_commented_on(record)
        if page.section != "pull" and posts_of({"comment_data": [record]}, page)[1:]:
            yield Parts(_assemble, _COMMENTS, [(thread_key(page.url), [where, record])])
        return
    for item in read_record(record):
        if isinstance(item, Thread) and has_only_a_count(record):
            yield Parts(_assemble, _ISSUES, [(item.key, [where, record])])
        else:
            yield item


def _assemble(spool: Spool) -> Items:
    bare, first_bare = 0, ""
    for key in spool.keys(_ISSUES):
        comments = _comments_of(spool.values(_COMMENTS, key))
        copies = spool.values(_ISSUES, key)
        for _, issue in copies:
            yield from read_record(issue | {"comment_data": comments})
        if not comments:
            bare, first_bare = bare + 1, first_bare or copies[0][0]
    for key in spool.keys(_COMMENTS):
        if not spool.values(_ISSUES, key):
            rows = spool.values(_COMMENTS, key)
            where, first = rows[0]
            posts = posts_of({"comment_data": _comments_of(rows)}, _page_commented_on(first))
            yield Replies(str(key), posts[1:], where)
    if bare:
        yield Notice(
            f"{counted(bare, 'issue')} came with a count of comments but none of them (the first:"
            f" {first_bare}). Most fixes are in comments: add a file of them, or github:OWNER/REPO."
        )


def _comments_of(rows: list[tuple[str, Json]]) -> list[Json]:
    return sorted((comment for _, comment in rows), key=created_at)


def _is_comment(record: Json) -> bool:
    return "body" in record and ("issue_url" in record or "pull_request_url" in record)


def _page_commented_on(comment: Json) -> Page:
    in_api = _ISSUE_IN_API.sub(r"\1\2\3", url_at(comment, "issue_url"))
    if page := page_at(url_at(comment, "html_url")) or page_at(in_api):
        return page
    raise InputError("the comment names no issue in `html_url` or `issue_url`")


def _lists_beside(wrapper: Json) -> Json:
    """A backup keeps an issue's comments and events next to it, not inside."""
    lists = {field: wrapper.get(name) for name, field in _LISTS_BESIDE.items()}
    return {field: value for field, value in lists.items() if isinstance(value, list)}


def recognises(head: str) -> bool:
    """Whether a file is gh2md's Markdown. JSON comes here through `json_records`."""
    text = _normalised(head)
    heading = _HEADING.search(text)
    return bool(heading and len(text[: heading.start()].split("\n\n")) <= _MOST_LINES_ABOVE) and (
        not text.lstrip().startswith(("http://", "https://", "From ", "<html", "<!DOCTYPE"))
    )


def read(document: Document) -> Items:
    text = _normalised(decode(document.content))
    line, counted_to = 1, 0
    for heading, rest in _markdown_sections(text):
        line, counted_to = line + text.count("\n", counted_to, heading.start()), heading.start()
        try:
            yield from read_record(_markdown_issue(heading, rest))
        except InputError as error:
            yield Problem(f"{document.name}:{line}", str(error))


def _normalised(text: str) -> str:
    lines = clean(text).replace("\r", "\n").replace("\xa0", " ").split("\n")
    return "\n".join(map(str.rstrip, lines))


def _markdown_sections(text: str) -> Iterator[tuple[re.Match[str], str]]:
    """Each heading with its text. One that no rule stands above was pasted into a post."""
    headings = list(_HEADING.finditer(text))
    starts = headings[:1] + [
        heading
        for above, heading in pairwise(headings)
        if _above_rule(text[above.end() : heading.start()]) is not None
    ]
    ends = [*(heading.start() for heading in starts[1:]), len(text)]
    for heading, end in zip(starts, ends, strict=True):
        rest = text[heading.end() : end]
        yield heading, _above_rule(rest) or rest


def _above_rule(text: str) -> str | None:
    """An issue's text less the rule that ends it, or None if none does."""
    above, _, last = text.rstrip().rpartition("\n")
    if _FOOTNOTE.fullmatch(last):
        above, _, last = above.rstrip().rpartition("\n")
    return above if _RULE.fullmatch(last) else None


def _markdown_issue(heading: re.Match[str], text: str) -> Json:
    """The issue or pull request as the REST API would give it."""
    url, state = heading["url"], heading["state"].lower()
    bylines = [
        line for line in _BYLINE.finditer(text) if thread_key(line["url"]) == thread_key(url)
    ]
    ends = [*(byline.start() for byline in bylines), len(text)]
    posts = [
        _markdown_post(line, text[line.end() : end])
        for line, end in zip(bylines, ends[1:], strict=True)
    ]
    has_byline = bylines and bylines[0]["verb"] != "commented"
    opening = posts.pop(0) if has_byline else {"body": text[: ends[0]].strip()}
    return {
        **opening,
        "html_url": url,
        "title": heading["title"],
        "state": "open" if state == "open" else "closed",
        "merged": state == "merged",
        "labels": re.findall(r"`([^`]+)`", heading["labels"] or ""),
        "comments": posts,
    }


def _markdown_post(byline: re.Match[str], body: str) -> Json:
    # The name may be a full one, and a deleted account has no profile.
    _, slash, login = byline["profile"].rpartition("/")
    return {
        "html_url": byline["url"],
        "user": {"login": login if slash else "", "is_bot": "/apps/" in byline["profile"]},
        "created_at": byline["date"],
        "body": body.strip("\n"),
    }
