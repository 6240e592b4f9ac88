"""A published folder's Dockerfile, and the wheel of the running knownfix that it installs."""

import base64
import hashlib
import sys
from collections.abc import Iterator
from importlib.metadata import Distribution, PackageNotFoundError, distribution, entry_points
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from knownfix.ingest.bundle import bundled

FIRST_LINE = "# Written by `knownfix publish`, which replaces this file each time."
_DOCKERFILE = """\
{first_line}
FROM python:{python}-slim
WORKDIR /site
RUN pip install --no-cache-dir \\
    {pins}
COPY {wheel} ./
RUN pip install --no-cache-dir ./{wheel}
COPY --chown=nobody . ./
USER nobody
ENV PORT=8001
EXPOSE 8001
CMD exec knownfix serve . --host 0.0.0.0 --port "$PORT"
"""

_PACKAGE = Path(__file__).parent.parent
_BUNDLED = ("metadata.yml", "corpus/examples")
# Not the installer's own notes: they say where on this machine it was installed from.
_DESCRIPTIONS = ("METADATA", "entry_points.txt", "licenses/LICENSE")
_WHEEL = b"Wheel-Version: 1.0\nGenerator: knownfix\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
_READABLE_FILE = 0o100644 << 16


def dockerfile(wheel: str) -> str:
    python = f"{sys.version_info.major}.{sys.version_info.minor}"
    pins = [f"{name}=={version}" for name, version in sorted(_versions().items())]
    return _DOCKERFILE.format(
        first_line=FIRST_LINE, python=python, pins=" \\\n    ".join(pins), wheel=wheel
    )


def _versions() -> dict[str, str]:
    """All that knownfix needs, and the Datasette plugins that `knownfix serve` would load here."""
    plugins = [point.dist.name for point in entry_points(group="datasette") if point.dist]
    waiting = [(name, "") for name in ("knownfix", *plugins)]
    seen, versions = set(waiting), {}
    for name, extra in waiting:  # the list grows as it is read
        try:
            installed = distribution(name)
        except PackageNotFoundError:
            continue  # pip will choose its version
        versions[str(canonicalize_name(name))] = Version(installed.version).public
        for needed in map(Requirement, installed.requires or ()):
            if not needed.marker or needed.marker.evaluate({"extra": extra}):
                more = {(needed.name, wanted) for wanted in ("", *needed.extras)} - seen
                seen |= more
                waiting += more
    del versions["knownfix"]
    return versions


def write_wheel(folder: Path) -> Path:
    """The same files always give the same bytes, so an image's cached layer stays valid."""
    installed = distribution("knownfix")
    name = f"knownfix-{installed.version}"
    contents = dict(_files(_PACKAGE, "knownfix"))
    for extra in _BUNDLED:  # a checkout keeps these outside the package
        contents.update(_files(bundled(extra), f"knownfix/bundled/{extra}"))
    contents = dict([*sorted(contents.items()), *_descriptions(installed, f"{name}.dist-info")])
    record = f"{name}.dist-info/RECORD"
    contents[record] = "".join([*map(_record_line, contents.items()), f"{record},,\n"]).encode()

    path = folder / f"{name}-py3-none-any.whl"
    with ZipFile(path, "w") as wheel:
        for member, content in contents.items():
            entry = ZipInfo(member)
            entry.external_attr = _READABLE_FILE
            wheel.writestr(entry, content, ZIP_DEFLATED)
    return path


def _files(root: Path, name: str) -> Iterator[tuple[str, bytes]]:
    for file in [root, *root.rglob("*")]:
        parts = file.relative_to(root).parts
        # Compiled files hold the paths of their sources.
        if file.is_file() and not any(part.startswith((".", "__pycache__")) for part in parts):
            yield "/".join([name, *parts]), file.read_bytes()


def _descriptions(installed: Distribution, folder: str) -> Iterator[tuple[str, bytes]]:
    yield f"{folder}/WHEEL", _WHEEL
    for name in _DESCRIPTIONS:
        if text := installed.read_text(name):
            yield f"{folder}/{name}", text.encode()


def _record_line(member: tuple[str, bytes]) -> str:
    name, content = member
    digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
    return f"{name},sha256={digest},{len(content)}\n"
