"""Read a Stack Exchange data dump, which has one XML file for each table of a site.

Each file's rows go to the spool. Threads are assembled from it once all files are read.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from itertools import chain
from operator import itemgetter
from typing import NamedTuple
from xml.etree.ElementTree import ParseError, fromstring

from knownfix.exceptions import InputError
from knownfix.model.thread import Link, Post, Source, State, Thread
from knownfix.model.urls import thread_key
from knownfix.model.wording import counted
from knownfix.sources.archives import DAMAGE
from knownfix.sources.document import (
    MAX_PROBLEMS_IN_A_ROW,
    Items,
    ItemsOrParts,
    Notice,
    OmissionError,
    Parts,
    Problem,
)
from knownfix.sources.fields import Json, number_at, text_at, time_at, title_at
from knownfix.sources.spool import Key, Spool

_START = re.compile(
    r"\s*+(?:<\?xml[^>]*+>\s*+)?(?>(?:<!--(?>(?:(?!-->).)*)-->\s*+)*)"
    r"<(posts|comments|users|postlinks|posthistory|votes|badges|tags)\b[^>]*+>\s*+(?:<row\s|</|$)",
    re.IGNORECASE | re.DOTALL,
)
_QUESTION, _ANSWER = 1, 2  # the other types of post are tag wikis and the like
_DUPLICATE = 3  # among the types of link
_ROWS_AT_ONCE = 1000

SpoolEntry = tuple[str, Key, object]  # a table of the spool, a key and a value

_LABEL = r"[a-z\d]{1,63}\."
NETWORK_HOST = re.compile(
    rf"(?<![a-z\d])(?:{_LABEL}){{0,2}}(?:{_LABEL}stackexchange\.com|mathoverflow\.net"
    r"|(?:stackoverflow|stackapps|askubuntu|serverfault|superuser)\.com)"
)
_ANY_HOST = re.compile(rf"(?<![a-z\d])(?:{_LABEL}){{1,4}}(?:com|net|org)\b")
_HOST_IN_URL = re.compile(r"\s*(?:https?://)?([^/\s]+)")
_ARCHIVE = re.compile(r"\.(?:7z|zip|tar|tgz|tar\.\w+)$")

MAX_ROW_CHARACTERS = 16_000_000

_ROW_START = re.compile(r"<row(?=\s)")
_ATTRIBUTES = re.compile(r"""(?>(?:\s++[\w.-]++\s*+=\s*+(?:"[^"]*+"|'[^']*+'))*)(?=\s*+/?>)""")
_TABLE_END = re.compile(r"</(?!row)\w+\s*>")
# Dumps hold control characters and halves of surrogate pairs, which XML forbids.
_FORBIDDEN = re.compile(r"&#x(?:0?[0-8BCEF]|1[\dA-F]|D[89A-F][\dA-F]{2}|FFF[EF]);", re.IGNORECASE)

_LICENCE = "CC BY-SA"  # of every post; only dumps since 2020 say which version
_COMMUNITY = -1  # the account that the site itself writes as
_OPTIONAL_FILES = {
    "comments": "Comments.xml, where people confirm a fix or object to it",
    "users": "Users.xml, which has the authors' names",
    "postlinks": "PostLinks.xml, which has the duplicates",
}


class RawRow(NamedTuple):
    line: int
    text: str  # from after `<row` to the next
    is_too_long: bool = False

    def fields(self) -> dict[str, str]:
        if self.is_too_long:
            raise InputError(f"the row is longer than {MAX_ROW_CHARACTERS // 10**6} MB")
        attributes = _ATTRIBUTES.match(self.text)
        if not attributes:
            raise InputError("the row is not well-formed XML")
        try:
            return fromstring(_FORBIDDEN.sub("\ufffd", f"<row{attributes[0]}/>")).attrib
        except ParseError:
            raise InputError("the row is not well-formed XML") from None


def recognises(head: str) -> bool:
    return bool(_START.match(head))


def read_stream(chunks: Iterable[str], name: str, site: str | None) -> ItemsOrParts:
    chunks = iter(chunks)
    head = next(chunks)
    while not (start := _START.match(head)):
        head += next(chunks)
    table = start[1].lower()
    host = host_of_dump(name, site)
    yield Parts(_assemble, "hosts", [(host, table)])
    if table not in _READERS:
        return
    entries: list[SpoolEntry] = []
    problems_in_a_row = 0
    try:
        for row in _rows_in(chain([head], chunks)):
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


def read_rows(host: str, **tables: Iterable[Json]) -> list[Thread]:
    """The threads in a few rows of a site's `posts`, `comments` and `users`."""
    entries = (
        entry for name, rows in tables.items() for row in rows for entry in _READERS[name](row)
    )
    with closing(Spool()) as spool:
        for table, key, value in entries:
            spool.add(f"{host} {table}", [(key, value)])
        return list(_Site(host, spool).threads())


def _parts(entries: list[SpoolEntry], host: str) -> Iterator[Parts]:
    tables: dict[str, list[tuple[Key, object]]] = defaultdict(list)
    for table, key, value in entries:
        tables[table].append((key, value))
    return (Parts(_assemble, f"{host} {table}", rows) for table, rows in tables.items())


def _post_row(row: Json) -> list[SpoolEntry]:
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


def _comment_row(row: Json) -> list[SpoolEntry]:
    comment = _message(row, "Text", "UserId", "UserDisplayName")
    return [("comments", _required(row, "PostId"), comment)]


def _user_row(row: Json) -> list[SpoolEntry]:
    return [("users", _signed(row, "Id"), text_at(row, "DisplayName"))]


def _link_row(row: Json) -> list[SpoolEntry]:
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


def host_of_dump(path: str, site: str | None) -> str:
    """The dump's site, by its archive's name, else by `--site`, which may be for other files."""
    parts = path.lower().replace("\\", "/").split("/")
    outermost = next((n for n, part in enumerate(parts) if _ARCHIVE.search(part)), -2)
    above, own_name = "/".join(parts[:outermost]), "/".join(parts[outermost:])
    hosts = (
        NETWORK_HOST.findall(own_name)
        or _HOST_IN_URL.findall((site or "").lower())[:1]
        or NETWORK_HOST.findall(above)
        or _ANY_HOST.findall(own_name)
    )
    if not hosts:
        raise OmissionError(
            "a Stack Exchange dump does not name its site; give it with --site https://askubuntu.com"
        )
    return str(hosts[-1]).removeprefix("www.")


def _rows_in(chunks: Iterable[str]) -> Iterator[RawRow]:
    """Split a table into rows, so that a bad one costs no other. No value can hold a `<`."""
    line, rest, is_in_row = 1, "", False
    for chunk in chunks:
        *pieces, rest = _ROW_START.split(rest + chunk)
        for piece in pieces:
            if is_in_row:
                yield RawRow(line, piece)
            line, is_in_row = line + piece.count("\n"), True
        if len(rest) > MAX_ROW_CHARACTERS:
            if is_in_row:
                yield RawRow(line, "", is_too_long=True)
            cut = len(rest) - len("<row")  # the next row may have begun
            line, rest, is_in_row = line + rest.count("\n", 0, cut), rest[cut:], False
    if is_in_row:
        yield RawRow(line, rest)
        if not _TABLE_END.search(rest):
            raise InputError("the file is cut short; fetch it again")


def _assemble(spool: Spool) -> Items:
    for host in spool.keys("hosts"):
        tables = spool.values("hosts", host)
        if "posts" not in tables:
            yield Problem(str(host), "its dump has no Posts.xml; add all of its files together")
            continue
        site = _Site(str(host), spool)
        yield from site.threads()
        if lacking := [file for table, file in _OPTIONAL_FILES.items() if table not in tables]:
            yield Notice(f"The dump of {host} came without {'; and '.join(lacking)}.")
        if site.incomplete and "comments" in tables:
            yield Notice(
                f"The dump of {host} lacks answers or comments that it counts, under"
                f" {counted(site.incomplete, 'question')}."
            )


class _Site:
    def __init__(self, host: str, spool: Spool) -> None:
        self.incomplete = 0  # how many of the threads so far lack posts
        self._host = host
        self._spool = spool
        licences = filter(None, spool.keys(f"{host} licences"))
        licence = ", ".join(map(str, licences)) or _LICENCE
        self._source = Source(host, "stackexchange", f"https://{host}", licence)

    def threads(self) -> Iterator[Thread]:
        for question_id in self._spool.keys(f"{self._host} questions"):
            thread = self._thread(self._rows("questions", question_id)[0])
            self.incomplete += thread.partial
            yield thread

    def _thread(self, question: Json) -> Thread:
        url = f"{self._source.url}/q/{question['id']}"
        answers = sorted(self._rows("answers", question["id"]), key=lambda row: -row["score"])
        page = [(row, self._rows("comments", row["id"])) for row in (question, *answers)]
        posts = tuple(self._posts(page, url))
        links = tuple(self._originals(question, thread_key(url)))
        state: State = "closed" if question["closed"] else "open"
        lacks_comments = any(row["comment_count"] and not comments for row, comments in page)
        return Thread(
            key=thread_key(url),
            source=self._source,
            url=url,
            title=question["title"],
            posts=posts,
            state="duplicate" if links else state,
            updated_at=max(question["updated_at"], *(post.created_at for post in posts)),
            tags=tuple(question["tags"]),
            links=links,
            partial=lacks_comments or len(answers) < question["answer_count"],
        )

    def _posts(self, page: list[tuple[Json, list[Json]]], url: str) -> Iterator[Post]:
        """The question, then the answers by their votes, each followed by its comments."""
        question, number = page[0][0], 0
        authors = self._authors([row for post, comments in page for row in (post, *comments)])
        for post, comments in page:
            own_url = url if post is question else f"{self._source.url}/a/{post['id']}"
            for row in (post, *comments):
                is_comment, number = row is not post, number + 1
                key = f"comment{row['id']}_{post['id']}" if is_comment else str(post["id"])
                yield Post(
                    key=key,
                    number=number,
                    url=f"{url}#{key}" if is_comment else own_url,
                    body=row["body"],
                    markup="markdown" if is_comment else "html",
                    author=authors.get(row["user"]) or row["name"],
                    role="bot" if row["user"] == _COMMUNITY else "member",
                    created_at=row["created_at"],
                    reply_to=str(post["id"]) if is_comment else "",
                    likes=row["score"],
                    accepted=not is_comment and post["id"] == question["accepted"],
                )

    def _authors(self, rows: list[Json]) -> dict[int, str]:
        """Names by account. Two people can share one, and must not pass for each other."""
        names: dict[int, str] = {}
        for user in dict.fromkeys(row["user"] for row in rows if row["user"]):
            name = next(iter(self._spool.values(f"{self._host} users", user)), "") or f"user{user}"
            names[user] = f"{name} ({user})" if name in names.values() else name
        return names

    def _originals(self, question: Json, key: str) -> Iterator[Link]:
        for original in {*self._spool.values(f"{self._host} originals", question["id"])}:
            title = next((row["title"] for row in self._rows("questions", original)), "")
            url = f"{self._source.url}/q/{original}"
            yield Link(thread_key=key, kind="duplicate", url=url, title=title)

    def _rows(self, table: str, key: Key) -> list[Json]:
        """Oldest first, and each once, though a folder holds a dump both packed and unpacked."""
        rows = {row["id"]: row for row in self._spool.values(f"{self._host} {table}", key)}
        return sorted(rows.values(), key=itemgetter("id"))


_READERS: dict[str, Callable[[Json], list[SpoolEntry]]] = {
    "posts": _post_row,
    "comments": _comment_row,
    "users": _user_row,
    "postlinks": _link_row,
}
