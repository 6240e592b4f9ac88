"""A published folder's Dockerfile, with the versions that are installed here."""

import sys
from importlib.metadata import PackageNotFoundError, distribution, entry_points

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

FIRST_LINE = "# Written by `knownfix publish`, which replaces this file each time."
_TEXT = """\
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


def dockerfile(wheel: str) -> str:
    python = f"{sys.version_info.major}.{sys.version_info.minor}"
    pins = [f"{name}=={version}" for name, version in sorted(_versions().items())]
    return _TEXT.format(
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
