"""The ways in which a post names another thread: an address, or in a tracker a number."""

import re
from collections.abc import Iterator

from knownfix.markup.links import urls_in
from knownfix.model.thread import Block, Thread
from knownfix.model.urls import thread_key

_THREAD_PAGE = re.compile(
    r"/(?:issues?|pull|discussions|merge_requests)/\d|/t/(?:[^/]+/)?\d+(?:[/.?#]|$)"
    r"|/\d{4}[^/]*/(?:\d\d/)?(?:msg)?\d+\.html|/msg\d+\.html|/(?:message|thread|msgid-search)/."
)
_NUMBER = re.compile(r"#(\d{1,9})(?![^\W_])")
_REPOSITORY = re.compile(r"(?<![\w./-])[\w.-]+/[\w.-]+$")
# What people number besides issues.
_OTHER_COUNTED = ("comment ", "frame ", "step ", "option ", "case ", "line ", "point ", "item ")


def repository_of(thread: Thread) -> str:
    """The address of a tracker's repository; other sources have none."""
    return thread.url.rsplit("/", 2)[0] if thread.source.traits.is_tracker else ""


def threads_named(block: Block, thread: Thread) -> list[str]:
    """The addresses of the other threads that a paragraph links to or cites by number."""
    has_numbers = "#" in block.text or "ssue " in block.text
    if not (has_numbers or block.links):
        return []
    urls = [url for url in block.links if _THREAD_PAGE.search(url)]
    urls += _numbered(block.text, repository_of(thread)) if has_numbers else ()
    return [url for url in urls if thread_key(url) != thread.key]


def threads_in(text: str, thread: Thread) -> list[str]:
    """The same for a part of a paragraph."""
    return threads_named(Block("prose", text, urls_in(text)), thread)


def _numbered(text: str, repository: str) -> Iterator[str]:
    if not repository:
        return
    text = text.replace("issue ", "issue #").replace("Issue ", "Issue #")
    for number in _NUMBER.finditer(text):
        before = text[max(number.start() - 100, 0) : number.start()]
        if before[-1:].isalnum() or before.endswith(("/", "&")):
            if other := _REPOSITORY.search(before):
                yield f"{repository.rsplit('/', 2)[0]}/{other[0]}/issues/{number[1]}"
            elif before.lower().endswith(("pr", "issue")):
                yield f"{repository}/issues/{number[1]}"
        elif int(number[1]) and not before.lower().endswith(_OTHER_COUNTED):
            yield f"{repository}/issues/{number[1]}"
