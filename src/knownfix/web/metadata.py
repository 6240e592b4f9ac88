"""The owner's metadata, laid over the bundled description of our tables."""

from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from knownfix.exceptions import InputError
from knownfix.ingest.bundle import bundled
from knownfix.markup.decoding import decode
from knownfix.model.answer import Json
from knownfix.publishing.metadata import DEFAULT_NAME
from knownfix.web import compat

if TYPE_CHECKING:
    from datasette.app import Datasette

_SECTION = "knownfix"


def read_metadata(path: Path) -> Json:
    metadata = compat.parse_metadata(decode(path.read_bytes()))
    if not isinstance(metadata, dict):
        raise InputError(f"{path} is not Datasette metadata: it must be a mapping in valid YAML.")
    return metadata


def check_sections(metadata: Json, database: str, tables: list[str]) -> None:
    """Refuse a rule of access under a mistyped name, which would leave the site open."""
    for name, section in _sections(metadata, "databases").items():
        for table, settings in {"": section, **_sections(section, "tables")}.items():
            exists = name in (_SECTION, database) and table in ("", *tables)
            if "allow" in settings and not exists:
                misnamed = f"{name}/{table}".rstrip("/")
                raise InputError(f"The metadata has a rule for {misnamed}, which is not served.")


def _sections(parent: Json, key: str) -> dict[str, Json]:
    sections = parent.get(key) or {}
    if not isinstance(sections, dict) or not all(
        isinstance(section, dict | None) for section in sections.values()
    ):
        raise InputError(f"In the metadata, `{key}` must have names, and settings under each.")
    return {name: section or {} for name, section in sections.items()}


def complete_metadata(datasette: "Datasette", database: str, tables: list[str]) -> None:
    """So a file of a few lines, or one from an earlier release, still describes every table.

    The section `knownfix` applies to our database under any file name. Tables that the bundled
    file does not describe are internals, and are not listed.
    """
    names = [database] if _SECTION in datasette.databases else [_SECTION, database]

    def completed(theirs: Json, ours: Json) -> Json:
        sections = theirs.get("databases") or {}
        section = ours["databases"][_SECTION]
        for name in names:
            section = _laid_over(section, sections.get(name) or {})
        return theirs | {"databases": sections | {database: section}}

    described = _bundled()["databases"][_SECTION]
    hidden = {name: {"hidden": True} for name in tables if name not in described["tables"]}
    ours = described | {"tables": described["tables"] | hidden}
    compat.edit_metadata(datasette, completed, {"databases": {_SECTION: ours}})


@cache
def _bundled() -> Json:
    return read_metadata(bundled(DEFAULT_NAME))


def _laid_over(below: Json, above: Json) -> Json:
    tables = dict(below["tables"])
    for name, settings in (above.get("tables") or {}).items():
        inherited = dict(tables.get(name, {}))
        if settings and settings.keys() & {"sort", "sort_desc"}:  # Datasette takes only one
            inherited.pop("sort", None)
            inherited.pop("sort_desc", None)
        tables[name] = inherited | (settings or {})
    return below | above | {"tables": tables}
