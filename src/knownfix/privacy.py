"""The one rule for what may leave this machine.

What is private stays: private threads, the notes for private sources, and the links to either.
All else leaves without secrets, mail addresses or local paths.

`Privacy` knows what is private in one database, and `cleaned` needs no database. Whatever writes
for other people calls them: a publication, an open site, Markdown, a reply, a link, a request.
"""

import re
import sqlite3
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import fields, is_dataclass, replace
from functools import cached_property, partial
from html import escape
from typing import Any, TypeVar, cast

from knownfix.model.answer import Advice, Answer, Result
from knownfix.model.fix import Fix
from knownfix.model.note import NOTE_SCHEME, Note
from knownfix.model.thread import TRAITS
from knownfix.model.urls import OPAQUE_SCHEME, is_web_address
from knownfix.store.notes import load_note
from knownfix.store.queries.candidates import load_source_names
from knownfix.store.queries.privacy import (
    LinkedThread,
    PrivateSource,
    holds_private,
    is_private,
    linked_thread,
    private_sources,
    public_source_names,
)

LINK_REMOVED = "[link removed]"

Value = TypeVar("Value")

# How the names of the fields that hold addresses end.
_ADDRESS_FIELDS = ("url", "via", "duplicates", "same_fix", "threads", "confirmed_in")
_REST = r"[^\s<>\"'()\[\]]{1,2000}(?<![.,;:!?])"
_TARGET = rf"(?:https?:)?/{_REST}"  # a forum's links to itself often have no host
# With its words, which are often the title of the thread that it leads to.
_LINK = (
    rf'<a\s[^<>]{{0,300}}?href="({_TARGET})"[^<>]{{0,1000}}>(?s:.{{0,1000}}?)</a>'
    rf"|\[[^\[\]]{{0,300}}\]\(({_TARGET})\)|(https?://{_REST})"
)

# Names that are the same on every machine: of libraries, headers, exceptions and Python's modules.
_SHARED_NAME = (
    r"(?<![\w.+-])(?:lib[\w+-]{1,40}\.(?:so|dylib)(?:\.\d{1,3}){0,3}|[\w+-]{1,40}\.dll)\b"
    r"|(?<![\w./\\+-])[\w+-]{1,40}\.(?:h|hpp|pxd)\b(?!\.|:\d)"
    r"|(?<![\w/\\-])[A-Z][A-Za-z]{1,40}(?:Error|Exception)\b"
    r"|(?i:(?<=module named ')|(?<=module '))\w{1,40}(?:\.\w{1,40}){1,4}(?=')"
)
_QUOTED = r"'[^'\n]{0,500}'|\"[^\"\n]{0,500}\""
# A path, an address, `user@host` or `host:port`. A path can have spaces, so it runs on to a
# further piece with a slash. A linker's `symbol@VERSION` is none of these.
_PLACE = (
    r"(?<!\S)(?:\S*(?:[/\\]|@(?![A-Z]{3,9}\d?_))\S*(?:(?: [^\s/\\:]+){0,3} [^\s/\\]+[/\\]\S*)*"
    r"|\S+:\d\S*)"
)
_NETWORK = (
    r"(?i)host|connect|\bresolv|lookup|dns|getaddrinfo|certificate|server|proxy|ssh|\bdial\b|socket"
    r"|unreachable|service not known|login|authenticat|\buser(?:name)?\b"
    r"|passw|passphrase|secret|credential|api.?key|_token\b"
)
_BEFORE_HOST = (
    r"(?i:\b(?:host(?:name)?|server|to|for|on|at|from|of|lookup|resolve|user(?:name)?)\b)"
)
_MAY_BE_HOST = rf"{_QUOTED}|{_BEFORE_HOST}[ :=]+(?!{_BEFORE_HOST})\S+|(?<!\S)\S+:"
# Where a line speaks of a machine or an account, a word that few people write may be its name.
_OF_MACHINE_OR_ACCOUNT = (
    r"(?i)\b(?:nodes?|machine|replica|worker|cluster|peer|remote|database|srun|slurm\w*|mount"
    r"|reach|waiting|account|role|owner|sudoers|denied|key|token)\b"
    r"|\bon [\w-]+\W*$"
)
_HOST_OR_LOGIN = r"[a-z][a-z\d-]*|[A-Z][a-z]+|[A-Za-z]+[\d-][A-Za-z\d-]*"
_IDENTIFIER = r"E[A-Z]{4,}|\w*_\w*|[a-z]+(?:[A-Z]+[a-z]+)+|getaddrinfo"
_KEY_LIKE = r"(?=(?:\D+\d+){3})[A-Za-z\d+-]{16,}"
# A name, a code or a release. Other numbers are counts, ports and ids.
_WORD = r"(?<![\w.])(?:[^\W\d](?:[\w.+-]*\w)?|(?:0x[\da-fA-F]{8}|\d{3,4}|\d\d?\.\d\d?)(?!\w|\.\d))"
_DOTTED_NAME = r"[^.]*\d\.\d+|[\w.]+\.(?:\w*_\w*|\w*[a-z][A-Z]\w*)"
_LONGEST_LINE, _LONGEST_WORD = 1000, 40


def cleaned(value: Value, *, from_archive: bool = False) -> Value:
    """A text, or anything made of texts, without secrets, mail addresses or local paths.

    `from_archive` says that a list's archive may have put a word in place of every `@`.
    """
    return _with_texts(value, partial(_cleaned_text, from_archive=from_archive))


def cleaned_url(url: str, title: str = "") -> str:
    """A web address that may be shown, or else "". Its slug may repeat a secret of `title`."""
    from knownfix.redaction import redacted, redacted_url  # a plain lookup needs none of it

    url = redacted_url(url, title)
    return url if is_web_address(url) and redacted(url) == url else ""


def outgoing_words(text: str, is_common: Callable[[str], bool]) -> list[str]:
    """The words of a message that a site's search may be sent.

    None is from a secret, an address, a path or a file's name, or names a host or the user.
    `is_common` says whether a word is written in many communities, and so is nobody's own.
    """
    from getpass import getuser
    from socket import gethostname

    own = {gethostname().partition(".")[0].lower()}
    with suppress(OSError, KeyError):
        own.add(getuser().lower())
    lines = (line[:_LONGEST_LINE] for line in cleaned(text).splitlines())
    words = dict.fromkeys(word for line in lines for word in _words_of_line(line, is_common))
    return [word for word in words if 1 < len(word) <= _LONGEST_WORD and word.lower() not in own]


def public_answer(answer: Answer) -> Answer:
    """Any answer, even another site's, as others may read it."""
    results = tuple(result for result in answer.results if not result.private)
    advice = tuple(one for one in answer.advice if not one.private)
    return cleaned(replace(answer, results=results, advice=advice))


class Privacy:
    """What one state of a database holds that must stay here."""

    def __init__(self, conn: sqlite3.Connection) -> None:
        self._conn = conn

    def is_private_note(self, note: Note) -> bool:
        return bool(note.source) and any(note.is_for(s.name, s.url) for s in self._sources)

    def is_private_url(self, url: str) -> bool:
        thread = self.thread_at(url)
        return bool(thread and thread.private) or f"{url.lower()}/".startswith(self._repositories)

    def source_name(self, name: str) -> str:
        """What others know a source as."""
        return self._public_names.get(name) or cleaned(name)

    def thread_at(self, url: str) -> LinkedThread | None:
        return linked_thread(self._conn, url) if url else None

    def labelled(self, answer: Answer) -> Answer:
        """For the user's own eyes, with each result marked that shows anything private."""
        if not holds_private(self._conn):
            return answer
        results = (
            replace(r, private=True) if self._shows_private(r) else r for r in answer.results
        )
        advice = (replace(a, private=True) if self._cites_private(a) else a for a in answer.advice)
        return replace(answer, results=tuple(results), advice=tuple(advice))

    def withheld(self, answer: Answer) -> Answer:
        """For others, of a lookup that left out the private threads. Public ones may quote them."""
        results = [
            replace(
                result,
                fix=None if self._is_private_fix(result.fix) else result.fix,
                suggestion=None if self._is_private_fix(result.suggestion) else result.suggestion,
                duplicates=tuple(url for url in result.duplicates if not self.is_private_url(url)),
            )
            for result in answer.results
        ]
        advice = [one for one in answer.advice if not self._is_private_fix(one)]
        return replace(
            self.public(replace(answer, results=(), advice=())),
            results=tuple(self.public(result, result.source) for result in results),
            advice=tuple(self.public(one, one.source) for one in advice),
        )

    def public(self, value: Value, source: str = "") -> Value:
        """As `cleaned`, and without links to what is private. `source` is where it was written."""
        return cleaned(_with_texts(value, self._unlinked_text), from_archive=source in self._lists)

    def unlinked(self, text: str, page: str = "") -> str:
        """A text without its links to private threads, or what a linked title has to hide."""
        titles = set[str]()

        def public(link: re.Match[str]) -> str:
            target = link[1] or link[2] or link[3]
            url = _absolute(target, page)
            if not self.is_private_url(url):
                shown = self._without_telling_slug(url)
                return link[0] if shown == url else link[0].replace(target, shown)
            thread = self.thread_at(url)
            if thread and " " in thread.title:  # one word could be anybody's
                titles.update((escape(thread.title, quote=False), thread.title))
            return LINK_REMOVED

        text = re.sub(_LINK, public, text)
        # The title may stand beside its link, as it does in a post that was written anew.
        for title in sorted(titles):
            text = text.replace(title, LINK_REMOVED)
        return text

    def _unlinked_text(self, text: str, field: str) -> str:
        if field == "source":
            return self.source_name(text)
        if not field.endswith(_ADDRESS_FIELDS):
            return self.unlinked(text)
        return "" if self.is_private_url(text) else self._without_telling_slug(text)

    def _without_telling_slug(self, url: str) -> str:
        thread = self.thread_at(url)
        has_secret = thread and cleaned(thread.title) != thread.title
        return (cleaned_url(url, thread.title) or url) if thread and has_secret else url

    def _shows_private(self, result: Result) -> bool:
        if result.is_note:
            return self._is_private_address(result.url)
        return is_private(self._conn, result.thread_id) or self._is_private_fix(result.reply)

    def _cites_private(self, advice: Advice) -> bool:
        return self._is_private_fix(advice) or any(map(self._is_private_address, advice.threads))

    def _is_private_address(self, address: str) -> bool:
        """Of a thread or a note."""
        if not address.startswith(NOTE_SCHEME):
            return self.is_private_url(address)
        note = load_note(self._conn, address.removeprefix(NOTE_SCHEME))
        return bool(note and self.is_private_note(note))

    def _is_private_fix(self, fix: Fix | None) -> bool:
        if not fix or fix.evidence == "note":  # its words are its own, wherever it links to
            return False
        return self.is_private_url(fix.url) or self.is_private_url(fix.via)

    @cached_property
    def _sources(self) -> list[PrivateSource]:
        return private_sources(self._conn)

    @cached_property
    def _public_names(self) -> dict[str, str]:
        return public_source_names(self._conn)

    @cached_property
    def _repositories(self) -> tuple[str, ...]:
        """A repository is private as a whole, with its pull requests and commits."""
        trackers = (s for s in self._sources if s.kind in TRAITS and TRAITS[s.kind].is_tracker)
        return tuple(f"{source.url.lower()}/" for source in trackers if source.url)

    @cached_property
    def _lists(self) -> set[str]:
        sources = load_source_names(self._conn)
        return {name for _, name, _, kind in sources if kind in TRAITS and TRAITS[kind].is_mail}


def _words_of_line(line: str, is_common: Callable[[str], bool]) -> list[str]:
    shared = re.findall(_SHARED_NAME, line)
    is_of_network = re.search(_NETWORK, line)
    may_name_one = re.search(_OF_MACHINE_OR_ACCOUNT, line)
    line = re.sub(r"\[[a-z ]+ removed\]", " ", line)
    line = re.sub(_QUOTED, lambda text: " " if _is_path(text[0][1:-1]) else text[0], line)
    line = re.sub(_PLACE, " ", line)
    if is_of_network:
        words = re.findall(_WORD, re.sub(_MAY_BE_HOST, " ", line))
        plain = (word for word in words if not re.search(r"[.\d-]", word))
        return shared + [w for w in plain if is_common(w) or re.fullmatch(_IDENTIFIER, w)]
    words = [word for word in re.findall(_WORD, line) if not _may_be_file_or_host(word)]
    if may_name_one:
        words = [w for w in words if is_common(w) or not re.fullmatch(_HOST_OR_LOGIN, w)]
    return shared + [word for word in words if not re.fullmatch(_KEY_LIKE, word)]


def _is_path(quoted: str) -> bool:
    return bool(re.search(r"[/\\]|\.[a-zA-Z]\w{0,4}$", quoted))


def _may_be_file_or_host(word: str) -> bool:
    """A dotted name, unless it ends as only a release or a name in a program does."""
    return "." in word and not re.fullmatch(_DOTTED_NAME, word)


def _cleaned_text(text: str, field: str, from_archive: bool) -> str:
    from hashlib import sha256

    from knownfix.redaction import redacted

    if not field.endswith(_ADDRESS_FIELDS) or text.startswith((NOTE_SCHEME, OPAQUE_SCHEME)):
        return redacted(text, from_archive=from_archive)
    return cleaned_url(text) or OPAQUE_SCHEME + sha256(ascii(text).encode()).hexdigest()[:24]


def _with_texts(value: Value, change: Callable[[str, str], str], field: str = "") -> Value:
    """Each text, with its field's name, goes through `change`, so no new field is forgotten."""

    def changed(names: Iterable[str]) -> dict[str, Any]:
        return {name: _with_texts(getattr(value, name), change, name) for name in names}

    new: Any = value
    if isinstance(value, str):
        new = value and change(value, field)
    elif is_dataclass(value) and not isinstance(value, type):
        new = replace(value, **changed(one.name for one in fields(value)))
    elif hasattr(value, "_fields"):  # a named tuple
        new = new._replace(**changed(new._fields))
    elif isinstance(value, Mapping):
        new = {change(key, ""): _with_texts(item, change, key) for key, item in value.items()}
    elif isinstance(value, tuple | list):
        new = type(value)(_with_texts(item, change, field) for item in value)
    return cast("Value", new)


def _absolute(url: str, page: str) -> str:
    """Not `urljoin`, which raises on some of the addresses that people type."""
    if url.startswith("//"):
        return f"https:{url}"
    return "/".join(page.split("/")[:3]) + url if url.startswith("/") else url
