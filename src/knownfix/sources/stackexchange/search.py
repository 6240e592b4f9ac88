"""Search a Stack Exchange site through its API, and fetch the best questions with their answers."""

import os
import re
import time
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from html import unescape
from urllib.parse import unquote, urlencode, urlsplit

from knownfix.exceptions import FetchError
from knownfix.http.transport import RefusedError
from knownfix.http.urls import host_of
from knownfix.model.answer import Json
from knownfix.model.thread import Record
from knownfix.model.urls import thread_key
from knownfix.sources.fetcher import Target
from knownfix.sources.search import Hit, Search
from knownfix.sources.stackexchange.reader import NETWORK_HOST, read_rows

_API = "https://api.stackexchange.com/2.3"
_HITS_AT_ONCE = 30
_MOST_QUESTIONS = 15
_MOST_ITEMS = 100  # on a page, and as ids in a path
_MOST_PAGES = 3
_TAGGED = "/questions/tagged/"
_BACKOFF = "backoff"


def locate(name: str) -> Target | None:
    """`stackoverflow`, a site's address, or that of one of its tags."""
    address = name if "://" in name else f"https://{name.lower()}.com"
    host = host_of(address).removeprefix("www.")
    if not NETWORK_HOST.fullmatch(host):
        return None
    tag = re.match(rf"{_TAGGED}[^/]+", urlsplit(address).path)
    return Target(f"https://{host}{tag[0] if tag else ''}", host)


def search(job: Search) -> Iterator[Record]:
    host, tag = host_of(job.address), unquote(job.address.partition(_TAGGED)[2])

    def ask(query: str) -> Iterator[Hit]:
        fields = {"q": query, "sort": "relevance", "answers": 1, "pagesize": _HITS_AT_ONCE}
        for item in _get(job, "/search/advanced", fields | ({"tagged": tag} if tag else {}))[
            "items"
        ]:
            key = thread_key(f"https://{host}/q/{item['question_id']}")
            yield Hit(key, unescape(item["title"]), item["body"], item)

    questions = [hit.record for hit in job.unfetched(job.hits(ask)[:_MOST_QUESTIONS])]
    if not questions:
        return
    ids = [question["question_id"] for question in questions]
    answers = _all(job, "/questions/{}/answers", ids)
    comments = _all(job, "/posts/{}/comments", ids + [answer["answer_id"] for answer in answers])
    posts = [*map(_question_row, questions), *map(_answer_row, answers)]
    owners = (item.get("owner") or {} for item in (*questions, *answers, *comments))
    users = [
        _row(Id=owner["user_id"], DisplayName=unescape(owner["display_name"]))
        for owner in owners
        if "user_id" in owner
    ]
    yield from read_rows(host, posts=posts, comments=[*map(_comment_row, comments)], users=users)


def _all(job: Search, path: str, ids: Sequence[int]) -> list[Json]:
    """What belongs to these posts, the most voted first."""
    items: list[Json] = []
    for page in range(1, _MOST_PAGES + 1):
        fields = {"sort": "votes", "pagesize": _MOST_ITEMS, "page": page}
        reply = _get(job, path.format(";".join(map(str, ids[:_MOST_ITEMS]))), fields)
        items += reply["items"]
        if not reply.get("has_more"):
            break
    return items


def _get(job: Search, path: str, fields: Json) -> Json:
    """A reply may ask that its method be left alone for a while, on pain of a ban."""
    method = f"{_BACKOFF} {path.rpartition('/')[2]}"
    if (seconds := job.memory.get(method, 0) - time.time()) > 0:
        raise FetchError(f"Stack Exchange asks for a pause. Try again in {seconds + 1:.0f} s.")
    api = os.environ.get("STACKEXCHANGE_API_URL", _API).rstrip("/")
    query = urlencode(fields | {"site": host_of(job.address), "filter": "withbody"})
    try:
        reply: Json = job.http.get(f"{api}{path}?{query}", robots=False).json()
    except RefusedError as error:
        if reason := error.response.fields().get("error_message"):
            raise FetchError(f"Stack Exchange refused: {str(reason)[:200]}.") from None
        raise
    job.memory[method] = time.time() + reply.get(_BACKOFF, 0)
    return reply


def _question_row(item: Json) -> dict[str, str]:
    return _post_row(item) | _row(
        Id=item["question_id"],
        PostTypeId=1,
        Title=unescape(item["title"]),
        Tags="|".join(item["tags"]),
        AcceptedAnswerId=item.get("accepted_answer_id"),
        AnswerCount=item["answer_count"],
        ClosedDate=_time(item.get("closed_date")),
    )


def _answer_row(item: Json) -> dict[str, str]:
    return _post_row(item) | _row(Id=item["answer_id"], PostTypeId=2, ParentId=item["question_id"])


def _post_row(item: Json) -> dict[str, str]:
    """An item of the API, as the row that a dump has for it."""
    return _row(
        Body=item["body"],
        Score=item["score"],
        OwnerUserId=(item.get("owner") or {}).get("user_id"),
        CreationDate=_time(item["creation_date"]),
        LastActivityDate=_time(item.get("last_activity_date")),
        ContentLicense=item.get("content_license"),
    )


def _comment_row(item: Json) -> dict[str, str]:
    return _post_row(item) | _row(
        Id=item["comment_id"],
        PostId=item["post_id"],
        Text=re.sub(r"</?code>", "`", unescape(item["body"])),  # a dump has Markdown here
        UserId=(item.get("owner") or {}).get("user_id"),
    )


def _row(**fields: object) -> dict[str, str]:
    return {name: str(value) for name, value in fields.items() if value is not None}


def _time(seconds: int | None) -> str | None:
    return f"{datetime.fromtimestamp(seconds, UTC):%FT%T}" if seconds else None
