"""Versions: the release that fixed a thread, those that a text reports, and how they compare."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from enum import IntEnum
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from knownfix.model.answer import Release
from knownfix.model.thread import Block, Post, Thread

if TYPE_CHECKING:
    from packaging.version import Version

ReadPosts = Sequence[tuple[Post, Sequence[Block]]]

# Whoever closes an issue speaks among the last, and an export may not say who is staff.
_CLOSING_POSTS = 2
_MOST_REPLY_CHARACTERS = 4000

# How trackers said "not planned" before they had a state for it.
_NOT_FIXED_LABEL = re.compile(
    r"\b(?:duplicate|invalid|won'?t.?fix|works.?for.?me|not.?a.?bug|third.?party|stale|obsolete"
    r"|(?:cannot|can'?t|not).?reproduc\w+)\b",
    re.IGNORECASE,
)
_RELEASE_WORDS = r"(?:(?:the|a|our|new|latest|upcoming|next|stable|patch|point|release|version) )*"

# What may follow the digits: 3.0a1, 1.2.0-nightly, 3.2.4.Final, 0.6.3.post1.dev12.
_SUFFIX = (
    r"(?:[.-]?(?:alpha|beta|preview|pre|post|dev|rc|cr|sp|nightly|snapshot|final|release|ga)"
    r"(?:\.?\d{1,9})?(?![a-z])|[.-]?[ab]\d{1,3}(?![\da-z])){0,3}"
)
_DOTTED = rf"\d{{1,4}}(?:\.\d{{1,6}}){{1,3}}{_SUFFIX}"
_MILESTONE = (
    rf"(?:milestone )?{_RELEASE_WORDS}(?:PROJECT)?[ -]?v?({_DOTTED})(?: release|:.*| [-–(].*)?"
)
_STATEMENT = (
    r"\b(?:(?:fixed|resolved|solved|addressed|corrected)(?: now| already| this| it| that)?"
    r"(?: (?:by|with|in|via) \S+(?: and)?)?"
    r"|(?:fix|patch) (?:is|was|has|will be)(?: been| now| also| already)?"
    r"(?: released| included| available| shipped| landed)?"
    r"|(?:^|\bnow )(?:released|shipped))"
    rf" (?:in|with|as of|since|as part of) {_RELEASE_WORDS}(?:PROJECT)?[ -]?{_RELEASE_WORDS}"
    rf"v?({_DOTTED})(?![\da-z]|\.[\dx*]| (?:of|branch|series)\b)"
)
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+(?=[^a-z])|\n\n")
_DOUBT = re.compile(
    r"n['’]t\b|\?|\b(?:not|never|if|unless|whether|would|might|may|maybe|could|hope\w*|once|when"
    r"|partial\w*|partly|mostly|suppos\w+|thought|wish|want|like|needs?|must|to be|get|upstream"
    r"|similar|another|other|but|however|still|again|regress\w+)\b"
)

_MOST_CHARACTERS = 100_000
_CLAUSE_CHARACTERS = 60

_AFTER_NAME = re.compile(
    r"(?P<between>"
    r"(?:[ ._-](?:runtime|platform|core|toolkit|compiler))?"
    # A form asks on one line, and is answered on the next.
    r"(?:(?P<label>[ ._-]{1,3}_{0,2}versions?\b|\.__version__| release\b)"
    r"(?: (?:or|and|you|are|used)\b[^\n\d]{0,30}| ?\([^\n)]{0,40}\))?"
    r"[\s*`'\":=|>?)(-]{0,40}(?:is |version )?"
    r"|[*`'\"]{0,2} {0,40}(?P<sign>==|[:=|@])[ *`'\"]{0,40}"
    r"|(?P<joint>[-/\\_]?)| {1,40}\(?)"
    r")v?"
    r"(?!0\.0\.0|0\.1\.dev)"  # what a build from an untagged checkout calls itself
    rf"(?P<number>\d{{1,4}}(?:\.\d{{1,6}}){{0,3}}{_SUFFIX})"
    r"(?![\da-z]|\.\d|\.[x*])"
)
# A version that is needed, that worked, or that lies ahead is not the one in use.
_NOT_IN_USE_BEFORE = re.compile(
    r"\b(?:requir\w+|needs?|needed|expect\w*|support\w*|since|until|before|after|prior|than|least"
    r"|unlike|from|starting|deprecated|removed|added|introduced|fixed|new in|will|would|should"
    r"|if|for|compatible|downgrad\w+|revert\w*|back to|e\.g\.?|example|such as|upcoming|future"
    r"|between|used to build|pass(?:es|ed)"
    r"|(?<!not )(?<!n't )(?<!longer )work(?:s|ed|ing)?|fine|ok)\b(?:[^.,;:!?\n]|\.\S)*\Z"
)
_NOT_IN_USE_AFTER = re.compile(
    r"\+(?!\w)| ?\(?(?:or|and) (?:later|newer|higher|above|greater|up|earlier|older|below|lower)"
    r"| (?:is|was) (?:required|needed|fine|ok|released)| (?:works|worked|adds|added|introduc\w+)"
)
# pip names what was asked for, then where it is, and last the version that is there.
_SATISFIED = re.compile(
    r"requirement already satisfied: ([\w.-]{1,100})[^\n]{0,1000}\((\d[^\s()]{0,40})\)"
)
_IN_ADDRESS = re.compile(r"://\S*$")
_WINDOWS_PYTHON = re.compile(r"python(?<=[\\/]python)([23])(\d\d?)(?:-32)?[\\/]")

# Other ecosystems' words for the stages of a release, in those of PEP 440.
_STAGES = {
    r"[.-]?(?:nightly|snapshot).*": ".dev0",
    r"[.-]?cr(?=\d)": "rc",
    r"[.-]?sp(?=\d)": ".post",
}
_MINOR_RELEASES_THAT_ARE_LONG = 2
_RELEASES_TO_JUDGE = 10
# Parts of a repository's, a forum's or a list's name that do not name its project.
_GENERIC = re.compile(
    r"www|forums?|discourse|discuss(?:ions?)?|community|talk|help|support|lists?|users?|devel|dev"
    r"|developers?|core|cli|server|client|app|issues|feedback"
)


class _Strength(IntEnum):
    MENTION = 0
    PATH = 1
    LABEL = 2


class _Candidate(NamedTuple):
    strength: _Strength
    position: int
    version: str


class _Platform(NamedTuple):
    aliases: tuple[str, ...] = ()
    # How its versions begin. This tells them from what else follows the name, as in GCC's
    # "(Ubuntu 11.4.0-1)", and admits those that have no dot.
    shape: str = r"\d+\."


# In the order in which they are shown.
_PLATFORMS = {
    "python": _Platform(("cpython", "python3", "python2"), r"[23]\."),
    "java": _Platform(("openjdk", "jdk", "jre", "jvm"), r"1\.[5-8]\b|[89]\b|[1-4]\d\b"),
    "node": _Platform(("nodejs", "node.js"), r"\d+\.\d+\.\d+$"),
    "go": _Platform(("golang",), r"1\."),
    "rust": _Platform(("rustc",), r"[01]\."),
    "ruby": _Platform(),
    "php": _Platform(),
    "pytorch": _Platform(("torch",), r"\d\."),
    "cuda": _Platform(),
    "rocm": _Platform(),
    "driver": _Platform(("nvidia-driver",), r"\d{3}\."),
    "ubuntu": _Platform((), r"\d\d\.(?:04|10)\b"),
    "debian": _Platform(("debian gnu/linux",), r"(?:[6-9]|1\d)(?:\.\d+)?$"),
    "fedora": _Platform(("fedora linux",), r"\d\d$"),
    "rhel": _Platform(("red hat enterprise linux",), r"\d\d?(?:\.\d+)?$"),
    "centos": _Platform(("centos linux", "centos stream"), r"(?:[5-9]|1[01])\b"),
    "macos": _Platform(("mac os", "mac os x", "os x", "osx"), r"1[0-5]\.|1[1-5]$|2[6-9]\b"),
    "windows": _Platform(("win",), r"(?:7|8|8\.1|10|11)$"),
}
_NAME_OF = {alias: name for name, platform in _PLATFORMS.items() for alias in platform.aliases}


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
        if release and _is_projects_release(release, project, reported_versions(thread, posts)):
            return release
    return ""


def reported_versions(thread: Thread, posts: ReadPosts) -> dict[str, str]:
    """The versions that a thread's asker had."""
    blocks = next((blocks for post, blocks in posts[:1] if post.key == thread.posts[0].key), ())
    text = "\n\n".join([*(block.text for block in blocks), thread.title])
    return versions_in(text, [project_of(thread.source.name)])


def stated_release(blocks: Iterable[Block], project: str) -> str:
    """The release in a post's own "fixed in X", if it is the project's and is said firmly."""
    prose = "\n\n".join(block.text for block in blocks if block.kind == "prose")[
        :_MOST_REPLY_CHARACTERS
    ]
    if not re.search(r"\d\.\d", prose):
        return ""
    for sentence in _SENTENCE_END.split(prose):
        words = " ".join(sentence.lower().replace("`", "").split())
        found = re.search(_with_project(project, _STATEMENT), words)
        if found and not _DOUBT.search(words):
            return _without_final(found[1])
    return ""


def _milestone_release(title: str, project: str) -> str:
    found = re.fullmatch(_with_project(project, _MILESTONE), title.strip().lower())
    return _without_final(found[1]) if found else ""


def _with_project(project: str, pattern: str) -> str:
    return pattern.replace("PROJECT", "|".join(map(re.escape, sorted(_aliases_of(project)))))


def _is_projects_release(release: str, project: str, reported: dict[str, str]) -> bool:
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


def versions_in(text: str, projects: Iterable[str] = ()) -> dict[str, str]:
    """The version of each of these projects, and then of each platform, if the text is clear."""
    text = text[:_MOST_CHARACTERS].replace("\r", "").replace("\t", " ").replace("\xa0", " ")
    text = _SATISFIED.sub(r"\1==\2", text.lower())
    candidates: dict[str, list[_Candidate]] = defaultdict(list)
    for name, spelling in _spellings_of(tuple(projects)):
        if spelling in text:
            candidates[name] += _candidates(text, name, spelling)
    found = {name: _best_version(seen) for name, seen in candidates.items() if seen}
    return {name: version for name, version in found.items() if version}


@lru_cache
def _spellings_of(projects: tuple[str, ...]) -> list[tuple[str, str]]:
    names = dict.fromkeys([*filter(None, projects), *_PLATFORMS])
    return [(name, spelling) for name in names for spelling in sorted(_aliases_of(name))]


def _candidates(text: str, name: str, spelling: str) -> Iterator[_Candidate]:
    for start, end in map(re.Match.span, _name_pattern(spelling).finditer(text)):
        found = _AFTER_NAME.match(text, end)
        if not found or not re.match(_PLATFORMS.get(name, _Platform()).shape, found["number"]):
            continue
        before = text[max(start - _CLAUSE_CHARACTERS, 0) : start]
        strength = _strength(found, before)
        if _IN_ADDRESS.search(before) or (
            strength != _Strength.PATH and _is_not_in_use(found, before)
        ):
            continue
        yield _Candidate(strength, start, _without_final(found["number"]))
    if spelling == "python":
        for folder in _WINDOWS_PYTHON.finditer(text):
            yield _Candidate(_Strength.PATH, folder.start(), f"{folder[1]}.{folder[2]}")


def _is_not_in_use(found: re.Match[str], before: str) -> bool:
    return bool(
        _NOT_IN_USE_BEFORE.search(before) or _NOT_IN_USE_AFTER.match(found.string, found.end())
    )


@lru_cache
def _name_pattern(spelling: str) -> re.Pattern[str]:
    """A name that does not end another, as in `opencv-python` or `Main.java`, nor begin a word."""
    name = re.escape(spelling)  # it stands first, for that is quick to search
    return re.compile(rf"{name}(?![a-uw-z])(?<![^\W_]{name})(?<![^\W_][-_.]{name})")


def _strength(found: re.Match[str], before: str) -> _Strength:
    if before.endswith(("/", "\\")):
        return _Strength.PATH
    return _Strength.LABEL if found["label"] or found["sign"] else _Strength.MENTION


def _best_version(candidates: list[_Candidate]) -> str:
    """What the first label says, or else what all paths or all mentions agree on."""
    if not candidates:
        return ""
    candidates.sort(key=lambda candidate: (-candidate.strength, candidate.position))
    first = candidates[0]
    if first.strength == _Strength.LABEL:
        return first.version
    peers = [candidate.version for candidate in candidates if candidate.strength == first.strength]
    fullest = max(peers, key=len)
    if not all(_is_within(fullest, version) for version in peers):
        return ""
    # A path may say 3.10 where a sentence says 3.10.12.
    return max((s.version for s in candidates if _is_within(s.version, first.version)), key=len)


def _is_within(version: str, series: str) -> bool:
    return version.startswith(series) and not version[len(series) :][:1].isdigit()


def _without_final(version: str) -> str:
    """Without the word that only says that it is no preview."""
    return re.sub(r"[.-]?(?:final|release|ga)$", "", version)


def parsed(version: str) -> "Version | None":
    from packaging.version import Version  # most lookups compare nothing

    version = _without_final(version.lower())
    for theirs, ours in _STAGES.items():
        version = re.sub(theirs, ours, version)
    try:
        return Version(version)
    except ValueError:
        return None


def compare(installed: str, fixed_in: str) -> Release:
    """Whether a version has the fix of a release, and whether it has had it for long."""
    if not (installed and fixed_in and (have := parsed(installed)) and (fix := parsed(fixed_in))):
        return ""
    if have < fix:
        return "upgrade"
    long_after = (fix.major, fix.minor + _MINOR_RELEASES_THAT_ARE_LONG)
    return "long_installed" if (have.major, have.minor) >= long_after else "installed"


def canonical(name: str) -> str:
    name = re.sub(r"[\s_]+", "-", name.strip().lower())
    return _NAME_OF.get(name) or _NAME_OF.get(name.replace("-", " "), name)


def _aliases_of(name: str) -> set[str]:
    aliases = _PLATFORMS[name].aliases if name in _PLATFORMS else ()
    return {name, name.replace("-", "_"), name.replace("-", " "), *aliases}


@lru_cache
def project_of(source_name: str) -> str:
    """The project that a source is about: `vllm-project/vllm`, `discourse.slicer.org`."""
    host, *path = source_name.lower().partition("@")[0].split("/")
    labels = host.split(".")[:-1] or [host]
    for candidate in [*reversed(path), *labels]:
        words = candidate.removesuffix("-lang").split("-")
        while words and _GENERIC.fullmatch(words[-1]):
            words.pop()
        if words:
            return canonical("-".join(words))
    return ""


def mistyped(releases: Collection[str]) -> list[str]:
    """Those of a project's releases that do not fit the others, as 2.29.32 among 0.29 and 3.0.

    Such a one is alone in its major version, and neither begins that nor follows the latest.
    """
    parts = {text: version.release for text in releases if (version := parsed(text))}
    majors = Counter(release[0] for release in parts.values())
    if len(parts) < _RELEASES_TO_JUDGE:
        return []
    latest = max((major for major, count in majors.items() if count > 1), default=0)
    return [
        text
        for text, (major, *rest) in parts.items()
        if majors[major] == 1 and any(rest) and major > min(majors) and major != latest + 1
    ]
