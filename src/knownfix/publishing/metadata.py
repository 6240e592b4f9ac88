"""Which file of a published folder holds its metadata."""

import re
from pathlib import Path

from knownfix.exceptions import InputError

DEFAULT_NAME = "metadata.yml"

# Any of these may hold rules of access, so none may be passed over.
_NAMES = re.compile(r"(?:metadata|datasette)\.(?:ya?ml|json)", re.IGNORECASE)


def find_metadata(folder: Path) -> Path | None:
    found = sorted(file for file in folder.iterdir() if _NAMES.fullmatch(file.name))
    if len(found) > 1:
        names = " and ".join(file.name for file in found)
        raise InputError(f"{folder} has {names}, and only one can apply: keep one of them.")
    return found[0] if found else None
