"""The release that fixed a thread, by its milestone or by a maintainer's word."""

import re
from collections.abc import Iterable, Sequence

from knownfix.extract.versions.names import aliases_of, project_of
from knownfix.extract.versions.numbers import DOTTED, parsed, shortened
from knownfix.extract.versions.reading import versions_in
from knownfix.model.thread import Block, Post, Thread

ReadPosts = Sequence[tuple[Post, Sequence[Block]]]

# Whoever closes an issue speaks among the last, and an export may not say who is staff.
_CLOSING_POSTS = 2
_MOST_CHARACTERS = 4000

# How trackers said "not planned" before they had a state for it.
_NOT_FIXED_LABEL = re.compile(
    r"\b(?:duplicate|invalid|won'?t.?fix|works.?for.?me|not.?a.?bug|third.?party|stale|obsolete"
    r"|(?:cannot|can'?t|not).?reproduc\w+)\b",
    re.IGNORECASE,
)
_RELEASE_WORDS = r"(?:(?:the|a|our|new|latest|upcoming|next|stable|patch|point|release|version) )*"
_MILESTONE = (
    rf"(?:milestone )?{_RELEASE_WORDS}(?:PROJECT)?[ -]?v?({DOTTED})(?: release|:.*| [-–(].*)?"
)
_STATEMENT = (
    r"\b(?:(?:fixed|resolved|solved|addressed|corrected)(?: now| already| this| it| that)?"
    r"(?: (?:by|with|in|via) \S+(?: and)?)?"
    r"|(?:fix|patch) (?:is|was|has|will be)(?: been| now| also| already)?"
    r"(?: released| included| available| shipped| landed)?"
    r"|(?:^|\bnow )(?:released|shipped))"
    rf" (?:in|with|as of|since|as part of) {_RELEASE_WORDS}(?:PROJECT)?[ -]?{_RELEASE_WORDS}"
    rf"v?({DOTTED})(?![\da-z]|\.[\dx*]| (?:of|branch|series)\b)"
)
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+(?=[^a-z])|\n\n")
_DOUBT = re.compile(
    r"n['’]t\b|\?|\b(?:not|never|if|unless|whether|would|might|may|maybe|could|hope\w*|once|when"
    r"|partial\w*|partly|mostly|suppos\w+|thought|wish|want|like|needs?|must|to be|get|upstream"
    r"|similar|another|other|but|however|still|again|regress\w+)\b"
)


def fixed_in(thread: Thread, posts: ReadPosts) -> str:
    """The first release without the thread's problem, or `""` if that is not clear."""
    if thread.state in ("not_planned", "duplicate") or any(
        map(_NOT_FIXED_LABEL.search, thread.tags)
    ):
        return ""
    project = project_of(thread.source.name)
    is_closed = thread.state == "closed"
    if is_closed and (release := _milestone_release(thread.milestone, project)):
        return release
    for distance, (post, blocks) in enumerate(reversed(posts[1:])):
        may_say = post.role == "staff" or (is_closed and distance < _CLOSING_POSTS)
        release = stated_release(blocks, project) if may_say else ""
        if release and _fits(release, project, reported_versions(thread, posts)):
            return release
    return ""


def reported_versions(thread: Thread, posts: ReadPosts) -> dict[str, str]:
    """The versions that a thread's asker had."""
    blocks = next((blocks for post, blocks in posts[:1] if post.key == thread.posts[0].key), ())
    text = "\n\n".join([*(block.text for block in blocks), thread.title])
    return versions_in(text, [project_of(thread.source.name)])


def stated_release(blocks: Iterable[Block], project: str) -> str:
    """The release in a post's own "fixed in X", if it is the project's and is said firmly."""
    prose = "\n\n".join(block.text for block in blocks if block.kind == "prose")[:_MOST_CHARACTERS]
    if not re.search(r"\d\.\d", prose):
        return ""
    for sentence in _SENTENCE_END.split(prose):
        words = " ".join(sentence.lower().replace("`", "").split())
        found = re.search(_about(project, _STATEMENT), words)
        if found and not _DOUBT.search(words):
            return shortened(found[1])
    return ""


def _milestone_release(title: str, project: str) -> str:
    found = re.fullmatch(_about(project, _MILESTONE), title.strip().lower())
    return shortened(found[1]) if found else ""


def _about(project: str, pattern: str) -> str:
    return pattern.replace("PROJECT", "|".join(map(re.escape, sorted(aliases_of(project)))))


def _fits(release: str, project: str, reported: dict[str, str]) -> bool:
    """A release older than the one that failed, or numbered like a platform, is another's."""
    stated = parsed(release)
    if not stated:
        return False
    others = {name: version for name, text in reported.items() if (version := parsed(text))}
    if failing := others.pop(project, None):
        if stated < failing:
            return False
        if stated.release[:2] == failing.release[:2]:
            return True
    return all(stated.release[:2] != version.release[:2] for version in others.values())
