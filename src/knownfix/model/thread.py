"""A conversation, in the one shape that every stage after reading knows.

Times are UTC, spelled `2024-06-15T19:18:00Z` so that they sort as text; `""` means unknown.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

BlockKind = Literal["prose", "code", "quote"]
Markup = Literal["markdown", "html", "mail", "text"]
Role = Literal["member", "staff", "bot"]
State = Literal["open", "closed", "not_planned", "duplicate"]
LinkKind = Literal["pull_request", "commit", "duplicate"]
Mark = Literal["fix", "not_fix", "hide"]

DOCUMENTATION = "docs"  # the kind of source whose threads are sections of a manual
PLACEHOLDER = "[post hidden]"  # the body of a hidden post, which has no author


class Block(NamedTuple):
    """A paragraph, a piece of verbatim text, or somebody else's words, as plain text."""

    kind: BlockKind
    text: str
    links: tuple[str, ...] = ()


class Traits(NamedTuple):
    # Threads belong to a repository: `#12` names another of them, and merged work closes them.
    is_tracker: bool = False
    # Replies stand beneath the post that they answer, one level deep, rather than by date.
    nests_replies: bool = False
    # The posts that reply to nothing are rival answers, ranked by votes; the others are comments.
    ranks_by_votes: bool = False
    # A post's address ends in its number within the thread.
    numbers_posts: bool = False
    # Posts are mails, whose keys, authors and pages can hold email addresses.
    is_mail: bool = False
    # Each thread is a section of documentation, in one post. It advises, and reports nothing.
    is_documentation: bool = False


@dataclass(frozen=True, slots=True)
class Source:
    """A community: one forum, repository, mailing list or question site."""

    name: str
    kind: str
    url: str = ""
    licence: str = field(default="", compare=False)  # of its posts, if it states one
    has_local_name: bool = False  # that of a file or a folder, which is never published

    @property
    def traits(self) -> Traits:
        return TRAITS.get(self.kind, Traits())


@dataclass(frozen=True, slots=True, kw_only=True)
class Post:
    """One message. `body` keeps the source's markup, so that it can be read again later."""

    key: str  # tells the post from the others of its thread, and never changes
    number: int
    url: str
    body: str
    markup: Markup
    author: str = ""
    role: Role = "member"
    created_at: str = ""
    reply_to: str = ""  # the key of the post that it answers
    likes: int = 0  # or its score, which votes against it can take below zero
    accepted: bool = False


@dataclass(frozen=True, slots=True, kw_only=True)
class Link:
    """What a source says became of a thread: merged work closed it, or it is a duplicate.

    A pull request is read apart from the issue that it closes, so a link can be stored
    before its thread, or without it.
    """

    thread_key: str
    kind: LinkKind
    url: str
    title: str = ""
    body: str = ""
    author: str = ""
    created_at: str = ""


@dataclass(frozen=True, slots=True, kw_only=True)
class Thread:
    """A topic, an issue, a discussion or a mail thread, with at least one post."""

    key: str  # its identity in the database: see `urls.thread_key`
    source: Source
    url: str
    title: str
    posts: tuple[Post, ...]
    state: State = "open"
    updated_at: str = ""
    category: str = ""
    tags: tuple[str, ...] = ()
    milestone: str = ""  # its title in a tracker, which often names a release
    private: bool = False
    links: tuple[Link, ...] = ()
    # A partial thread (one page of a topic, one mail) adds to the stored posts; a whole one
    # replaces them.
    partial: bool = False
    # Partial threads that share an alias are one thread, with its posts numbered by date.
    # A mail's aliases are its own id and those that it refers to.
    aliases: tuple[str, ...] = ()
    # A copy that has lost its markup adds the posts that are not stored, and changes none.
    is_flattened: bool = field(default=False, compare=False)

    @property
    def author(self) -> str:
        return self.posts[0].author

    @property
    def created_at(self) -> str:
        return self.posts[0].created_at


Record = Thread | Link


def group_copies(threads: Iterable[Thread]) -> list[list[Thread]]:
    """Put together the threads that share a key or an alias, directly or through others."""
    parents: dict[str, str] = {}

    def root(name: str) -> str:
        while (above := parents.setdefault(name, name)) != name:
            parents[name] = parents[above]
            name = above
        return name

    threads = list(threads)
    for thread in threads:
        for alias in thread.aliases:
            parents[root(alias)] = root(thread.key)
    groups: dict[str, list[Thread]] = {}
    for thread in threads:
        groups.setdefault(root(thread.key), []).append(thread)
    return list(groups.values())


TRAITS = {
    "discourse": Traits(numbers_posts=True),
    DOCUMENTATION: Traits(is_documentation=True),
    "github": Traits(is_tracker=True, nests_replies=True),
    "mail": Traits(is_mail=True),
    "stackexchange": Traits(nests_replies=True, ranks_by_votes=True),
}


def is_placeholder(post: Post) -> bool:
    return post.body == PLACEHOLDER and not post.author
