"""Version numbers, however a project spells them, and how two of them compare."""

import re
from typing import TYPE_CHECKING

from knownfix.model.answer import Release

if TYPE_CHECKING:
    from packaging.version import Version

# What may follow the digits: 3.0a1, 1.2.0-nightly, 3.2.4.Final, 0.6.3.post1.dev12.
SUFFIX = (
    r"(?:[.-]?(?:alpha|beta|preview|pre|post|dev|rc|cr|sp|nightly|snapshot|final|release|ga)"
    r"(?:\.?\d{1,9})?(?![a-z])|[.-]?[ab]\d{1,3}(?![\da-z])){0,3}"
)
DOTTED = rf"\d{{1,4}}(?:\.\d{{1,6}}){{1,3}}{SUFFIX}"

# Other ecosystems' words for the stages of a release, in those of PEP 440.
_STAGES = {
    r"[.-]?(?:nightly|snapshot).*": ".dev0",
    r"[.-]?cr(?=\d)": "rc",
    r"[.-]?sp(?=\d)": ".post",
}
_MINOR_RELEASES_THAT_ARE_LONG = 2


def shortened(version: str) -> str:
    """Without the word that only says that it is no preview."""
    return re.sub(r"[.-]?(?:final|release|ga)$", "", version)


def parsed(version: str) -> "Version | None":
    from packaging.version import Version  # most lookups compare nothing

    version = shortened(version.lower())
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
