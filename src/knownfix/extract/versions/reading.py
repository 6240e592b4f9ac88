"""The versions in use that a text shows: in a form, a tool's report, a path or a sentence."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

from knownfix.extract.versions.names import PLATFORMS, Platform, aliases_of
from knownfix.extract.versions.numbers import SUFFIX, shortened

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
    rf"(?P<number>\d{{1,4}}(?:\.\d{{1,6}}){{0,3}}{SUFFIX})"
    r"(?![\da-z]|\.\d|\.[x*])"
)
# A version that is needed, that worked, or that lies ahead is not the one in use.
_NOT_IN_USE_BEFORE = re.compile(
    r"\b(?:requir\w+|needs?|needed|expect\w*|support\w*|since|until|before|after|prior|than|least"
    r"|unlike|from|starting|deprecated|removed|added|introduced|fixed|new in|will|would|should"
    r"|if|for|compatible|downgrad\w+|revert\w*|back to|e\.g\.?|example|such as|upcoming|future"
    r"|between|used to build|pass(?:es|ed)"
    r"|(?<!not )(?<!n't )(?<!longer )work(?:s|ed|ing)?|fine|ok)\b(?:[^.,;:!?\n]|\.\S)*$"
)
_NOT_IN_USE_AFTER = re.compile(
    r"\+(?!\w)| ?\(?(?:or|and) (?:later|newer|higher|above|greater|up|earlier|older|below|lower)"
    r"| (?:is|was) (?:required|needed|fine|ok|released)| (?:works|worked|adds|added|introduc\w+)"
)
_IN_ADDRESS = re.compile(r"://\S*$")
_WINDOWS_PYTHON = re.compile(r"python(?<=[\\/]python)([23])(\d\d?)(?:-32)?[\\/]")


class _Strength(IntEnum):
    MENTION = 0
    PATH = 1
    LABEL = 2


class _Sighting(NamedTuple):
    strength: _Strength
    position: int
    version: str


def versions_in(text: str, projects: Iterable[str] = ()) -> dict[str, str]:
    """The version of each of these projects, and then of each platform, if the text is clear."""
    text = text[:_MOST_CHARACTERS].replace("\r", "").replace("\t", " ").replace("\xa0", " ")
    text = text.lower()
    sightings: dict[str, list[_Sighting]] = defaultdict(list)
    for name, spelling in _spellings_of(tuple(projects)):
        if spelling in text:
            sightings[name] += _sightings(text, name, spelling)
    found = {name: _clearest(seen) for name, seen in sightings.items() if seen}
    return {name: version for name, version in found.items() if version}


@lru_cache
def _spellings_of(projects: tuple[str, ...]) -> list[tuple[str, str]]:
    names = dict.fromkeys([*filter(None, projects), *PLATFORMS])
    return [(name, spelling) for name in names for spelling in sorted(aliases_of(name))]


def _sightings(text: str, name: str, spelling: str) -> Iterator[_Sighting]:
    for start, end in map(re.Match.span, _name_pattern(spelling).finditer(text)):
        found = _AFTER_NAME.match(text, end)
        if not found or not re.match(PLATFORMS.get(name, Platform()).shape, found["number"]):
            continue
        before = text[max(start - _CLAUSE_CHARACTERS, 0) : start]
        strength = _strength(found, before)
        if _IN_ADDRESS.search(before) or (strength != _Strength.PATH and _is_hedged(found, before)):
            continue
        yield _Sighting(strength, start, shortened(found["number"]))
    if spelling == "python":
        for folder in _WINDOWS_PYTHON.finditer(text):
            yield _Sighting(_Strength.PATH, folder.start(), f"{folder[1]}.{folder[2]}")


def _is_hedged(found: re.Match[str], before: str) -> bool:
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


def _clearest(sightings: list[_Sighting]) -> str:
    """What the first label says, or else what all paths or all mentions agree on."""
    if not sightings:
        return ""
    sightings.sort(key=lambda sighting: (-sighting.strength, sighting.position))
    first = sightings[0]
    if first.strength == _Strength.LABEL:
        return first.version
    peers = [sighting.version for sighting in sightings if sighting.strength == first.strength]
    fullest = max(peers, key=len)
    if not all(_is_within(fullest, version) for version in peers):
        return ""
    # A path may say 3.10 where a sentence says 3.10.12.
    return max((s.version for s in sightings if _is_within(s.version, first.version)), key=len)


def _is_within(version: str, series: str) -> bool:
    return version.startswith(series) and not version[len(series) :][:1].isdigit()
