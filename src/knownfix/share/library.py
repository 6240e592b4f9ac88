"""The library: the user's copies of published databases, and the places of their own."""

import hashlib
import json
import re
import shutil
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from platformdirs import user_data_path

DATABASE = "knownfix.db"  # in the library, and in a published folder

_RECORD = "origin.json"
_PROJECTS = "projects.json"
_MOST_PROJECTS = 50
_READABLE_CHARACTERS = 60


@dataclass(frozen=True, slots=True, kw_only=True)
class Copy:
    """A site's database, in a folder of its own."""

    site: str
    pulled_at: str = ""
    sha256: str = ""  # of the file as it came, before any indexing here
    withdrawn: int = 0  # how many threads its publisher had left out on purpose

    @property
    def folder(self) -> Path:
        """The same over HTTP and HTTPS, and different for any other address."""
        place = _place(self.site)
        readable = re.sub(r"[^\w.]+", "-", place, flags=re.ASCII)[:_READABLE_CHARACTERS]
        digest = hashlib.sha256(place.encode(errors="replace")).hexdigest()[:8]
        return library_folder() / f"{readable}-{digest}"

    @property
    def path(self) -> Path:
        return self.folder / DATABASE

    def save_record(self) -> None:
        draft = self.folder / f"{_RECORD}.new"
        draft.write_text(json.dumps(asdict(self), indent=2) + "\n", encoding="utf-8")
        draft.replace(self.folder / _RECORD)

    def remove(self) -> None:
        shutil.rmtree(self.folder)


def library_folder() -> Path:
    return user_data_path("knownfix") / "library"


def copies() -> list[Copy]:
    found = map(_recorded_in, sorted(library_folder().glob(f"*/{_RECORD}")))
    return [copy for copy in found if copy]


def copy_named(name: str) -> Copy | None:
    """The copy of the site at this address, with or without its scheme."""
    return next(
        (copy for copy in copies() if _place(copy.site).lower() == _place(name).lower()), None
    )


def project_folders() -> list[Path]:
    """The folders in which the user has built a database, the latest first."""
    try:
        return [*map(Path, json.loads(library_folder().with_name(_PROJECTS).read_bytes()))]
    except (OSError, ValueError, TypeError):
        return []


def record_project_folder(folder: Path) -> None:
    folders = [*dict.fromkeys(map(str, [folder, *project_folders()]))][:_MOST_PROJECTS]
    with suppress(OSError):  # a server's account may have no home
        library_folder().parent.mkdir(parents=True, exist_ok=True)
        library_folder().with_name(_PROJECTS).write_text(json.dumps(folders), encoding="utf-8")


def _place(site: str) -> str:
    return site.strip().rpartition("://")[2].rstrip("/")


def _recorded_in(record: Path) -> Copy | None:
    try:
        fields = json.loads(record.read_bytes())
        copy = Copy(
            withdrawn=int(fields.pop("withdrawn", 0)),
            **{name: str(fields[name]) for name in Copy.__slots__ if name in fields},
        )
    except (OSError, ValueError, TypeError, AttributeError):
        return None
    return copy if copy.folder == record.parent else None
