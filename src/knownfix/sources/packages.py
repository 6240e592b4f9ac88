"""The user's installed packages: their versions, and the addresses that their metadata gives.

Only files are read. No package manager is run, and no registry is asked.
"""

import json
import os
import re
import shutil
import site
import sys
import tomllib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from email.parser import HeaderParser
from importlib.metadata import distributions
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from knownfix.markup.charset import decode

# The labels of a project's addresses, from the likeliest to lead to its issues.
_LABELS = (
    "issues", "bugs", "issue", "tracker", "issuetracker", "bugtracker", "bugreports",
    "source", "repository", "sourcecode", "github", "homepage",
)  # fmt: skip
_NAME = re.compile(r"@?\w[\w.+-]*(?:/\w[\w.+~-]*)*", re.ASCII)
_ON_GITHUB = re.compile(
    r"(?:(?:git\+)?\w+://)?(?:git@|www\.)?github(?:\.com[/:]|:)"
    r"(?!sponsors/|orgs/)(\w[\w.-]*/[\w.-]+?)(?:\.git)?(?:[/#?].*)?",
    re.ASCII | re.IGNORECASE,
)
_IMPORTED = re.compile(r"[/\\](?:site|dist)-packages[/\\](\w+)")
_REQUIRED = re.compile(r"[/\\]node_modules[/\\]((?:@[\w.-]+[/\\])?\w[\w.-]*)[/\\]")
_R_LIBRARIES = (
    "~/R/*/*", "~/Library/R/*/*/library", "~/AppData/Local/R/win-library/*",
    "/usr/local/lib/R/site-library", "/usr/lib*/R/*library",
    "/Library/Frameworks/R.framework/Resources/library",
)  # fmt: skip


class Package(NamedTuple):
    name: str
    version: str
    urls: dict[str, str]  # by label, in lower case and without punctuation or spaces

    @property
    def repository(self) -> str:
        """The address of the GitHub repository that takes its issues, or "" if it names none."""
        urls = (self.urls.get(label, "").strip() for label in _LABELS)
        found = next(filter(None, map(_ON_GITHUB.fullmatch, urls)), None)
        return f"https://github.com/{found[1]}" if found else ""


def find_package(name: str, program: str = "") -> Package | None:
    """The Python, npm, Cargo or R package, or the Go module, of this name.

    `program` is one that the user ran. If it belongs to a Python, that one is looked in first.
    """
    if not _NAME.fullmatch(name):
        return None
    for found in (_python(name, program), _npm(name), _cargo(name), _r(name), _go(name)):
        with suppress(OSError, ValueError, LookupError, AttributeError):  # a damaged manifest
            if package := next(found, None):
                return package
    return None


def versions_of(sources: Iterable[str], names: Iterable[str], program: str = "") -> dict[str, str]:
    """For each source, the version of the first of these packages that links to it.

    A name alone proves nothing: PyPI's `slicer` is not the program of discourse.slicer.org.
    """
    packages = [one for name in dict.fromkeys(names) if (one := find_package(name, program))]
    versions = {}
    for source in sources:
        place = re.escape(source if "/" in source else ".".join(source.split(".")[-2:]))
        for one in reversed(packages):
            links = " ".join([*one.urls.values(), one.repository])
            if one.version and re.search(rf"[/.]{place}(?![\w-])", links, re.IGNORECASE):
                versions[source] = one.version
    return versions


def packages_in(traceback: str) -> list[str]:
    """The names of the packages whose files a traceback runs through, the innermost first."""
    names = _IMPORTED.findall(traceback) + _REQUIRED.findall(traceback)
    return list(dict.fromkeys(name.replace("\\", "/") for name in reversed(names)))


def _python(name: str, program: str) -> Iterator[Package]:
    """By the name that it is installed under, or else by the one that it is imported as."""
    folders = list(dict.fromkeys(_python_folders(program)))
    imported_as = (
        one
        for one in distributions(path=folders)
        if name in (one.read_text("top_level.txt") or "").split()
        or f"\n{name}/__init__.py," in f"\n{one.read_text('RECORD')}"
    )
    for one in chain(distributions(name=name, path=folders), imported_as):
        pairs = (entry.partition(",") for entry in one.metadata.get_all("Project-URL") or [])
        urls = {re.sub(r"[\W_]", "", label.lower()): url.strip() for label, _, url in pairs}
        home = "".join(one.metadata.get_all("Home-page", [""])[:1])
        yield Package(one.name, one.version, {"homepage": home} | urls)


def _python_folders(program: str) -> Iterator[str]:
    """The user's Python comes before our own, since pipx and uv give knownfix one to itself."""
    programs = filter(None, map(shutil.which, filter(None, (program, "python", "python3"))))
    for prefix in (Path(found).absolute().parent.parent for found in programs):
        for pattern in ("lib*/python3*/*-packages", "local/lib/python3*/*-packages", "Lib/site-*"):
            yield from map(str, sorted(prefix.glob(pattern), reverse=True))
    yield site.getusersitepackages()
    # `python -m` puts the current folder on the path, and a clone's files are not installed.
    yield from (folder for folder in sys.path if Path(folder).absolute() != Path.cwd())


def _npm(name: str) -> Iterator[Package]:
    places = (folder / "node_modules" / name for folder in (Path.cwd(), *Path.cwd().parents))
    for text in _texts(place / "package.json" for place in places):
        manifest = json.loads(text)
        values = {label: manifest.get(label) or "" for label in ("bugs", "repository", "homepage")}
        urls = {k: str(v.get("url", "") if isinstance(v, dict) else v) for k, v in values.items()}
        if ":" not in urls["repository"]:  # `owner/repo` means GitHub
            urls["repository"] = f"github:{urls['repository']}"
        yield Package(name, str(manifest.get("version", "")), urls)


def _cargo(name: str) -> Iterator[Package]:
    home = os.environ.get("CARGO_HOME") or "~/.cargo"
    for text in _texts(_newest_first(f"{home}/registry/src/*/{name}-[0-9]*/Cargo.toml")):
        crate = tomllib.loads(text)["package"]
        urls = {label: str(crate.get(label, "")) for label in ("repository", "homepage")}
        yield Package(name, "", urls)  # the cache holds every version that any project uses


def _r(name: str) -> Iterator[Package]:
    named = (
        os.environ.get(f"R_LIBS{kind}", "").split(os.pathsep) for kind in ("", "_USER", "_SITE")
    )
    for library in filter(None, chain(*named, _R_LIBRARIES)):
        for text in _texts(_newest_first(f"{library}/{name}/DESCRIPTION")):
            fields = HeaderParser().parsestr(text)
            pages = re.split(r"[,\s]+", fields.get("URL", ""))
            source = next(filter(_ON_GITHUB.fullmatch, pages), "")
            urls = {"bugs": fields.get("BugReports", ""), "source": source}
            yield Package(name, fields.get("Version", ""), urls)


def _go(name: str) -> Iterator[Package]:
    """A module's path is its address, or else the module cache knows where it came from."""
    if name.startswith("github.com/"):
        yield Package(name, "", {"source": name})
    if name.startswith("golang.org/x/"):
        yield Package(name, "", {"issues": "github.com/golang/go"})
    cache = os.environ.get("GOMODCACHE") or f"{os.environ.get('GOPATH') or '~/go'}/pkg/mod"
    escaped = re.sub("[A-Z]", lambda capital: f"!{capital[0].lower()}", name)
    for text in _texts(_newest_first(f"{cache}/cache/download/{escaped}/@v/*.info")):
        if source := json.loads(text).get("Origin", {}).get("URL"):
            yield Package(name, "", {"source": str(source)})


def _newest_first(pattern: str) -> list[Path]:
    path = Path(pattern).expanduser().absolute()
    found = Path(path.anchor).glob(str(path.relative_to(path.anchor)))
    return sorted(found, key=os.path.getmtime, reverse=True)


def _texts(paths: Iterable[Path]) -> Iterator[str]:
    return (decode(path.read_bytes()) for path in paths if path.is_file())
