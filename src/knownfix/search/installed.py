"""The versions that the user has, and what they mean for each fix of an answer."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from datetime import UTC, datetime, timedelta

from knownfix.exceptions import InputError
from knownfix.extract.versions import canonical, compare, parsed, project_of, versions_in
from knownfix.model.answer import Advice, Answer, Result

Have = Mapping[str, str] | Iterable[str] | str | None

_MOST_STATED = 100
_PAIR = re.compile(r"\s*([^=]{1,100}?)(?:\s*==?\s*|\s+)[vV]?([^\s=]{1,100})\s*")
# Where the user's version is not known, a change this old is taken to be in it.
_HISTORY = timedelta(days=3 * 365)


class Installed:
    """Versions that the user stated, and those that their text shows."""

    def __init__(self, have: Have = None) -> None:
        self._stated = _stated(have)

    def applied_to(self, answer: Answer, text: str, as_of: str = "") -> Answer:
        """The answer with each release compared. A change that the user has goes last."""
        sources = [one.source for one in answer.offered] + [one.source for one in answer.advice]
        projects = {source: project_of(source) for source in sources}
        versions = versions_in(text, projects.values()) | self._stated
        yours = {source: versions.get(project, "") for source, project in projects.items()}
        today = datetime.fromisoformat(as_of) if as_of else datetime.now(UTC)
        long_ago = f"{today - _HISTORY:%F}"
        advice = [_judged(one, yours[one.source], long_ago) for one in answer.advice]
        return replace(
            answer,
            versions=versions,
            results=tuple(
                _compared(r, yours[r.source]) if r.offered else r for r in answer.results
            ),
            advice=tuple(sorted(advice, key=_precedence)),
        )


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


def _judged(advice: Advice, installed: str, long_ago: str) -> Advice:
    """A maintainer's note or mark stands, whatever the version."""
    release = compare(installed, advice.fixed_in)
    is_had = release != "upgrade" if release else "" < advice.created_at < long_ago
    history = advice.evidence == "merged" and is_had
    # The very error, with a fix in a release that the user lacks, leaves little doubt.
    likely = advice.likely or (release == "upgrade" and advice.same_error)
    return replace(advice, your_version=installed, release=release, history=history, likely=likely)


def _precedence(advice: Advice) -> tuple[bool, bool, bool]:
    is_ruling = advice.evidence in ("note", "moderator")
    return not is_ruling, advice.history, not (advice.release == "upgrade" and advice.likely)
