"""Read the output of `knownfix export`. Errors and fixes are extracted again from its posts."""

import re
from collections.abc import Iterator
from dataclasses import replace
from hashlib import sha256
from typing import Any, get_args

from knownfix.exceptions import InputError
from knownfix.extract.quotation import as_blocks
from knownfix.model.thread import Link, LinkKind, Markup, Post, Role, Source, State, Thread
from knownfix.model.urls import is_web_address, thread_key
from knownfix.redaction.quotations import rewritten
from knownfix.sources.fields import (
    Json,
    list_at,
    names_in,
    number_at,
    objects_at,
    text_at,
    time_at,
    title_at,
    url_at,
)
from knownfix.sources.github.fields import page_at
from knownfix.sources.github.reader import OPENING_KEY

_OWN_FIELDS = {"posts", "errors", "fixes"}
_CLOSED_IN = "Closed in milestone "
# How the address of a thread tells the kind and the address of its source.
_SITES = {
    "discourse": re.compile(r"(https?://[^?#]+?)/t/[^/]+/\d+"),
    "stackexchange": re.compile(r"(https?://[^/]+)/q/\d+"),
}


def is_exported(record: Json) -> bool:
    return record.keys() >= _OWN_FIELDS or record.keys() >= {"posts", "source_kind"}


def read_exported(record: Json) -> Iterator[Thread]:
    """Nothing, if a moderator hid every post."""
    url = text_at(record, "url").strip()
    if not (url and text_at(record, "source")):
        raise InputError("an exported thread needs its `url` and `source`")
    if objects_at(record, "posts"):
        thread = _thread(record, url) if "source_kind" in record else _early_thread(record, url)
        if len({post.key for post in thread.posts}) < len(thread.posts):
            raise InputError("two of the thread's posts have the same `key`")
        yield thread


def _thread(record: Json, url: str) -> Thread:
    key = text_at(record, "key") or thread_key(url)
    return Thread(
        key=key,
        source=Source(
            text_at(record, "source"),
            text_at(record, "source_kind"),
            url_at(record, "source_url"),
            text_at(record, "licence"),
            has_local_name=bool(record.get("source_has_local_name")),
        ),
        url=url,
        title=title_at(record),
        posts=tuple(map(_post, objects_at(record, "posts"))),
        state=_choice(record, "state", State),
        updated_at=time_at(record, "updated_at"),
        category=text_at(record, "category"),
        tags=names_in(list_at(record, "tags")),
        milestone=text_at(record, "milestone"),
        private=bool(record.get("private")),
        links=tuple(_link(link, key) for link in objects_at(record, "links")),
        partial=bool(record.get("partial")),
        aliases=names_in(list_at(record, "aliases")),
    )


def _post(post: Json) -> Post:
    number = number_at(post, "number")
    if number <= 0:
        raise InputError("a post has no `number`")
    read = Post(
        key=text_at(post, "key") or str(number),
        number=number,
        url=text_at(post, "url"),
        body=text_at(post, "body"),
        markup=_choice(post, "markup", Markup),
        author=text_at(post, "author"),
        role=_choice(post, "role", Role),
        created_at=time_at(post, "created_at"),
        reply_to=text_at(post, "reply_to"),
        likes=number_at(post, "likes"),
        accepted=post.get("accepted") is True,
    )
    return read if "body" in post else rewritten(read, as_blocks(text_at(post, "text")))


def _link(link: Json, key: str) -> Link:
    return Link(
        thread_key=key,
        kind=_choice(link, "kind", LinkKind),
        url=url_at(link, "url"),
        title=text_at(link, "title"),
        body=text_at(link, "body"),
        author=text_at(link, "author"),
        created_at=time_at(link, "created_at"),
    )


def _choice(record: Json, name: str, choices: Any) -> Any:
    """One of a `Literal`'s words, by default the first."""
    words = get_args(choices)
    word = text_at(record, name).strip().lower() or words[0]
    if word not in words:
        raise InputError(f"`{name}` should be one of {', '.join(words)}, not {word[:40]!r}")
    return word


def _early_thread(record: Json, url: str) -> Thread:
    """Up to 0.2.0, an export had only plain text and addresses. The keys follow from those."""
    kind, site = _early_site(record, url)
    fields = {
        "source_kind": kind,
        "source_url": site,
        "source_has_local_name": kind == "mail",
        "milestone": _early_milestone(record),
        "links": list(_early_links(record)),
        "partial": True,  # hidden posts were left out with no word
    }
    thread = _thread({**record, **fields}, url)
    posts = tuple(_keyed(post, kind) for post in thread.posts)
    key, aliases = thread.key, tuple(post.key for post in posts if post.key.startswith("mid:"))
    if kind == "text" and not is_web_address(url):  # two files may have had one name
        key = f"text:{sha256(' '.join(post.body for post in posts).encode()).hexdigest()[:20]}"
    updated_at = max(post.created_at for post in posts)
    return replace(
        thread, key=key, posts=posts, aliases=aliases, updated_at=updated_at, is_flattened=True
    )


def _early_site(record: Json, url: str) -> tuple[str, str]:
    if page := page_at(url):
        return "github", page.repository_url
    for kind, address in _SITES.items():
        if site := address.fullmatch(url[:2000]):
            return kind, site[1]
    is_copied = "#post-" in text_at(objects_at(record, "posts")[0], "url")
    return "text" if is_copied else "mail", ""


def _keyed(post: Post, kind: str) -> Post:
    page, _, anchor = post.url.partition("#")
    if kind == "github":
        return replace(post, key=OPENING_KEY if post.number == 1 else anchor or post.key)
    if kind == "stackexchange":  # a comment's anchor ends in the id of its post
        key = anchor or page.rpartition("/")[2]
        return replace(post, key=key, reply_to=anchor.partition("_")[2])
    return replace(post, key=post.url) if kind == "mail" else post


def _early_milestone(record: Json) -> str:
    own = (fix for fix in objects_at(record, "fixes") if not fix.get("via"))
    texts = (text_at(fix, "text") for fix in own)
    return next(
        (text.removeprefix(_CLOSED_IN) for text in texts if text.startswith(_CLOSED_IN)), ""
    )


def _early_links(record: Json) -> Iterator[Json]:
    if original := url_at(record, "duplicate_of"):
        yield {"kind": "duplicate", "url": original}
    for fix in objects_at(record, "fixes"):
        change = re.search(r"/(pull|commit)/\w+\Z", url_at(fix, "url"))
        if change and not fix.get("via"):
            title, _, body = text_at(fix, "text").partition("\n\n")
            kind = "commit" if change[1] == "commit" else "pull_request"
            yield {**fix, "kind": kind, "title": title, "body": body}
