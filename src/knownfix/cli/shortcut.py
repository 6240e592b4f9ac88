"""Reading the arguments of an everyday lookup without Typer.

Typer imports Pydantic to check any value, and that takes longer than the whole lookup.
"""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from knownfix.cli.options import DATABASE_VARIABLE

_PATHS = {"--db": "db", "--file": "file"}


def plain_lookup(arguments: Sequence[str]) -> dict[str, Any] | None:
    """The parameters of `similar`, or None for anything that Typer should read or refuse."""
    named = os.environ.get(DATABASE_VARIABLE)
    values: dict[str, Any] = {"db": Path(named) if named else None}
    remaining = iter(arguments)
    for argument in remaining:
        if not argument.startswith("-"):
            values.setdefault("text", []).append(argument)
        elif argument == "--json":
            values["as_json"] = True
        elif (value := next(remaining, "")) and argument in _PATHS:
            values[_PATHS[argument]] = Path(value)
        elif argument == "--limit" and value.isdecimal() and len(value) < 10:
            values["limit"] = int(value)
        else:
            return None
    return values
