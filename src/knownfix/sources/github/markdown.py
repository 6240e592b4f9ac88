"""Issues exported as Markdown by gh2md, in one file or a file each."""

import re
from collections.abc import Iterator
from itertools import pairwise

from knownfix.exceptions import InputError
from knownfix.markup.decoding import decode
from knownfix.model.urls import thread_key
from knownfix.sources.document import Document, Items, Problem
from knownfix.sources.fields import Json, clean
from knownfix.sources.github.reader import read_record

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


def recognises(head: str) -> bool:
    text = _lines(head)
    heading = _HEADING.search(text)
    return bool(heading and len(text[: heading.start()].split("\n\n")) <= _MOST_LINES_ABOVE) and (
        not text.lstrip().startswith(("http://", "https://", "From ", "<html", "<!DOCTYPE"))
    )


def read(document: Document) -> Items:
    text = _lines(decode(document.content))
    line, counted_to = 1, 0
    for heading, rest in _issues(text):
        line, counted_to = line + text.count("\n", counted_to, heading.start()), heading.start()
        try:
            yield from read_record(_record(heading, rest))
        except InputError as error:
            yield Problem(f"{document.name}:{line}", str(error))


def _lines(text: str) -> str:
    lines = clean(text).replace("\r", "\n").replace("\xa0", " ").split("\n")
    return "\n".join(map(str.rstrip, lines))


def _issues(text: str) -> Iterator[tuple[re.Match[str], str]]:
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


def _record(heading: re.Match[str], text: str) -> Json:
    """The issue or pull request as the REST API would give it."""
    url, state = heading["url"], heading["state"].lower()
    bylines = [
        line for line in _BYLINE.finditer(text) if thread_key(line["url"]) == thread_key(url)
    ]
    ends = [*(byline.start() for byline in bylines), len(text)]
    posts = [
        _post(line, text[line.end() : end]) for line, end in zip(bylines, ends[1:], strict=True)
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


def _post(byline: re.Match[str], body: str) -> Json:
    # The name may be a full one, and a deleted account has no profile.
    _, slash, login = byline["profile"].rpartition("/")
    return {
        "html_url": byline["url"],
        "user": {"login": login if slash else "", "is_bot": "/apps/" in byline["profile"]},
        "created_at": byline["date"],
        "body": body.strip("\n"),
    }
