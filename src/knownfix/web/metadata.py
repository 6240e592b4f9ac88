"""The owner's metadata, laid over the bundled description of our tables."""

from functools import cache
from typing import TYPE_CHECKING

from knownfix.ingest.bundle import bundled
from knownfix.model.answer import Json
from knownfix.publishing.metadata import DEFAULT_NAME, SECTION, read_metadata
from knownfix.web import compat

if TYPE_CHECKING:
    from datasette.app import Datasette


def complete_metadata(datasette: "Datasette", database: str, tables: list[str]) -> None:
    """So a file of a few lines, or one from an earlier release, still describes every table.

    The section `knownfix` applies to our database under any file name. Tables that the bundled
    file does not describe are internals, and are not listed.
    """
    names = [database] if SECTION in datasette.databases else [SECTION, database]

    def completed(theirs: Json, ours: Json) -> Json:
        sections = theirs.get("databases") or {}
        section = ours["databases"][SECTION]
        for name in names:
            section = _laid_over(section, sections.get(name) or {})
        return theirs | {"databases": sections | {database: section}}

    described = _bundled()["databases"][SECTION]
    hidden = {name: {"hidden": True} for name in tables if name not in described["tables"]}
    ours = described | {"tables": described["tables"] | hidden}
    compat.edit_metadata(datasette, completed, {"databases": {SECTION: ours}})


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
