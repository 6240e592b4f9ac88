"""What has a version worth telling: a thread's own project, and what it runs on."""

import re
from functools import lru_cache
from typing import NamedTuple


class Platform(NamedTuple):
    aliases: tuple[str, ...] = ()
    # How its versions begin. This tells them from what else follows the name, as in GCC's
    # "(Ubuntu 11.4.0-1)", and admits those that have no dot.
    shape: str = r"\d+\."


# In the order in which they are shown.
PLATFORMS = {
    "python": Platform(("cpython", "python3", "python2"), r"[23]\."),
    "java": Platform(("openjdk", "jdk", "jre", "jvm"), r"1\.[5-8]\b|[89]\b|[1-4]\d\b"),
    "node": Platform(("nodejs", "node.js"), r"\d+\.\d+\.\d+$"),
    "go": Platform(("golang",), r"1\."),
    "rust": Platform(("rustc",), r"[01]\."),
    "ruby": Platform(),
    "php": Platform(),
    "pytorch": Platform(("torch",), r"\d\."),
    "cuda": Platform(),
    "rocm": Platform(),
    "driver": Platform(("nvidia-driver",), r"\d{3}\."),
    "ubuntu": Platform((), r"\d\d\.(?:04|10)\b"),
    "debian": Platform(("debian gnu/linux",), r"(?:[6-9]|1\d)(?:\.\d+)?$"),
    "fedora": Platform(("fedora linux",), r"\d\d$"),
    "rhel": Platform(("red hat enterprise linux",), r"\d\d?(?:\.\d+)?$"),
    "centos": Platform(("centos linux", "centos stream"), r"(?:[5-9]|1[01])\b"),
    "macos": Platform(("mac os", "mac os x", "os x", "osx"), r"1[0-5]\.|1[1-5]$|2[6-9]\b"),
    "windows": Platform(("win",), r"(?:7|8|8\.1|10|11)$"),
}
_NAME_OF = {alias: name for name, platform in PLATFORMS.items() for alias in platform.aliases}
# Parts of a repository's, a forum's or a list's name that do not name its project.
_GENERIC = re.compile(
    r"www|forums?|discourse|discuss(?:ions?)?|community|talk|help|support|lists?|users?|devel|dev"
    r"|developers?|core|cli|server|client|app|issues|feedback"
)


def canonical(name: str) -> str:
    name = re.sub(r"[\s_]+", "-", name.strip().lower())
    return _NAME_OF.get(name) or _NAME_OF.get(name.replace("-", " "), name)


def aliases_of(name: str) -> set[str]:
    aliases = PLATFORMS[name].aliases if name in PLATFORMS else ()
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
