"""One file of a dump, as the parts of threads, each under the post or user that it is for."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import chain

from knownfix.exceptions import InputError
from knownfix.sources.document import MAX_PROBLEMS_IN_A_ROW, ItemsOrParts, Parts, Problem
from knownfix.sources.fields import Json, number_at, text_at, time_at, title_at
from knownfix.sources.stackexchange.hosts import host_of_dump
from knownfix.sources.stackexchange.rows import rows_in
from knownfix.sources.stackexchange.threads import assemble
from knownfix.sources.streams import DAMAGE
from knownfix.store.spool import Key

_START = re.compile(
    r"\s*+(?:<\?xml[^>]*+>\s*+)?(?>(?:<!--(?>(?:(?!-->).)*)-->\s*+)*)"
    r"<(posts|comments|users|postlinks|posthistory|votes|badges|tags)\b[^>]*+>\s*+(?:<row\s|</|$)",
    re.IGNORECASE | re.DOTALL,
)
_QUESTION, _ANSWER = 1, 2  # the other types of post are tag wikis and the like
_DUPLICATE = 3  # among the types of link
_ROWS_AT_ONCE = 1000

SpoolEntry = tuple[str, Key, object]  # a table of the spool, a key and a value


def recognises(head: str) -> bool:
    return bool(_START.match(head))


def read_stream(chunks: Iterable[str], name: str, site: str | None) -> ItemsOrParts:
    chunks = iter(chunks)
    head = next(chunks)
    while not (start := _START.match(head)):
        head += next(chunks)
    table = start[1].lower()
    host = host_of_dump(name, site)
    yield Parts(assemble, "hosts", [(host, table)])
    if table not in _READERS:
        return
    entries: list[SpoolEntry] = []
    problems_in_a_row = 0
    try:
        for row in rows_in(chain([head], chunks)):
            try:
                entries += _READERS[table](row.fields())
                problems_in_a_row = 0
            except InputError as error:
                yield Problem(f"{name}:{row.line}", str(error))
                problems_in_a_row += 1
            if problems_in_a_row == MAX_PROBLEMS_IN_A_ROW:
                raise InputError(f"gave up after {problems_in_a_row} bad rows in a row")
            if len(entries) >= _ROWS_AT_ONCE:
                yield from _parts(entries, host)
                entries = []
    except (InputError, *DAMAGE):
        yield from _parts(entries, host)  # the rows before the damage are good
        raise
    yield from _parts(entries, host)


def _parts(entries: list[SpoolEntry], host: str) -> Iterator[Parts]:
    tables: dict[str, list[tuple[Key, object]]] = defaultdict(list)
    for table, key, value in entries:
        tables[table].append((key, value))
    return (Parts(assemble, f"{host} {table}", rows) for table, rows in tables.items())


def _post(row: Json) -> list[SpoolEntry]:
    kind = _required(row, "PostTypeId")
    if kind not in (_QUESTION, _ANSWER) or row.get("DeletionDate"):
        return []
    post = _message(row, "Body", "OwnerUserId", "OwnerDisplayName") | {
        "updated_at": time_at(row, "LastActivityDate"),
        "comment_count": number_at(row, "CommentCount"),
    }
    licence: SpoolEntry = ("licences", text_at(row, "ContentLicense"), None)
    if kind == _ANSWER:
        return [("answers", _required(row, "ParentId"), post), licence]
    question = post | {
        "title": title_at({"title": row.get("Title")}),
        "tags": re.findall(r"[^<>|]+", text_at(row, "Tags")),  # `<a><b>`, or since 2024 `|a|b|`
        "accepted": number_at(row, "AcceptedAnswerId"),
        "answer_count": number_at(row, "AnswerCount"),
        "closed": bool(row.get("ClosedDate")),
    }
    return [("questions", _required(row, "Id"), question), licence]


def _comment(row: Json) -> list[SpoolEntry]:
    comment = _message(row, "Text", "UserId", "UserDisplayName")
    return [("comments", _required(row, "PostId"), comment)]


def _user(row: Json) -> list[SpoolEntry]:
    return [("users", _signed(row, "Id"), text_at(row, "DisplayName"))]


def _link(row: Json) -> list[SpoolEntry]:
    if number_at(row, "LinkTypeId") != _DUPLICATE:
        return []
    return [("originals", _required(row, "PostId"), _required(row, "RelatedPostId"))]


def _message(row: Json, body: str, user_id: str, former_name: str) -> dict[str, object]:
    return {
        "id": _required(row, "Id"),
        "body": text_at(row, body),
        "user": _signed(row, user_id),
        "name": text_at(row, former_name),  # of an account that is deleted
        "created_at": time_at(row, "CreationDate"),
        "score": _signed(row, "Score"),
    }


def _required(row: Json, name: str) -> int:
    if number := number_at(row, name):
        return number
    raise InputError(f"the row has no `{name}`")


def _signed(row: Json, name: str) -> int:
    written = row.get(name, "")
    return -number_at({name: written[1:]}, name) if written[:1] == "-" else number_at(row, name)


_READERS: dict[str, Callable[[Json], list[SpoolEntry]]] = {
    "posts": _post,
    "comments": _comment,
    "users": _user,
    "postlinks": _link,
}
