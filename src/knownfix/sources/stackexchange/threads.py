"""Putting each question together with its answers, comments and authors."""

from collections.abc import Iterator
from operator import itemgetter

from knownfix.model.thread import Link, Post, Source, State, Thread
from knownfix.model.urls import thread_key
from knownfix.model.wording import counted
from knownfix.sources.document import Items, Notice, Problem
from knownfix.sources.fields import Json
from knownfix.store.spool import Key, Spool

_LICENCE = "CC BY-SA"  # of every post; only dumps since 2020 say which version
_COMMUNITY = -1  # the account that the site itself writes as
_WITHOUT = {
    "comments": "Comments.xml, where people confirm a fix or object to it",
    "users": "Users.xml, which has the authors' names",
    "postlinks": "PostLinks.xml, which has the duplicates",
}


def assemble(spool: Spool) -> Items:
    for host in spool.keys("hosts"):
        tables = spool.values("hosts", host)
        if "posts" not in tables:
            yield Problem(str(host), "its dump has no Posts.xml; add all of its files together")
            continue
        site = _Site(str(host), spool)
        yield from site.threads()
        if lacking := [file for table, file in _WITHOUT.items() if table not in tables]:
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
