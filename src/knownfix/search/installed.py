"""The versions that the user has, and what they mean for each fix of an answer."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import accumulate

from knownfix.exceptions import InputError
from knownfix.extract.versions.names import canonical, project_of
from knownfix.extract.versions.numbers import compare, parsed
from knownfix.extract.versions.reading import versions_in
from knownfix.model.answer import Answer, Release, Result

Have = Mapping[str, str] | Iterable[str] | str | None

_MOST_STATED = 100
_PAIR = re.compile(r"\s*([^=]{1,100}?)\s*==?\s*[vV]?(\S{1,100})\s*")
# A bug that the user's version still has is likelier theirs than one that it should not have.
_WEIGHTS: dict[Release, float] = {"upgrade": 1.25, "": 1, "installed": 0.75, "long_installed": 0.6}


class Installed:
    """Versions that the user stated, and those that their text shows."""

    def __init__(self, have: Have = None) -> None:
        self._stated = _stated(have)

    def applied_to(self, answer: Answer, text: str) -> Answer:
        """The answer with each fix compared, and the offered results ordered accordingly."""
        projects = {result.source: project_of(result.source) for result in answer.offered}
        versions = versions_in(text, projects.values()) | self._stated
        compared = [_compared(r, versions.get(projects[r.source], "")) for r in answer.offered]
        others = [result for result in answer.results if not result.offered]
        return replace(answer, versions=versions, results=(*_reordered(compared), *others))


def is_installed(result: Result) -> bool:
    """Whether the user's version should have this result's fix already."""
    return result.release in ("installed", "long_installed")


def _stated(have: Have) -> dict[str, str]:
    if isinstance(have, Mapping):
        have = [f"{name}={version}" for name, version in have.items()]
    pairs = list(have) if isinstance(have, Iterable) and not isinstance(have, str) else [have]
    if len(pairs) > _MOST_STATED:
        raise InputError(f"Give at most {_MOST_STATED} versions that you have.")
    return dict(_pair(str(pair)) for pair in pairs if pair not in (None, ""))


def _pair(text: str) -> tuple[str, str]:
    found = _PAIR.fullmatch(text[:300])
    if not found or not parsed(found[2]) or not re.fullmatch(r"\w[\w ./+-]*", found[1]):
        raise InputError(f"{text[:80]!r} is not NAME=VERSION, such as cython=3.0.2.")
    name = found[1]
    return project_of(name) if "/" in name else canonical(name), found[2]


def _compared(result: Result, installed: str) -> Result:
    if not installed:
        return result
    release = compare(installed, result.fix.fixed_in) if result.fix else ""
    return replace(result, your_version=installed, release=release)


def _reordered(results: list[Result]) -> list[Result]:
    """Only a release moves a result, and one with no fix never rises above one that has a fix."""
    chances = accumulate((result.chance for result in results), min)
    weights = [chance * _WEIGHTS[r.release] for chance, r in zip(chances, results, strict=True)]
    places = [place for place, r in enumerate(results) if r.is_fixed and not r.is_note]
    moved = dict(zip(places, sorted(places, key=lambda place: -weights[place]), strict=True))
    return [results[moved.get(place, place)] for place in range(len(results))]
